// Every change to a world's entities is reported in one place, which stamps the tracked components
// and tells one optional sink: each write by column_declare_write, and each structural change as
// the tick applies it.
#ifndef ECSD_STORE_SINK_H
#define ECSD_STORE_SINK_H

#include "server/store/selection.h"
#include "server/store/side.h"

// The kinds that end in -ING are reported before the change, while the old values can be read. The
// others are reported after it. SPAWNED and CLEARING are about the components in the tables: flags
// and pairs get ADDED and REMOVING of their own. DESPAWNING is about all that the entity has.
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
    Entity target;         // of a pair
} Change;

struct Sink {
    // May read the world, and must neither change nor retain it.
    void (*report)(void *context, const World *world, const Change *change);
    void *context;
};

// Whether reporting can have any effect.
static inline bool changes_are_watched(const World *world) {
    return world->sink != NULL || world->schema.tracked_count > 0;
}

void change_report(World *world, const Change *change);
void change_report_entity(World *world, ChangeKind kind, Part part, Entity entity);

#endif
