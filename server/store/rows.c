#include "server/store/rows.h"

#include <glib.h>

static void hold_chunk(void *data, size_t bytes, Hold hold) {
    blocks_hold(((Chunk *)data)->columns, bytes - sizeof(Chunk), hold);
}

// Gives the chunk `id` the layout of `table`. It shares the columns of `old`, which may be NULL,
// that the table also has; the others are new.
static void build_chunk(World *world, ChunkId id, TableId table, uint32_t capacity,
                        const Chunk *old) {
    const Archetype *archetype = table_archetype(world, table);
    Block *block = block_new(world->pool, sizeof(Chunk) + archetype->column_count * sizeof(Block *),
                             hold_chunk);
    Chunk *chunk = block_writable(&block);
    *chunk = (Chunk){archetype, table, .count = old != NULL ? old->count : 0, .capacity = capacity};
    for (uint32_t column = 0; column < archetype->column_count; column++) {
        const Field *field = archetype->columns[column];
        uint32_t kept = old != NULL ? archetype_find_column(old->archetype, field) : NO_COLUMN;
        chunk->columns[column] =
            old != NULL && kept != NO_COLUMN
                ? block_retain(old->columns[kept])
                : block_new(world->pool, (size_t)capacity * field->bytes, field_contents(field));
    }
    Block **holder = chunk_holder(world, id);
    block_release(*holder);
    *holder = block;
}

static void free_chunk(World *world, ChunkId id) {
    Block **holder = chunk_holder(world, id);
    block_release(*holder);
    *holder = NULL;
    stack_push(world->pool, &world->tables.chunk_ids.released, id);
}

static void resize_chunk(World *world, ChunkId id, uint32_t capacity) {
    Chunk *chunk = chunk_writable(world, id);
    chunk->capacity = capacity;
    for (uint32_t column = 0; column < chunk->archetype->column_count; column++) {
        block_resize(&chunk->columns[column],
                     (size_t)capacity * chunk->archetype->columns[column]->bytes);
    }
}

static void place_chunk(World *world, Table *table, uint32_t position, ChunkId id) {
    ChunkId *ids = block_reserve(world->pool, &table->chunk_ids, (position + 1) * sizeof id, NULL);
    ids[position] = id;
    chunk_writable(world, id)->position = position;
}

static uint32_t power_of_two_from(size_t count) {
    return count <= 1 ? 1 : 1U << g_bit_storage(count - 1);
}

Span rows_append(World *world, TableId id, size_t wanted) {
    Table *table = table_writable(world, id);
    uint32_t chunk_rows = table_archetype(world, id)->chunk_rows;
    uint32_t taken = (table->rows + table->unborn) & (chunk_rows - 1);
    uint32_t count = (uint32_t)MIN(wanted, chunk_rows - taken);
    // A table's first chunk starts small, so that many small tables stay cheap.
    bool is_first = table->rows + table->unborn < chunk_rows;
    uint32_t capacity = is_first ? power_of_two_from(taken + count) : chunk_rows;
    if (taken == 0) {
        ChunkId fresh = numbers_issue(&world->tables.chunk_ids);
        build_chunk(world, fresh, id, capacity, NULL);
        place_chunk(world, table, table->chunk_count++, fresh);
    }
    ChunkId last = table_chunk(table, table->chunk_count - 1);
    if (chunk_get(world, last)->capacity < taken + count) {
        resize_chunk(world, last, capacity);
    }
    table->unborn += count;
    return (Span){NULL, row_ref(last, taken), count};
}

bool rows_check_chunks(const World *world, size_t more, Error *err) {
    return numbers_in_use(&world->tables.chunk_ids) + more < MOST_CHUNKS - CHUNK_ROWS ||
           FAIL(err, ECSD_LIMIT, "a world has at most %u chunks of rows", MOST_CHUNKS);
}

size_t rows_append_bytes(const World *world, TableId id, size_t count) {
    const Table *table = table_get(world, id);
    const Archetype *archetype = table_archetype(world, id);
    size_t spare_rows = MIN(archetype->chunk_rows, table->rows + table->unborn + count);
    return (count + spare_rows) * archetype->row_bytes + archetype->column_count * sizeof(Block);
}

// Sets the number of living rows, in the table and in the chunks that the change reaches.
static void set_rows(World *world, Table *table, uint32_t rows) {
    uint32_t chunk_rows = ((const Archetype *)block_data(table->archetype))->chunk_rows;
    uint32_t position = MIN(rows, table->rows) >> __builtin_ctz(chunk_rows);
    for (; position * chunk_rows < rows; position++) {
        chunk_writable(world, table_chunk(table, position))->count =
            MIN(chunk_rows, rows - position * chunk_rows);
    }
    while (table->chunk_count > position) {
        free_chunk(world, table_chunk(table, --table->chunk_count));
    }
    table->rows = rows;
    table->unborn = 0;
}

void rows_admit(World *world, TableId id) {
    if (table_get(world, id)->unborn > 0) {
        Table *table = table_writable(world, id);
        set_rows(world, table, table->rows + table->unborn);
        table_list(world, id);
    }
}

// Releases the cells in the rows that the last chunk has just lost.
static void release_vacated_cells(World *world, const Table *table, uint32_t lost_rows) {
    Chunk *last = chunk_writable(world, table_chunk(table, table->chunk_count - 1));
    for (uint32_t column = 0; column < last->archetype->column_count; column++) {
        const Field *field = last->archetype->columns[column];
        if (field->holds_cells) {
            field_fill(field, (Cell **)block_writable(&last->columns[column]) + last->count,
                       &(Cell *){NULL}, MIN(lost_rows, last->capacity - last->count));
        }
    }
}

void rows_drop_last(World *world, TableId id, uint32_t count) {
    Table *table = table_writable(world, id);
    set_rows(world, table, table->rows - count);
    if (table->rows > 0) {
        release_vacated_cells(world, table, count);
    }
    table_unsettle(world, id);
}

static bool ends_in_part_chunk(const Table *table) {
    return table->rows % ((const Archetype *)block_data(table->archetype))->chunk_rows != 0;
}

static void take_chunk_out(World *world, const Chunk *chunk) {
    Table *table = table_writable(world, chunk->table);
    uint32_t hole = chunk->position;
    uint32_t last = --table->chunk_count;
    if (hole < last && ends_in_part_chunk(table)) {
        place_chunk(world, table, hole, table_chunk(table, last - 1));
        hole = last - 1;
    }
    if (hole < last) {
        place_chunk(world, table, hole, table_chunk(table, last));
    }
    table->rows -= chunk->count;
    table_unsettle(world, chunk->table);
}

static void put_chunk_in(World *world, ChunkId id, TableId to) {
    Table *table = table_writable(world, to);
    uint32_t position = table->chunk_count++;
    if (ends_in_part_chunk(table)) {
        place_chunk(world, table, position, table_chunk(table, position - 1));
        position--;
    }
    place_chunk(world, table, position, id);
    table->rows += chunk_get(world, id)->count;
    table_list(world, to);
}

bool rows_hand_over(World *world, ChunkId id, TableId to) {
    const Chunk *chunk = chunk_writable(world, id);
    uint32_t chunk_rows = chunk->archetype->chunk_rows;
    if (to != NO_TABLE &&
        (table_archetype(world, to)->chunk_rows != chunk_rows ||
         (chunk->count < chunk_rows && ends_in_part_chunk(table_get(world, to))))) {
        return false;
    }
    take_chunk_out(world, chunk);
    if (to == NO_TABLE) {
        free_chunk(world, id);
    } else {
        build_chunk(world, id, to, chunk->capacity, chunk);
        put_chunk_in(world, id, to);
    }
    return true;
}

void rows_shrink_to_fit(World *world, TableId id) {
    const Table *table = table_get(world, id);
    ChunkId first = table_chunk(table, 0);
    if (table->rows <= chunk_get(world, first)->capacity / 4) {
        resize_chunk(world, first, power_of_two_from(table->rows) * 2);
    }
}
