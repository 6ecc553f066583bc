#include "server/store/column.h"

#include <inttypes.h>

#include "server/store/fate.h"
#include "server/store/pair_column.h"
#include "server/store/sink.h"

#define PREFETCH_DISTANCE 24

static Column new_column(Arena *arena, const Selection *selection, const Field *field) {
    return (Column){field, ARENA_NEW(arena, Block *, selection->chunk_extent),
                    selection->lowest_chunk};
}

Column column_open_optional(const World *world, Arena *arena, const Selection *selection,
                            const Field *field) {
    Column column = new_column(arena, selection, field);
    for (size_t i = 0; i < selection->chunk_count; i++) {
        const Chunk *chunk = chunk_get(world, selection->chunks[i]);
        uint32_t index = archetype_find_column(chunk->archetype, field);
        column.blocks[selection->chunks[i] - column.lowest_chunk] =
            index == NO_COLUMN ? NULL : chunk->columns[index];
    }
    return column;
}

static bool refuse_missing(const World *world, const Selection *selection, ChunkId chunk,
                           const Field *field, Error *err) {
    RowRef row = selection_first_in_chunk(selection, chunk);
    TableId future = fate_of_row(world, row).future;
    const Component *component = schema_get(&world->schema, field->component);
    if (future != NO_TABLE && archetype_has(table_archetype(world, future), field->component)) {
        return FAIL(err, ECSD_PENDING, "entity %" PRIu64 " has %.*s only after the next update",
                    entity_in_row(world, row), FIELD_ARGS(field));
    }
    return FAIL(err, ECSD_MISSING_COMPONENT, "entity %" PRIu64 " has no component '%.*s' for %.*s",
                entity_in_row(world, row), COMPONENT_ARGS(component), FIELD_ARGS(field));
}

bool column_open(const World *world, Arena *arena, const Selection *selection, const Field *field,
                 Column *column, Error *err) {
    if (field->is_pair_data) {
        return pair_column_open(world, arena, selection, field, 0, column, NULL, err);
    }
    *column = column_open_optional(world, arena, selection, field);
    for (size_t i = 0; i < selection->chunk_count; i++) {
        if (column_block(column, row_ref(selection->chunks[i], 0)) == NULL) {
            return refuse_missing(world, selection, selection->chunks[i], field, err);
        }
    }
    return true;
}

static bool open_writable(World *world, Arena *arena, const Selection *selection,
                          const Field *field, bool is_optional, bool is_in_tick, Column *column,
                          Error *err) {
    *column = new_column(arena, selection, field);
    for (size_t i = 0; i < selection->chunk_count; i++) {
        Chunk *chunk = chunk_writable(world, selection->chunks[i]);
        uint32_t index = archetype_find_column(chunk->archetype, field);
        if (index == NO_COLUMN && is_optional) {
            column->blocks[selection->chunks[i] - column->lowest_chunk] = NULL;
            continue;
        }
        if (index == NO_COLUMN) {
            return refuse_missing(world, selection, selection->chunks[i], field, err);
        }
        Block **block = &chunk->columns[index];
        if ((*block)->holders > 1 && !is_in_tick &&
            !pool_admit(world->pool, DEMAND_GROWTH, (*block)->bytes, err)) {
            return false;
        }
        block_writable(block);
        column->blocks[selection->chunks[i] - column->lowest_chunk] = *block;
    }
    return true;
}

bool column_open_writable(World *world, Arena *arena, const Selection *selection,
                          const Field *field, bool is_in_tick, Column *column, Error *err) {
    return open_writable(world, arena, selection, field, false, is_in_tick, column, err);
}

bool column_open_optional_writable(World *world, Arena *arena, const Selection *selection,
                                   const Field *field, bool is_in_tick, Column *column,
                                   Error *err) {
    return open_writable(world, arena, selection, field, true, is_in_tick, column, err);
}

void column_gather(const Column *column, Span span, void *to) {
    // Local copies, which the compiler knows that the stores below do not change.
    const Field field = {.bytes = column->field->bytes};
    const Column local = {&field, column->blocks, column->lowest_chunk};
    if (span.rows == NULL) {
        copy_value_bytes(to, column_value(&local, span.first), (size_t)span.count * field.bytes);
        return;
    }
    for (size_t i = 0; i < span.count; i++) {
        if (i + PREFETCH_DISTANCE < span.count) {
            __builtin_prefetch(column_value(&local, span.rows[i + PREFETCH_DISTANCE]));
        }
        copy_value_bytes((char *)to + i * field.bytes, column_value(&local, span.rows[i]),
                         field.bytes);
    }
}

void column_scatter(const Column *column, Span span, const FieldValues *values, size_t first) {
    if (span.rows == NULL) {
        field_values_write(values, column_value(column, span.first), first, span.count);
        return;
    }
    const Field field = {.bytes = column->field->bytes, .holds_cells = column->field->holds_cells};
    const Column local = {&field, column->blocks, column->lowest_chunk};
    size_t stride = values->each ? field.bytes : 0;
    const char *from = (const char *)values->data + first * stride;
    for (size_t i = 0; i < span.count; i++, from += stride) {
        if (i + PREFETCH_DISTANCE < span.count) {
            __builtin_prefetch(column_value(&local, span.rows[i + PREFETCH_DISTANCE]), 1);
        }
        if (field.holds_cells) {
            field_copy(column->field, column_value(&local, span.rows[i]), from, 1);
        } else {
            copy_value_bytes(column_value(&local, span.rows[i]), from, field.bytes);
        }
    }
}

bool column_write_is_watched(const World *world, const Field *field) {
    return world->sink != NULL || (world->schema.tracked_count > 0 &&
                                   schema_get(&world->schema, field->component)->is_tracked);
}

void column_declare_write(World *world, const Field *field, Span span, const uint8_t *written) {
    if (!column_write_is_watched(world, field)) {
        return;
    }
    RowRef rows[CHUNK_ROWS];
    if (written != NULL) {
        uint32_t count = 0;
        for (uint32_t i = 0; i < span.count; i++) {
            rows[count] = span_row(span, i);
            count += written[i] != 0;
        }
        span = (Span){.rows = rows, .count = count};
    }
    change_report(world, &(Change){CHANGE_WRITTEN, field->component, .rows = span});
}

// Where one field's values go: a column in the tables, or pairs.
typedef struct Destination {
    Column column;
    const LinkId *links;
} Destination;

static void write_span(World *world, const Destination *destinations, Values values, Span span,
                       size_t first) {
    for (size_t i = 0; i < values.count; i++) {
        if (destinations[i].column.field != NULL) {
            column_scatter(&destinations[i].column, span, &values.items[i], first);
        }
    }
    for (size_t i = 0; i < values.count; i++) {
        if (destinations[i].column.field != NULL) {
            column_declare_write(world, destinations[i].column.field, span, NULL);
        }
    }
}

bool columns_write(World *world, Arena *arena, const Selection *selection, Values values,
                   Error *err) {
    Destination *destinations = ARENA_NEW(arena, Destination, values.count);
    for (size_t i = 0; i < values.count; i++) {
        const FieldValues *item = &values.items[i];
        destinations[i] = (Destination){0};
        if (item->field->is_pair_data
                ? !pair_column_find(world, arena, selection, item, &destinations[i].links, err)
                : !column_open_writable(world, arena, selection, item->field, false,
                                        &destinations[i].column, err)) {
            return false;
        }
    }
    for (size_t s = 0, first = 0; s < selection->span_count; first += selection->spans[s++].count) {
        write_span(world, destinations, values, selection->spans[s], first);
    }
    for (size_t i = 0; i < values.count; i++) {
        if (destinations[i].links != NULL) {
            pair_column_write(world, selection->count, &values.items[i], destinations[i].links);
        }
    }
    return true;
}
