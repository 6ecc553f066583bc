// Applying what moves rows. However a command lists its entities, they move chunk by chunk: whole
// chunks are handed over, and from the others rows are copied in ascending order.
#include "server/store/applier.h"

#include <glib.h>
#include <stdlib.h>

#include "server/base/check.h"
#include "server/store/column.h"
#include "server/store/row_set.h"
#include "server/store/rows.h"

// Living, distinct entities of the command, from its entity number `first`.
typedef struct Run {
    const Entity *ids;
    size_t first;
    RowRef *rows;
    Selection selection;
} Run;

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

typedef struct Departure {
    ChunkId chunk;
    TableId to;
    uint32_t position; // of the chunk in its table
    uint32_t order;    // in which the command came to it, which does not depend on any id
} Departure;

static int compare_departures(const void *a, const void *b) {
    const Departure *left = a;
    const Departure *right = b;
    if (left->position != right->position) {
        return left->position > right->position ? -1 : 1;
    }
    return left->order < right->order ? -1 : 1;
}

// A table's last chunks go first, so that the rows that fill the holes are never leavers.
static void copy_out(Applier *applier, const RowSet *leavers, Departure *departures, size_t count) {
    for (size_t i = 0; i < count; i++) {
        departures[i].position = chunk_get(applier->world, departures[i].chunk)->position;
    }
    qsort(departures, count, sizeof *departures, compare_departures);
    RowRef rows[CHUNK_ROWS];
    for (const Departure *departure = departures; departure < departures + count; departure++) {
        ArenaMark mark = arena_mark(applier->arena);
        uint32_t leaving =
            row_bits_list(row_set_bits(leavers, departure->chunk), departure->chunk, rows);
        Span span = {rows, .count = leaving};
        step_report(applier->world, (ApplyStep){STEP_MOVING, .rows = span, .to = departure->to});
        rows_move(applier->world, applier->arena, span, departure->to);
        step_report(applier->world, (ApplyStep){.kind = STEP_MOVED});
        arena_rewind(applier->arena, mark);
    }
}

static bool hand_over(World *world, const RowBits *leavers, ChunkId id, TableId to) {
    Span all = {NULL, row_ref(id, 0), chunk_get(world, id)->count};
    if (!row_bits_cover(leavers, all.count)) {
        return false;
    }
    step_report(world, (ApplyStep){STEP_MOVING, .rows = all, .to = to});
    if (!rows_hand_over(world, id, to)) {
        return false;
    }
    step_report(world, (ApplyStep){.kind = STEP_HANDED_OVER});
    return true;
}

// Afterwards the selection is stale.
static void move_selection(Applier *applier, const Selection *selection) {
    World *world = applier->world;
    RowSet leavers = row_set_of(applier->arena, selection, &(bool){false});
    Departure *departures = ARENA_NEW(applier->arena, Departure, selection->chunk_count);
    uint32_t count = 0;
    for (size_t i = 0; i < selection->chunk_count; i++) {
        ChunkId id = selection->chunks[i];
        TableId from = chunk_get(world, id)->table;
        TableId to = destination(applier, from);
        if (to == from) {
            continue;
        }
        applier->changed_structure = true;
        if (!hand_over(world, row_set_bits(&leavers, id), id, to)) {
            departures[count] = (Departure){id, to, .order = count};
            count++;
        }
    }
    copy_out(applier, &leavers, departures, count);
}

static void report(const Applier *applier, ChangeKind kind, const Selection *selection) {
    for (size_t s = 0; s < selection->span_count && changes_are_watched(applier->world); s++) {
        change_report(applier->world,
                      &(Change){kind, applier->command->component, .rows = selection->spans[s]});
    }
}

// Finds the rows of up to `most` entities, stopping at a dead one.
static void locate(const Applier *applier, Run *run, size_t most) {
    size_t count = entity_index_locate(&applier->world->entities, run->ids, most, run->rows);
    run->selection = selection_of_rows(applier->arena, run->rows, count);
}

static void write_values(const Applier *applier, const Run *run) {
    World *world = applier->world;
    const Component *component = schema_get(&world->schema, applier->command->component);
    const Selection *selection = &run->selection;
    for (uint32_t i = 0; i < component->field_count; i++) {
        FieldValues values = staged_values(applier->command, &component->fields[i]);
        Column column;
        Error unused;
        CHECK(column_open_writable(world, applier->arena, selection, values.field, true, &column,
                                   &unused));
        for (size_t s = 0, first = run->first; s < selection->span_count;
             first += selection->spans[s++].count) {
            column_scatter(&column, selection->spans[s], &values, first);
        }
    }
}

// An add with `replace` is an addition for some entities and a write for those that `had` it.
static void report_added(const Applier *applier, const Selection *selection, const uint8_t *had) {
    World *world = applier->world;
    const Component *component = schema_get(&world->schema, applier->command->component);
    RowRef added[CHUNK_ROWS];
    for (size_t s = 0; s < selection->span_count; had += selection->spans[s++].count) {
        Span span = selection->spans[s];
        uint32_t count = 0;
        for (uint32_t i = 0; i < span.count; i++) {
            added[count] = span_row(span, i);
            count += !had[i];
        }
        change_report(world,
                      &(Change){CHANGE_ADDED, component->id, .rows = {added, .count = count}});
        if (count < span.count && component->field_count > 0) {
            column_declare_write(world, component->fields, span, had);
        }
    }
}

static void add_to_run(Applier *applier, Run *run) {
    World *world = applier->world;
    size_t count = run->selection.count;
    uint8_t *had = changes_are_watched(world) ? ARENA_NEW(applier->arena, uint8_t, count) : NULL;
    for (size_t i = 0; had != NULL && i < count; i++) {
        had[i] = archetype_has(chunk_get(world, row_chunk(run->rows[i]))->archetype,
                               applier->command->component);
    }
    move_selection(applier, &run->selection);
    if (applier->command->values != NULL || had != NULL) {
        locate(applier, run, count);
        write_values(applier, run);
    }
    if (had != NULL) {
        report_added(applier, &run->selection, had);
    }
}

static void remove_run(Applier *applier, Run *run) {
    World *world = applier->world;
    size_t count = run->selection.count;
    move_selection(applier, &run->selection);
    for (size_t done = 0; done < count; done += CHUNK_ROWS) {
        entity_index_release(world->pool, &world->entities, run->ids + done,
                             MIN(CHUNK_ROWS, count - done));
    }
    world->population -= count;
}

static void apply_to_run(Applier *applier, Run *run) {
    switch (applier->command->operation) {
    case OPERATION_SPAWN:
        report(applier, CHANGE_SPAWNED, &run->selection);
        break;
    case OPERATION_ADD:
        add_to_run(applier, run);
        break;
    case OPERATION_REMOVE:
        report(applier, CHANGE_REMOVING, &run->selection);
        move_selection(applier, &run->selection);
        break;
    case OPERATION_CLEAR:
        report(applier, CHANGE_CLEARING, &run->selection);
        apply_attachment_clearing(applier, run->ids, run->selection.count);
        move_selection(applier, &run->selection);
        break;
    case OPERATION_DESPAWN:
        report(applier, CHANGE_DESPAWNING, &run->selection);
        remove_run(applier, run);
        break;
    }
}

// Returns how many of the entities were alive.
static size_t for_each_run(Applier *applier, const Entity *ids, size_t count,
                           void (*apply)(Applier *applier, Run *run)) {
    ArenaMark start = arena_mark(applier->arena);
    RowRef *rows = ARENA_NEW(applier->arena, RowRef, count);
    size_t alive = 0;
    for (size_t first = 0; first < count;) {
        ArenaMark mark = arena_mark(applier->arena);
        Run run = {ids + first, first, .rows = rows};
        locate(applier, &run, applier->command->has_repeats ? 1 : count - first);
        size_t found = run.selection.count;
        if (found > 0) {
            apply(applier, &run);
        }
        alive += found;
        first += MAX(found, 1);
        arena_rewind(applier->arena, mark);
    }
    arena_rewind(applier->arena, start);
    return alive;
}

void apply_to_rows(Applier *applier) {
    const StagedCommand *command = applier->command;
    size_t alive = for_each_run(applier, staged_ids(command), command->count, apply_to_run);
    applier->counts->applied += alive;
    applier->counts->skipped += command->count - alive;
}

void apply_row_removal(Applier *applier, const Entity *ids, size_t count) {
    const StagedCommand *command = applier->command;
    applier->command = &(StagedCommand){.operation = OPERATION_DESPAWN};
    for_each_run(applier, ids, count, remove_run);
    applier->command = command;
}
