// What the machine lets the daemon have.
#ifndef ECSD_NET_MACHINE_H
#define ECSD_NET_MACHINE_H

#include <stddef.h>

// The machine's memory, or the lowest limit of the control groups that the process is in.
size_t machine_memory_bytes(void);

// Raises the limit on open files, and returns how many clients fit in it.
size_t machine_connection_limit(void);

#endif
