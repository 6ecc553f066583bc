#include "server/watch/snapshot.h"

#include <glib.h>

#include "server/watch/delta.h"

Snapshot *snapshot_new(Pool *pool) {
    Snapshot *snapshot = g_new(Snapshot, 1);
    *snapshot = (Snapshot){{.pool = pool}, .holders = 1, .serial = ++pool->last_version};
    return snapshot;
}

void snapshot_seal(Snapshot *snapshot) {
    reader_retain(&snapshot->reader, &snapshot->arena);
    snapshot->rows = row_set_of(&snapshot->arena, &snapshot->reader.selection, &(bool){false});
}

static void free_values(Snapshot *snapshot) {
    g_clear_pointer(&snapshot->delta, delta_free);
    arena_destroy(&snapshot->arena);
    snapshot->reader = (Reader){0};
}

void snapshot_release(Snapshot *snapshot) {
    if (snapshot != NULL && --snapshot->holders == 0) {
        free_values(snapshot);
        block_release(snapshot->forgotten_ids);
        g_free(snapshot);
    }
}

Block *column_list_ids(Pool *pool, const Column *ids, const Selection *rows) {
    Block *block = block_new(pool, rows->count * sizeof(Entity), NULL);
    Entity *next = block_writable(&block);
    for (size_t s = 0; s < rows->span_count; next += rows->spans[s++].count) {
        column_gather(ids, rows->spans[s], next);
    }
    return block;
}

Block *snapshot_list_ids(const Snapshot *snapshot) {
    const Reader *reader = &snapshot->reader;
    return snapshot_is_forgotten(snapshot)
               ? block_retain(snapshot->forgotten_ids)
               : column_list_ids(snapshot->arena.pool, &reader->ids, &reader->selection);
}

void snapshot_forget(Snapshot *snapshot) {
    if (!snapshot_is_forgotten(snapshot)) {
        snapshot->forgotten_ids = snapshot_list_ids(snapshot);
        free_values(snapshot);
    }
}
