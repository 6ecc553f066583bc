// Who is near whom, among a selection. Points that are not finite have no neighbours.
#ifndef ECSD_QUERY_NEIGHBORS_H
#define ECSD_QUERY_NEIGHBORS_H

#include "server/query/region.h"

// Parallel arrays, in blocks that the arena holds. They may have room to spare.
typedef struct ClosePairs {
    Block *lower, *higher; // ids
    Block *distances;      // doubles, or NULL
    size_t count;
} ClosePairs;

// Every two entities that are within `radius` of each other, once, in an order that depends only on
// the rows. Fails with `limit` if there are too many.
bool neighbors_find_pairs(const World *world, Arena *arena, const Selection *selection,
                          const Column *column, double radius, bool with_distances,
                          ClosePairs **pairs, Error *err);

typedef struct NearestQuery {
    const Point *centers;
    size_t center_count;
    size_t k;
    double radius; // may be infinite
} NearestQuery;

// In the arena: each center's neighbours after those of the center before.
typedef struct Nearest {
    Entity *ids;
    double *distances;
    size_t count;
    uint32_t *counts; // for each center
} Nearest;

// For each center the k nearest entities, nearest first, and of two as near the lower id first.
bool neighbors_find_nearest(const World *world, Arena *arena, const Selection *selection,
                            const Column *column, const NearestQuery *query, Nearest *nearest,
                            Error *err);

#endif
