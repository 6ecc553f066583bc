// Applying what moves rows. A command goes a batch of entities at a time. A batch that is exactly
// one chunk is handed over; any other is grouped by table, and each group moves column by column.
#include "server/store/applier.h"

#include <glib.h>

#include "server/base/check.h"
#include "server/store/column.h"
#include "server/store/rows.h"

// Living, distinct entities of the command, from its entity number `first`.
typedef struct Batch {
    const Entity *ids;
    size_t first;
    RowRef *rows;
    uint32_t count;
    bool is_whole_chunk;
} Batch;

static Span batch_span(const Batch *batch) {
    return (Span){batch->is_whole_chunk ? NULL : batch->rows, batch->rows[0], batch->count};
}

// Has no entities if the one at `first` is dead.
static Batch next_batch(const Applier *applier, const Entity *ids, size_t first, size_t most) {
    const World *world = applier->world;
    most = MIN(most, CHUNK_ROWS);
    Batch batch = {ids + first, first, ARENA_NEW(applier->arena, RowRef, most), 0, false};
    if (entity_index_locate(&world->entities, batch.ids, 1, batch.rows) == 0) {
        return batch;
    }
    const Chunk *chunk = chunk_get(world, row_chunk(batch.rows[0]));
    if (row_in_chunk(batch.rows[0]) == 0 && chunk->count <= most &&
        memcmp(chunk_ids(chunk), batch.ids, chunk->count * sizeof(Entity)) == 0) {
        batch.count = chunk->count;
        batch.is_whole_chunk = true;
        return batch;
    }
    size_t found = entity_index_locate(&world->entities, batch.ids, most, batch.rows);
    // Stop before what looks like the start of a large, whole chunk, so that it can be handed over.
    const uint32_t sample = 64;
    for (batch.count = 1; batch.count < found; batch.count++) {
        RowRef row = batch.rows[batch.count];
        if (row_in_chunk(row) == 0 && batch.count + sample < found &&
            batch.rows[batch.count + sample] == row + sample) {
            break;
        }
    }
    return batch;
}

static TableId destination(const Applier *applier, TableId from) {
    const StagedCommand *command = applier->command;
    switch (command->operation) {
    case OPERATION_ADD:
        return table_ensure_with(applier->world, applier->arena, from, command->component);
    case OPERATION_REMOVE:
        return table_ensure_without(applier->world, applier->arena, from, command->component);
    case OPERATION_CLEAR:
        return table_ensure(applier->world, (ComponentList){0});
    default:
        return NO_TABLE;
    }
}

static void move_group(Applier *applier, TableId from, const RowRef *rows, uint32_t count) {
    TableId to = destination(applier, from);
    if (to != from) {
        ArenaMark mark = arena_mark(applier->arena);
        step_report(applier->world, (Step){STEP_MOVING, .rows = {rows, .count = count}, .to = to});
        rows_move(applier->world, applier->arena, from, to, rows, count);
        step_report(applier->world, (Step){.kind = STEP_MOVED});
        arena_rewind(applier->arena, mark);
        applier->changed_structure = true;
    }
}

typedef struct Group {
    TableId table;
    uint32_t end; // its size, then where it ends among the sorted rows
} Group;

// Groups go in the order in which their tables first appear, which does not depend on table ids.
static void move_by_table(Applier *applier, const Batch *batch) {
    Group *groups = ARENA_NEW(applier->arena, Group, batch->count + 1);
    uint16_t *group_of_row = ARENA_NEW(applier->arena, uint16_t, batch->count);
    uint16_t group_count = 0;
    for (uint32_t i = 0; i < batch->count; i++) {
        TableId table = chunk_get(applier->world, row_chunk(batch->rows[i]))->table;
        if (applier->group_of_table[table] == 0) {
            applier->group_of_table[table] = ++group_count;
            groups[group_count] = (Group){table, 0};
        }
        group_of_row[i] = applier->group_of_table[table];
    }
    const RowRef *rows = batch->rows;
    if (group_count == 1) {
        groups[1].end = batch->count;
    } else {
        RowRef *sorted = ARENA_NEW(applier->arena, RowRef, batch->count);
        for (uint32_t i = 0; i < batch->count; i++) {
            groups[group_of_row[i]].end++;
        }
        for (uint32_t group = 1, start = 0; group <= group_count; group++) {
            uint32_t size = groups[group].end;
            groups[group].end = start;
            start += size;
        }
        for (uint32_t i = 0; i < batch->count; i++) {
            sorted[groups[group_of_row[i]].end++] = batch->rows[i];
        }
        rows = sorted;
    }
    for (uint32_t group = 1, start = 0; group <= group_count; start = groups[group++].end) {
        applier->group_of_table[groups[group].table] = 0;
        move_group(applier, groups[group].table, rows + start, groups[group].end - start);
    }
}

// Afterwards the batch's rows are stale, unless it is still a whole chunk.
static void move_batch(Applier *applier, Batch *batch) {
    if (batch->is_whole_chunk) {
        ChunkId chunk = row_chunk(batch->rows[0]);
        TableId from = chunk_get(applier->world, chunk)->table;
        TableId to = destination(applier, from);
        if (to == from) {
            return;
        }
        step_report(applier->world, (Step){STEP_MOVING, .rows = batch_span(batch), .to = to});
        if (rows_hand_over(applier->world, chunk, to)) {
            step_report(applier->world, (Step){.kind = STEP_HANDED_OVER});
            applier->changed_structure = true;
            return;
        }
        batch->is_whole_chunk = false;
        for (uint32_t i = 0; i < batch->count; i++) {
            batch->rows[i] = row_ref(chunk, i);
        }
    }
    move_by_table(applier, batch);
}

static void write_values(const Applier *applier, const Batch *batch) {
    World *world = applier->world;
    const Component *component = schema_get(&world->schema, applier->command->component);
    Span span = batch_span(batch);
    Selection selection = selection_of_spans(applier->arena, &span, 1);
    for (uint32_t i = 0; i < component->field_count; i++) {
        FieldValues values = staged_values(applier->command, &component->fields[i]);
        Column column;
        Error unused;
        CHECK(column_open_writable(world, applier->arena, &selection, values.field, true, &column,
                                   &unused));
        column_scatter(&column, span, &values, batch->first);
    }
}

// An add with `replace` is an addition for some entities and a write for others.
static void report_added(const Applier *applier, const Batch *batch, const uint8_t *had) {
    World *world = applier->world;
    const Component *component = schema_get(&world->schema, applier->command->component);
    RowRef *added = ARENA_NEW(applier->arena, RowRef, batch->count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < batch->count; i++) {
        added[count] = span_row(batch_span(batch), i);
        count += !had[i];
    }
    change_report(world, &(Change){CHANGE_ADDED, component->id, .rows = {added, .count = count}});
    if (count < batch->count && component->field_count > 0) {
        column_declare_write(world, component->fields, batch_span(batch), had);
    }
}

static void add_to_batch(Applier *applier, Batch *batch) {
    World *world = applier->world;
    uint8_t *had = NULL;
    if (changes_are_watched(world)) {
        had = ARENA_NEW(applier->arena, uint8_t, batch->count);
        for (uint32_t i = 0; i < batch->count; i++) {
            const Chunk *chunk = chunk_get(world, row_chunk(span_row(batch_span(batch), i)));
            had[i] = archetype_has(chunk->archetype, applier->command->component);
        }
    }
    move_batch(applier, batch);
    bool has_values = applier->command->values != NULL;
    if (!batch->is_whole_chunk && (has_values || had != NULL)) {
        entity_index_locate(&world->entities, batch->ids, batch->count, batch->rows);
    }
    if (has_values) {
        write_values(applier, batch);
    }
    if (had != NULL) {
        report_added(applier, batch, had);
    }
}

static void remove_batch(Applier *applier, Batch *batch) {
    World *world = applier->world;
    move_batch(applier, batch);
    entity_index_release(world->pool, &world->entities, batch->ids, batch->count);
    world->population -= batch->count;
}

static void apply_batch(Applier *applier, Batch *batch) {
    World *world = applier->world;
    Change change = {.component = applier->command->component, .rows = batch_span(batch)};
    switch (applier->command->operation) {
    case OPERATION_SPAWN:
        change.kind = CHANGE_SPAWNED;
        change_report(world, &change);
        break;
    case OPERATION_ADD:
        add_to_batch(applier, batch);
        break;
    case OPERATION_REMOVE:
        change.kind = CHANGE_REMOVING;
        change_report(world, &change);
        move_batch(applier, batch);
        break;
    case OPERATION_CLEAR:
        change.kind = CHANGE_CLEARING;
        change_report(world, &change);
        apply_attachment_clearing(applier, batch->ids, batch->count);
        move_batch(applier, batch);
        break;
    case OPERATION_DESPAWN:
        change.kind = CHANGE_DESPAWNING;
        change_report(world, &change);
        remove_batch(applier, batch);
        break;
    }
}

// Returns how many of the entities were alive.
static size_t for_each_batch(Applier *applier, const Entity *ids, size_t count,
                             void (*apply)(Applier *applier, Batch *batch)) {
    size_t alive = 0;
    for (size_t first = 0; first < count;) {
        ArenaMark mark = arena_mark(applier->arena);
        size_t most = applier->command->has_repeats ? 1 : count - first;
        Batch batch = next_batch(applier, ids, first, most);
        if (batch.count > 0) {
            apply(applier, &batch);
        }
        alive += batch.count;
        first += MAX(batch.count, 1);
        arena_rewind(applier->arena, mark);
    }
    return alive;
}

void apply_to_rows(Applier *applier) {
    const StagedCommand *command = applier->command;
    size_t alive = for_each_batch(applier, staged_ids(command), command->count, apply_batch);
    applier->counts->applied += alive;
    applier->counts->skipped += command->count - alive;
}

void apply_row_removal(Applier *applier, const Entity *ids, size_t count) {
    const StagedCommand *command = applier->command;
    applier->command = &(StagedCommand){.operation = OPERATION_DESPAWN};
    for_each_batch(applier, ids, count, remove_batch);
    applier->command = command;
}
