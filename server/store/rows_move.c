// Moving some rows out of a chunk, column by column: each is copied to its new table, and the hole
// that it leaves is filled from the old table's last rows.
#include "server/store/rows.h"

#include <glib.h>

#include "server/store/column.h"

typedef struct Ranges {
    Span *items;
    uint32_t count;
} Ranges;

typedef struct Move {
    World *world;
    Chunk *chunk;
    Span leavers;
    Ranges arrivals; // where they go, in order
    Ranges fillers;  // what goes into the first leavers' places, in order
} Move;

static void make_room(Move *move, Arena *arena, TableId to) {
    size_t most = move->leavers.count / table_archetype(move->world, to)->chunk_rows + 2;
    move->arrivals.items = ARENA_NEW(arena, Span, most);
    for (uint32_t left = move->leavers.count; left > 0;) {
        Span range = rows_append(move->world, to, left);
        move->arrivals.items[move->arrivals.count++] = range;
        left -= range.count;
    }
}

// The table loses as many places at its end as there are leavers. Those of the rows there that are
// not leavers themselves are the fillers.
static void find_fillers(Move *move, Arena *arena, const Table *table) {
    uint32_t chunk_rows = move->chunk->archetype->chunk_rows;
    uint32_t chunk_start = move->chunk->position * chunk_rows;
    const RowRef *leavers = move->leavers.rows;
    uint32_t place = table->rows - move->leavers.count;
    uint32_t next = move->leavers.count;
    while (next > 0 && chunk_start + row_in_chunk(leavers[next - 1]) >= place) {
        next--;
    }
    move->fillers.items = ARENA_NEW(arena, Span, move->leavers.count - next + 2);
    while (place < table->rows) {
        uint32_t row = place & (chunk_rows - 1);
        uint32_t end = MIN(table->rows, place - row + chunk_rows);
        uint32_t stop =
            next < move->leavers.count ? MIN(end, chunk_start + row_in_chunk(leavers[next])) : end;
        if (stop > place) {
            ChunkId chunk = table_chunk(table, place >> __builtin_ctz(chunk_rows));
            move->fillers.items[move->fillers.count++] =
                (Span){NULL, row_ref(chunk, row), stop - place};
        }
        next += stop < end;
        place = stop + (stop < end);
    }
}

static void copy_to_arrivals(const Move *move, const Column *column) {
    World *world = move->world;
    const Field *field = column->field;
    for (uint32_t i = 0, done = 0; i < move->arrivals.count;
         done += move->arrivals.items[i++].count) {
        Span range = move->arrivals.items[i];
        Chunk *chunk = chunk_writable(world, row_chunk(range.first));
        uint32_t index = archetype_find_column(chunk->archetype, field);
        if (index == NO_COLUMN) {
            return;
        }
        void *to = (char *)block_writable(&chunk->columns[index]) +
                   (size_t)row_in_chunk(range.first) * field->bytes;
        column_gather(column, span_part(move->leavers, done, range.count), to);
        if (field->holds_cells) {
            cells_hold(to, (size_t)range.count * field->bytes, RETAIN);
        } else if (index == ID_COLUMN) {
            entity_index_place(world->pool, &world->entities, to, range);
        }
    }
}

static void fill_holes(const Move *move, const Column *column, uint32_t index) {
    World *world = move->world;
    for (uint32_t i = 0, done = 0; i < move->fillers.count;
         done += move->fillers.items[i++].count) {
        Span range = move->fillers.items[i];
        Span holes = span_part(move->leavers, done, range.count);
        const void *from =
            (const char *)block_data(chunk_get(world, row_chunk(range.first))->columns[index]) +
            (size_t)row_in_chunk(range.first) * column->field->bytes;
        column_scatter(column, holes, &(FieldValues){column->field, from, .each = true}, 0);
        if (index == ID_COLUMN) {
            entity_index_place(world->pool, &world->entities, from, holes);
        }
    }
}

void rows_move(World *world, Arena *arena, Span leavers, TableId to) {
    ChunkId id = row_chunk(leavers.rows[0]);
    Move move = {world, chunk_writable(world, id), .leavers = leavers};
    TableId from = move.chunk->table;
    if (to != NO_TABLE) {
        make_room(&move, arena, to);
    }
    find_fillers(&move, arena, table_get(world, from));
    for (uint32_t index = 0; index < move.chunk->archetype->column_count; index++) {
        Column column = {move.chunk->archetype->columns[index], &move.chunk->columns[index], id};
        copy_to_arrivals(&move, &column);
        if (move.fillers.count > 0) {
            block_writable(column.blocks);
            fill_holes(&move, &column, index);
        }
    }
    if (to != NO_TABLE) {
        rows_admit(world, to);
    }
    rows_drop_last(world, from, leavers.count);
}
