// Every change to a world's entities is reported to one optional sink: each write by
// column_declare_write, and each structural change as the tick applies it.
#ifndef ECSD_STORE_SINK_H
#define ECSD_STORE_SINK_H

#include "server/store/selection.h"

// The kinds that end in -ING are reported before the change, while the old values can be read. The
// others are reported after it.
typedef enum ChangeKind {
    CHANGE_SPAWNED,
    CHANGE_ADDED,
    CHANGE_WRITTEN,
    CHANGE_REMOVING,
    CHANGE_CLEARING,
    CHANGE_DESPAWNING,
} ChangeKind;

typedef struct Change {
    ChangeKind kind;
    ComponentId component; // for ADDED, WRITTEN and REMOVING
    Span rows;             // borrowed for the call
} Change;

struct Sink {
    // May read the world, and must not change it.
    void (*report)(void *context, const World *world, const Change *change);
    void *context;
};

static inline void sink_report(const World *world, ChangeKind kind, ComponentId component,
                               Span rows) {
    if (world->sink != NULL && rows.count > 0) {
        world->sink->report(world->sink->context, world, &(Change){kind, component, rows});
    }
}

#endif
