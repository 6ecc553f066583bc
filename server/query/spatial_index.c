#include "server/query/spatial_index.h"

#include "server/query/select.h"

// Building the tree costs about as much as this many scans of the same rows.
#define SCANS_IN_REBUILD 40

typedef struct Indexed {
    uint64_t version; // of the chunk's block
    uint32_t count;
} Indexed;

// Copies of a world share one cache and write to it in place, which the versions make safe.
typedef struct Cache {
    Block *tree;
    Paged indexed;           // of Indexed, by chunk id
    size_t rows;             // in the tree
    size_t wasted_rows;      // scanned although they had not changed since the search before
    uint64_t latest_version; // at the search before
} Cache;

static void hold_cache(void *data, size_t bytes, Hold hold) {
    (void)bytes;
    const Cache *cache = data;
    block_hold(cache->tree, hold);
    paged_hold(&cache->indexed, hold);
}

static void hold_indexes(void *data, size_t bytes, Hold hold) {
    const SpatialIndex *indexes = data;
    for (size_t i = 0; i < bytes / sizeof *indexes; i++) {
        block_hold(indexes[i].cache, hold);
    }
}

static const SpatialIndex *index_at(const World *world, size_t number) {
    return (const SpatialIndex *)block_data(world->spatial_indexes) + number;
}

const Field *spatial_index_field(const World *world, size_t number) {
    const SpatialIndex *index = index_at(world, number);
    return &schema_get(&world->schema, index->component)->fields[index->field_index];
}

// The count of indexes if the field has none.
static size_t find_index(const World *world, const Field *field) {
    size_t number = 0;
    while (number < spatial_index_count(world) &&
           (index_at(world, number)->component != field->component ||
            index_at(world, number)->field_index != field->index)) {
        number++;
    }
    return number;
}

void spatial_index_ensure(World *world, const Field *field) {
    size_t count = spatial_index_count(world);
    if (find_index(world, field) < count) {
        return;
    }
    if (world->spatial_indexes == NULL) {
        world->spatial_indexes = block_new(world->pool, 0, hold_indexes);
    }
    block_resize(&world->spatial_indexes, (count + 1) * sizeof(SpatialIndex));
    SpatialIndex *indexes = block_writable(&world->spatial_indexes);
    indexes[count] = (SpatialIndex){field->component, field->index,
                                    block_new(world->pool, sizeof(Cache), hold_cache)};
}

bool spatial_index_drop(World *world, const Field *field) {
    size_t count = spatial_index_count(world);
    size_t number = find_index(world, field);
    if (count == 0 || number == count) {
        return false;
    }
    SpatialIndex *indexes = block_writable(&world->spatial_indexes);
    SpatialIndex dropped = indexes[number];
    memmove(&indexes[number], &indexes[number + 1], (count - number - 1) * sizeof dropped);
    indexes[count - 1] = dropped;
    block_resize(&world->spatial_indexes, (count - 1) * sizeof dropped);
    return true;
}

// Leaves the cache empty if the budget has no room for it.
static void rebuild(const World *world, Arena *arena, const Field *field, Cache *cache) {
    hold_cache(cache, sizeof *cache, RELEASE);
    *cache = (Cache){0};
    ArenaMark mark = arena_mark(arena);
    Selection all = select_holders(world, arena, field->component);
    Error refusal;
    if (pool_admit(world->pool, DEMAND_GROWTH, point_tree_bytes(all.count), &refusal)) {
        Column column = column_open_optional(world, arena, &all, field);
        cache->tree = point_tree_new(world, &column, &all);
        cache->rows = all.count;
        for (const Span *span = all.spans; span < all.spans + all.span_count; span++) {
            *PAGED_WRITE(Indexed, world->pool, &cache->indexed, row_chunk(span->first), NULL) =
                (Indexed){column_block(&column, span->first)->version, span->count};
        }
    }
    arena_rewind(arena, mark);
}

static bool is_whole_chunk(const World *world, Span span) {
    return span.rows == NULL && span.count == chunk_get(world, row_chunk(span.first))->count;
}

static bool is_indexed(const Cache *cache, const Column *column, Span span) {
    const Indexed *indexed = PAGED_READ(Indexed, &cache->indexed, row_chunk(span.first));
    return span.rows == NULL && indexed->count == span.count &&
           indexed->version == column_block(column, span.first)->version;
}

static bool is_worth_rebuilding(const World *world, const Selection *selection,
                                const Column *column, Cache *cache) {
    size_t still = 0;
    size_t moving = 0;
    for (const Span *span = selection->spans; span < selection->spans + selection->span_count;
         span++) {
        if (!is_indexed(cache, column, *span) && is_whole_chunk(world, *span)) {
            bool has_moved = column_block(column, span->first)->version > cache->latest_version;
            *(has_moved ? &moving : &still) += span->count;
        }
    }
    cache->wasted_rows = moving > selection->count / 2 ? 0 : cache->wasted_rows + still;
    return cache->tree == NULL ||
           cache->wasted_rows > SCANS_IN_REBUILD * (cache->rows > still ? cache->rows : still);
}

Coverage spatial_index_cover(const World *world, Arena *arena, const Selection *selection,
                             const Column *column) {
    Coverage coverage = {world, NULL, NULL, selection->lowest_chunk, selection->chunk_extent};
    size_t number = find_index(world, column->field);
    // A list of ids is its own short cut, and its spans may cross chunks and repeat.
    if (number == spatial_index_count(world) || selection->is_by_id) {
        return coverage;
    }
    Cache *cache = (Cache *)(index_at(world, number)->cache + 1);
    if (is_worth_rebuilding(world, selection, column, cache)) {
        rebuild(world, arena, column->field, cache);
    }
    cache->latest_version = world->pool->last_version;
    coverage.is_covered = ARENA_ZEROED(arena, bool, selection->chunk_extent);
    for (const Span *span = selection->spans; span < selection->spans + selection->span_count;
         span++) {
        if (is_indexed(cache, column, *span)) {
            coverage.is_covered[row_chunk(span->first) - coverage.lowest_chunk] = true;
            coverage.tree = block_data(cache->tree);
        }
    }
    return coverage;
}

bool coverage_find(const Coverage *coverage, Entity id, RowRef *row) {
    const Slot *slot = entity_index_find(&coverage->world->entities, id);
    if (slot == NULL || row_chunk(slot->row) - coverage->lowest_chunk >= coverage->chunk_extent) {
        return false;
    }
    *row = slot->row;
    return coverage->is_covered[row_chunk(slot->row) - coverage->lowest_chunk] &&
           !row_is_unborn(coverage->world, slot->row);
}

typedef struct Finder {
    Coverage coverage;
    RowSet found;
} Finder;

static void add_found(void *context, Entity id) {
    Finder *finder = context;
    RowRef row = 0;
    if (coverage_find(&finder->coverage, id, &row)) {
        row_set_add(&finder->found, row);
    }
}

Selection select_in_region(const World *world, Arena *arena, const Selection *selection,
                           const Region *region) {
    const Field *field =
        &schema_get(&world->schema, region->component)->fields[region->field_index];
    Column column = column_open_optional(world, arena, selection, field);
    Finder finder = {.found = row_set_new(arena, selection)};
    // The tree has only the finite points.
    if (point_is_finite(region->box.low) && point_is_finite(region->box.high)) {
        finder.coverage = spatial_index_cover(world, arena, selection, &column);
    }
    if (finder.coverage.tree != NULL) {
        point_tree_search(finder.coverage.tree, region, add_found, &finder);
    }
    uint8_t is_inside[CHUNK_ROWS];
    for (const Span *span = selection->spans; span < selection->spans + selection->span_count;
         span++) {
        if (coverage_has_span(&finder.coverage, *span)) {
            continue;
        }
        region_test_span(region, &column, *span, is_inside);
        for (uint32_t i = 0; i < span->count; i++) {
            if (is_inside[i]) {
                row_set_add(&finder.found, span_row(*span, i));
            }
        }
    }
    return selection_intersect(arena, selection, &finder.found);
}
