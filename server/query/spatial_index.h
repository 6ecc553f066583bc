// A spatial index speeds up searches in one field. Only its existence is part of the world's state.
//
// Its tree is a cache that no write has to maintain: it records the version of each block that it
// was built from, and a search scans the chunks that have changed since. It is rebuilt once the
// scans of chunks that then stayed still have cost as much as a rebuild. So it is right on every
// write path, costs writers nothing, and in a world that moves every tick is simply not used.
#ifndef ECSD_QUERY_SPATIAL_INDEX_H
#define ECSD_QUERY_SPATIAL_INDEX_H

#include "server/query/point_tree.h"

typedef struct SpatialIndex {
    ComponentId component;
    uint32_t field_index;
    Block *cache;
} SpatialIndex;

static inline size_t spatial_index_count(const World *world) {
    return world->spatial_indexes != NULL ? world->spatial_indexes->bytes / sizeof(SpatialIndex)
                                          : 0;
}

const Field *spatial_index_field(const World *world, size_t number);

// Adds an index on a spatial field, unless there is one. Its tree is built by the first search.
void spatial_index_ensure(World *world, const Field *field);

// Returns whether there was one.
bool spatial_index_drop(World *world, const Field *field);

// How to search one selection: by the tree for the chunks that it covers, by a scan for the rest.
typedef struct Coverage {
    const World *world;
    const PointTree *tree; // NULL if it covers nothing; it lives until the next search
    bool *is_covered;      // by chunk
    ChunkId lowest_chunk;
    uint32_t chunk_extent;
} Coverage;

// `column` is open on the selection.
Coverage spatial_index_cover(const World *world, Arena *arena, const Selection *selection,
                             const Column *column);

static inline bool coverage_has_span(const Coverage *coverage, Span span) {
    return coverage->tree != NULL &&
           coverage->is_covered[row_chunk(span_row(span, 0)) - coverage->lowest_chunk];
}

// Whether an entity that the tree has is selected, and still where the tree has it.
bool coverage_find(const Coverage *coverage, Entity id, RowRef *row);

// The rows of a selection that are in a region, in the same order. All have the region's field.
Selection select_in_region(const World *world, Arena *arena, const Selection *selection,
                           const Region *region);

#endif
