#include "server/store/stamps.h"

#include "server/store/selection.h"

static void forget(Pool *pool, Side *side, StampKind kind, uint32_t number) {
    if (stamp_get(side, kind, number) != 0) {
        *PAGED_WRITE(Stamp, pool, &side->stamps[kind], number, NULL) = 0;
    }
}

void stamps_record(World *world, const Component *component, StampKind kind, Span rows) {
    Side *side = side_writable(world->pool, &world->sides, component);
    Entity ids[CHUNK_ROWS];
    const Entity *entities = span_ids(world, rows, ids);
    Stamp now = stamp_now(world);
    for (uint32_t i = 0; i < rows.count; i++) {
        uint32_t number = entity_number(&world->entities, entities[i]);
        Stamp *stamp = PAGED_WRITE(Stamp, world->pool, &side->stamps[kind], number, NULL);
        *stamp = now | period_holds((Period){0}, world, *stamp);
        // The value that was written is gone, unless other pairs of the relation hold it.
        if (kind == STAMP_REMOVED && component->storage != STORAGE_PAIRS) {
            forget(world->pool, side, STAMP_CHANGED, number);
        }
    }
}

void stamps_forget(Pool *pool, Side *side, uint32_t number) {
    for (int kind = 0; kind < STAMP_KINDS; kind++) {
        forget(pool, side, kind, number);
    }
}
