// A Delta is a difference as `delta` notifications. It is found and encoded once, kept with the
// snapshot that it starts from, and shared by every subscriber that goes the same way.
#ifndef ECSD_WATCH_DELTA_H
#define ECSD_WATCH_DELTA_H

#include "server/watch/snapshot.h"

// The delta between two snapshots. It lives until `before` is next used. One that starts from a
// forgotten snapshot, or changes the fields, has `fields`. Adds 1 to *encoded if it is a new one.
// NULL if its rows would take the daemon far past its memory budget.
const Delta *delta_ensure(Snapshot *before, const Snapshot *after, uint64_t *encoded);
void delta_free(Delta *delta);

bool delta_is_empty(const Delta *delta);

// Queues its notifications, of about 1 MiB each. All of `left` comes before any row that enters.
void delta_write(const Delta *delta, Outbox *outbox, uint64_t subscription, uint64_t tick);

#endif
