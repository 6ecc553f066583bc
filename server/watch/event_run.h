// An EventRun is one kind of event happening to some entities: their ids, and copies of their
// values in columns. It is small and quick to make inside a tick. It is a block, shared by the
// observers that want it, and becomes MessagePack only as each of them reads.
#ifndef ECSD_WATCH_EVENT_RUN_H
#define ECSD_WATCH_EVENT_RUN_H

#include "server/base/message.h"
#include "server/store/selection.h"
#include "server/store/side.h"

typedef enum EventKind {
    EVENT_SPAWN,
    EVENT_ADD,
    EVENT_CHANGE,
    EVENT_REMOVE,
    EVENT_DESPAWN,
} EventKind;

extern const char *const EVENT_NAMES[]; // ends with NULL

typedef struct Happening {
    EventKind kind;
    Part part; // unless it is a spawn or a despawn
    bool is_despawning;
    Span rows;
} Happening;

static inline bool event_has_part(EventKind kind) {
    return kind != EVENT_SPAWN && kind != EVENT_DESPAWN;
}

// The size of the block that event_run_new would make.
size_t event_run_bytes(const World *world, const Happening *happening);

// The caller holds the result.
Block *event_run_new(const World *world, const Happening *happening);

uint32_t event_run_count(const Block *run);
void event_run_pack(const Block *run, uint32_t index, msgpack_packer *packer);

#endif
