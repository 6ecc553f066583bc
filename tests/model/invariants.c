#include "tests/model/invariants.h"

#include <glib.h>

#include "server/store/side.h"
#include "server/store/table.h"
#include "tests/model/trail.h"

typedef struct Totals {
    uint64_t rows, unborn;
    uint32_t tables, listed, chunks;
} Totals;

// A cell left behind a chunk's last row would be memory that nothing can reach.
static void check_cells(const Block *column, uint32_t used, uint32_t capacity) {
    Cell *const *cells = block_data(column);
    for (uint32_t row = 0; row < capacity; row++) {
        PROMISE((cells[row] != NULL) == (row < used), "row %u of %u has a stray cell or none", row,
                used);
    }
}

// `used` counts the unborn rows too.
static void check_chunk(const World *world, ChunkId id, uint32_t used) {
    const Chunk *chunk = chunk_get(world, id);
    PROMISE(used > 0 && used <= chunk->capacity && chunk->capacity <= chunk->archetype->chunk_rows,
            "chunk %u uses %u of %u rows", id, used, chunk->capacity);
    for (uint32_t i = 0; i < chunk->archetype->column_count; i++) {
        const Field *field = chunk->archetype->columns[i];
        const Block *column = chunk->columns[i];
        PROMISE(column->bytes == (size_t)chunk->capacity * field->bytes &&
                    (uintptr_t)block_data(column) % 64 == 0,
                "column %u of chunk %u has the wrong size or alignment", i, id);
        if (field->holds_cells) {
            check_cells(column, used, chunk->capacity);
        }
    }
    for (uint32_t row = 0; row < used; row++) {
        const Slot *slot = entity_index_find(&world->entities, chunk_ids(chunk)[row]);
        PROMISE(slot != NULL && slot->row == row_ref(id, row),
                "the index does not lead to row %u of chunk %u", row, id);
    }
}

// Every chunk but the last is full, and the living rows come before the unborn.
static void check_table(const World *world, TableId id) {
    const Table *table = table_get(world, id);
    const Archetype *archetype = table_archetype(world, id);
    uint32_t living = table->rows;
    uint32_t used = table->rows + table->unborn;
    for (uint32_t position = 0; position < table->chunk_count; position++) {
        const Chunk *chunk = chunk_get(world, table_chunk(table, position));
        PROMISE(chunk->table == id && chunk->position == position && chunk->archetype == archetype,
                "chunk %u of table %u does not know its place", position, id);
        PROMISE(chunk->count == MIN(living, archetype->chunk_rows),
                "chunk %u of table %u has %u living rows", position, id, chunk->count);
        check_chunk(world, table_chunk(table, position), MIN(used, archetype->chunk_rows));
        living -= chunk->count;
        used -= MIN(used, archetype->chunk_rows);
    }
    PROMISE(used == 0, "%u rows of table %u have no chunk", used, id);
    PROMISE(table->is_listed == (table->rows > 0), "table %u is listed wrongly", id);
    PROMISE(table->rows > 0 || (table->is_unsettled && world->staged.changes > 0),
            "table %u is empty, and nothing will reclaim it", id);
}

static Totals check_tables(const World *world) {
    Totals totals = {0};
    for (TableId id = 0; id < world->tables.table_ids.bound; id++) {
        const Table *table = table_get(world, id);
        if (table->archetype != NULL) {
            check_table(world, id);
            totals.rows += table->rows;
            totals.unborn += table->unborn;
            totals.tables++;
            totals.listed += table->is_listed;
            totals.chunks += table->chunk_count;
        }
    }
    return totals;
}

// Returns how many links one entity has at one end.
static size_t check_list(const World *world, const Links *links, End end, uint32_t number) {
    size_t count = 0;
    LinkId first = links_first(links, end, number);
    for (LinkId id = first; id != 0; id = link_get(links, id)->next[end], count++) {
        const Link *link = link_get(links, id);
        PROMISE(
            link->ends[end] == number &&
                link_get(links, link->next[end] != 0 ? link->next[end] : first)->previous[end] ==
                    id,
            "link %u is out of place on its list", id);
        PROMISE(links_find(links, link->ends[SOURCE], link->ends[TARGET]) == id,
                "link %u cannot be found", id);
        PROMISE(entity_index_find(&world->entities, link_end(world, link, end)) != NULL,
                "link %u has a dead end", id);
    }
    return count;
}

static void check_side(const World *world, const Side *side) {
    size_t bits = 0;
    size_t listed[2] = {0};
    for (uint32_t number = 0; side_has_attachments(side) && number < world->entities.numbers.bound;
         number++) {
        bits += bits_get(&side->bits, number);
        listed[SOURCE] += check_list(world, &side->links, SOURCE, number);
        listed[TARGET] += check_list(world, &side->links, TARGET, number);
    }
    PROMISE(bits == side->bit_count, "a flag miscounts its bits");
    PROMISE(listed[SOURCE] == links_count(&side->links) && listed[TARGET] == listed[SOURCE],
            "a link leaked");
}

void invariants_check(const World *world) {
    const Tables *tables = &world->tables;
    Totals totals = check_tables(world);
    for (uint32_t i = 0; i < world->schema.with_sides.count; i++) {
        check_side(world, side_get(&world->sides, stack_at(&world->schema.with_sides, i)));
    }
    PROMISE(totals.rows == world->population && totals.unborn == world->staged.unborn,
            "the world miscounts its entities");
    PROMISE(totals.rows + totals.unborn == numbers_in_use(&world->entities.numbers),
            "the index has an entity with no row");
    PROMISE(totals.tables == numbers_in_use(&tables->table_ids) &&
                totals.tables == tables->by_components.count,
            "a table leaked");
    PROMISE(totals.chunks == numbers_in_use(&tables->chunk_ids), "a chunk leaked");
    PROMISE(totals.listed == tables->listed, "%u tables are in the listing", tables->listed);
    for (uint32_t i = 0; i < tables->listed; i++) {
        const Listed *listed = table_listed(world, i);
        PROMISE(table_get(world, listed->table)->is_listed &&
                    listed->mask == table_archetype(world, listed->table)->mask,
                "entry %u of the listing is stale", i);
    }
}
