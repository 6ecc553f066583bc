// The peers that are reached through a socket: Valkey, and a process that only sends bytes.
#ifndef ECSD_BENCH_LOOPBACK_H
#define ECSD_BENCH_LOOPBACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A minimal client, which formats commands with no printf and no allocation.
typedef struct Valkey {
    int socket;
    bool spins; // polls for a reply as libecsd does, in place of sleeping
    size_t queued_bytes, awaited;
    char queued[64 << 10];
} Valkey;

// "Valkey", or "Redis" where that stands in.
const char *valkey_name(void);

// False if the row has no Valkey.
bool valkey_connect(Valkey *valkey, bool spins);
void valkey_close(Valkey *valkey);

// From now on it syncs its log before it replies. Nothing may be awaited.
void valkey_sync_always(Valkey *valkey);

// Queues HSET e:KEY FIELD VALUE.
void valkey_hset(Valkey *valkey, uint32_t key, const char *field, const void *value, size_t size);
void valkey_flush(Valkey *valkey);

// Flushes, and reads every reply.
void valkey_wait(Valkey *valkey);

bool valkey_holds(Valkey *valkey, uint32_t key, const char *field, const void *value, size_t size);

// The median time to ask another process for `size` bytes over TCP and read them into an array:
// the better of a reader that sleeps and one that polls.
double plain_socket_ns(size_t size, size_t rounds);

#endif
