#include "server/store/table.h"

#include "server/store/rows.h"

static void hold_table_page(void *data, size_t bytes, Hold hold) {
    Table *tables = data;
    for (size_t i = 0; i < bytes / sizeof *tables; i++) {
        block_hold(tables[i].archetype, hold);
        block_hold(tables[i].chunk_ids, hold);
    }
}

void tables_hold(const Tables *tables, Hold hold) {
    paged_hold(&tables->chunks, hold);
    paged_hold(&tables->tables, hold);
    paged_hold(&tables->table_ids.released.items, hold);
    paged_hold(&tables->chunk_ids.released.items, hold);
    paged_hold(&tables->by_components.buckets, hold);
    paged_hold(&tables->unsettled.items, hold);
    block_hold(tables->listing, hold);
}

size_t table_bytes(const World *world, TableId id) {
    const Table *table = table_get(world, id);
    size_t rows = 0;
    for (uint32_t position = 0; position < table->chunk_count; position++) {
        rows += chunk_get(world, table_chunk(table, position))->capacity;
    }
    return rows * table_archetype(world, id)->row_bytes;
}

Table *table_writable(World *world, TableId id) {
    return PAGED_WRITE(Table, world->pool, &world->tables.tables, id, hold_table_page);
}

static Text components_as_bytes(ComponentList components) {
    return (Text){(const char *)components.ids, components.count * sizeof(ComponentId)};
}

TableId table_ensure(World *world, ComponentList components) {
    Tables *tables = &world->tables;
    Text key = components_as_bytes(components);
    HashSearch search = {.hash = text_hash(key)};
    while (hash_index_next(&tables->by_components, &search)) {
        if (text_equal(key,
                       components_as_bytes(table_archetype(world, search.found)->components))) {
            return search.found;
        }
    }
    TableId id = numbers_issue(&tables->table_ids);
    table_writable(world, id)->archetype = archetype_new(world->pool, &world->schema, components);
    hash_index_insert(world->pool, &tables->by_components, search.hash, id);
    table_unsettle(world, id);
    return id;
}

static TableId ensure_toggled(World *world, Arena *arena, TableId from, ComponentId component,
                              bool present) {
    ComponentList old = table_archetype(world, from)->components;
    ArenaMark mark = arena_mark(arena);
    ComponentId *ids = ARENA_NEW(arena, ComponentId, old.count + 1);
    size_t count = 0;
    size_t next = 0;
    while (next < old.count && old.ids[next] < component) {
        ids[count++] = old.ids[next++];
    }
    next += next < old.count && old.ids[next] == component;
    if (present) {
        ids[count++] = component;
    }
    while (next < old.count) {
        ids[count++] = old.ids[next++];
    }
    TableId id = table_ensure(world, (ComponentList){ids, count});
    arena_rewind(arena, mark);
    return id;
}

TableId table_ensure_with(World *world, Arena *arena, TableId from, ComponentId component) {
    return ensure_toggled(world, arena, from, component, true);
}

TableId table_ensure_without(World *world, Arena *arena, TableId from, ComponentId component) {
    return ensure_toggled(world, arena, from, component, false);
}

void table_list(World *world, TableId id) {
    Tables *tables = &world->tables;
    if (!table_get(world, id)->is_listed) {
        table_writable(world, id)->is_listed = true;
        Listed *listing = block_reserve(world->pool, &tables->listing,
                                        (tables->listed + 1) * sizeof *listing, NULL);
        listing[tables->listed++] = (Listed){table_archetype(world, id)->mask, id};
    }
}

void table_unsettle(World *world, TableId id) {
    if (!table_get(world, id)->is_unsettled) {
        table_writable(world, id)->is_unsettled = true;
        stack_push(world->pool, &world->tables.unsettled, id);
    }
}

static void reclaim(World *world, TableId id) {
    Tables *tables = &world->tables;
    Text key = components_as_bytes(table_archetype(world, id)->components);
    hash_index_remove(world->pool, &tables->by_components, text_hash(key), id);
    stack_push(world->pool, &tables->table_ids.released, id);
    Table *table = table_writable(world, id);
    hold_table_page(table, sizeof *table, RELEASE);
    *table = (Table){0};
}

void tables_rewind(World *world, TablesMark mark) {
    while (world->tables.unsettled.count > mark) {
        reclaim(world, stack_pop(&world->tables.unsettled));
    }
}

static void unlist_reclaimed(World *world) {
    Listed *listing = block_writable(&world->tables.listing);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < world->tables.listed; i++) {
        if (table_get(world, listing[i].table)->is_listed) {
            listing[kept++] = listing[i];
        }
    }
    world->tables.listed = kept;
}

void tables_settle(World *world) {
    bool listing_has_gaps = false;
    while (world->tables.unsettled.count > 0) {
        TableId id = stack_pop(&world->tables.unsettled);
        Table *table = table_writable(world, id);
        table->is_unsettled = false;
        if (table->rows > 0) {
            rows_shrink_to_fit(world, id);
        } else {
            listing_has_gaps |= table->is_listed;
            reclaim(world, id);
        }
    }
    if (listing_has_gaps) {
        unlist_reclaimed(world);
    }
}

bool chunk_shares_column(const World *world, ChunkId id, uint32_t column) {
    const Paged *chunks = &world->tables.chunks;
    const Block *page = paged_find_page(chunks, id / (PAGE_BYTES / sizeof(Block *)));
    const Block *chunk = *PAGED_READ(Block *, chunks, id);
    return chunks->pages->holders > 1 || page->holders > 1 || chunk->holders > 1 ||
           chunk_get(world, id)->columns[column]->holders > 1;
}
