// An Observer is a filter and a queue of the events that passed it, in the order in which they were
// applied. Events can be read once they are published, which is after their tick. The queue is
// bounded: what does not fit is counted as lost, in its place in the order.
#ifndef ECSD_WATCH_OBSERVER_H
#define ECSD_WATCH_OBSERVER_H

#include <glib.h>

#include "server/base/outbox.h"
#include "server/store/sink.h"
#include "server/watch/event_run.h"

typedef struct Observer {
    Pool *pool;
    size_t budget_bytes; // the pool's limit, which the pool itself forgets during a tick
    unsigned kinds;      // a bit for each EventKind
    // Text *, or NULL for all. They are names, because after a restore an id may mean another.
    GHashTable *components;
    GQueue queue;     // of Entry
    size_t bytes;     // that the queue holds
    guint published;  // entries, from the first
    guint committed;  // entries, from the first, that a failed command leaves
    uint32_t written; // events of the first entry
} Observer;

// `components` is NULL for all.
Observer *observer_new(Pool *pool, unsigned kinds, const Component **components, size_t count);
void observer_free(Observer *observer);

// A Sink's `report`. Its context is a GPtrArray of Observer.
void observers_report(void *context, const World *world, const Change *change);

// Publishes the events of the ticks up to this one.
void observer_publish(Observer *observer, uint64_t tick);

// Publishes all events, and then that the world has changed in a way that no event tells of.
void observer_reset(Observer *observer, uint64_t tick);

// Undoing drops the events of a command that failed. Nothing is published or read during one.
void observer_begin_command(Observer *observer);
void observer_keep_command(Observer *observer);
void observer_undo_command(Observer *observer);

static inline bool observer_has_events(const Observer *observer) {
    return observer->published > 0;
}

// Queues one `events` notification: the next published events of one tick, up to about 256 KiB.
void observer_write(Observer *observer, Outbox *outbox, uint64_t subscription);

#endif
