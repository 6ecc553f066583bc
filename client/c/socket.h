// Waiting on the client's socket, which never blocks by itself. A function that returns false or 0
// has broken the connection.
#ifndef ECSD_CLIENT_SOCKET_H
#define ECSD_CLIENT_SOCKET_H

#include <sys/uio.h>

#include "client/c/state.h"

// poll(2) for one socket, through signals. Returns the events, 0 after `wait_ms`, or -1.
int socket_poll(int socket, short events, int wait_ms);

// Waits for one of `events`, up to the client's time-out, and returns those that came.
int socket_wait(EcsdClient *client, short events);

// Reads at least one byte into `parts`, and returns how many.
size_t socket_receive(EcsdClient *client, struct iovec *parts, size_t part_count);

#endif
