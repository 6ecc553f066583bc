// A PointTree is a balanced k-d tree. It splits at medians, so clusters, outliers and repeated
// points cost no more than an even spread. Points that are not finite are left out.
#ifndef ECSD_QUERY_POINT_TREE_H
#define ECSD_QUERY_POINT_TREE_H

#include "server/query/region.h"

#define LEAF_POINTS 32

// The children of node N are 2N + 1 and 2N + 2.
typedef struct Node {
    Box box;
    Entity lowest_id;
    uint32_t first, count; // its points
} Node;

typedef struct PointTree {
    const Point *points;
    const Node *nodes;
} PointTree;

static inline bool node_is_leaf(const Node *node) {
    return node->count <= LEAF_POINTS;
}

// The memory that the tree of a selection takes.
size_t point_tree_bytes(size_t count);

// Returns a block that starts with the PointTree of a selection's values in a spatial column.
Block *point_tree_new(const World *world, const Column *column, const Selection *selection);

// Calls `visit` for each point in a region.
void point_tree_search(const PointTree *tree, const Region *region,
                       void (*visit)(void *context, Entity id), void *context);

#endif
