#include "server/store/column.h"

#include <glib.h>
#include <inttypes.h>

#include "server/store/fate.h"
#include "server/store/pair_column.h"
#include "server/store/sink.h"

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

// Copies between a list of rows and an array, whose values are `stride` apart. It is inlined with
// constant arguments for the common widths, which leaves a handful of instructions for each row, so
// that many misses are in flight at once.
static ALWAYS_INLINE void copy_listed_rows(const Column *column, Span span, char *array,
                                           size_t stride, size_t bytes, bool to_rows) {
    Block *const *blocks = column->blocks;
    const ChunkId lowest = column->lowest_chunk;
    char *values[PREFETCH_DISTANCE * 2];
    for (size_t first = 0; first < span.count; first += G_N_ELEMENTS(values)) {
        size_t count = MIN(G_N_ELEMENTS(values), span.count - first);
        for (size_t i = 0; i < count; i++) {
            RowRef row = span.rows[first + i];
            values[i] = (char *)(blocks[row_chunk(row) - lowest] + 1) + row_in_chunk(row) * bytes;
            __builtin_prefetch(values[i]);
        }
        for (size_t i = 0; i < count; i++, array += stride) {
            copy_value_bytes(to_rows ? values[i] : array, to_rows ? array : values[i], bytes);
        }
    }
}

static ALWAYS_INLINE void copy_by_width(const Column *column, Span span, char *array, size_t stride,
                                        bool to_rows) {
    switch (column->field->bytes) {
    case 4:
        copy_listed_rows(column, span, array, stride, 4, to_rows);
        break;
    case 8:
        copy_listed_rows(column, span, array, stride, 8, to_rows);
        break;
    case 12:
        copy_listed_rows(column, span, array, stride, 12, to_rows);
        break;
    default:
        copy_listed_rows(column, span, array, stride, column->field->bytes, to_rows);
    }
}

void column_gather(const Column *column, Span span, void *to) {
    size_t bytes = column->field->bytes;
    if (span.rows == NULL) {
        copy_value_bytes(to, column_value(column, span.first), span.count * bytes);
    } else {
        copy_by_width(column, span, to, bytes, false);
    }
}

void column_scatter(const Column *column, Span span, const FieldValues *values, size_t first) {
    size_t stride = values->each ? column->field->bytes : 0;
    if (span.rows == NULL) {
        field_values_write(values, column_value(column, span.first), first, span.count);
    } else if (!column->field->holds_cells) {
        copy_by_width(column, span, (char *)values->data + first * stride, stride, true);
    } else {
        for (uint32_t i = 0; i < span.count; i++) {
            field_values_write(values, column_value(column, span.rows[i]), first + i, 1);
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
    bool is_declared; // a component's write is declared once, after the last of its fields
} Destination;

static bool is_last_of_component(Values values, size_t index) {
    for (size_t i = index + 1; i < values.count; i++) {
        if (values.items[i].field->component == values.items[index].field->component) {
            return false;
        }
    }
    return true;
}

static void write_span(World *world, const Destination *destinations, Values values, Span span,
                       size_t first) {
    for (size_t i = 0; i < values.count; i++) {
        if (destinations[i].column.field != NULL) {
            column_scatter(&destinations[i].column, span, &values.items[i], first);
        }
    }
    for (size_t i = 0; i < values.count; i++) {
        if (destinations[i].column.field != NULL && destinations[i].is_declared) {
            column_declare_write(world, destinations[i].column.field, span, NULL);
        }
    }
}

bool columns_write(World *world, Arena *arena, const Selection *selection, Values values,
                   Error *err) {
    Destination *destinations = ARENA_NEW(arena, Destination, values.count);
    for (size_t i = 0; i < values.count; i++) {
        const FieldValues *item = &values.items[i];
        destinations[i] =
            (Destination){.is_declared = column_write_is_watched(world, item->field) &&
                                         is_last_of_component(values, i)};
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
            pair_column_write(world, selection->count, &values.items[i], destinations[i].links,
                              destinations[i].is_declared);
        }
    }
    return true;
}
