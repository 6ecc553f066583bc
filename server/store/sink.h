// Every change to a world's entities is reported in one place, which stamps the tracked components
// and tells the world's sinks, if it has any: each write by column_declare_write, and each
// structural change as the tick applies it.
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

// How the tick goes about a change, as opposed to what it changes.
typedef enum ApplyStepKind {
    STEP_COMMAND,     // staged command number `command` is next; all spawned rows are already born
    STEP_MOVING,      // `rows`, of one table, are about to leave it for `to`, which may be NO_TABLE
    STEP_MOVED,       // they were copied
    STEP_HANDED_OVER, // or their chunk went whole. If neither follows, they did not move.
    STEP_CASCADE,     // `entity` is to die, because the target of its pair `part` does
} ApplyStepKind;

typedef struct ApplyStep {
    ApplyStepKind kind;
    size_t command;
    Span rows;
    TableId to;
    Entity entity;
    Part part;
} ApplyStep;

// Its functions may read the world, and must neither change nor retain it.
struct Sink {
    void (*report)(void *context, const World *world, const Change *change);
    void *context;
    void (*step)(void *context, const World *world, const ApplyStep *step); // may be NULL
    Sink *next;
};

// The sink must stay where it is until it is detached.
void sink_attach(World *world, Sink *sink);
void sink_detach(World *world, const Sink *sink);

// Whether reporting can have any effect.
static inline bool changes_are_watched(const World *world) {
    return world->sink != NULL || world->schema.tracked_count > 0;
}

void change_report(World *world, const Change *change);
void change_report_entity(World *world, ChangeKind kind, Part part, Entity entity);

static inline void step_report(const World *world, ApplyStep step) {
    for (const Sink *sink = world->sink; sink != NULL; sink = sink->next) {
        if (sink->step != NULL) {
            sink->step(sink->context, world, &step);
        }
    }
}

#endif
