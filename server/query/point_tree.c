#include "server/query/point_tree.h"

#include <glib.h>
#include <math.h>

static size_t count_nodes(size_t points) {
    size_t nodes = 1;
    for (; points > LEAF_POINTS; points = (points + 1) / 2) {
        nodes = 2 * nodes + 1;
    }
    return nodes;
}

size_t point_tree_bytes(size_t count) {
    return sizeof(PointTree) + count * sizeof(Point) + count_nodes(count) * sizeof(Node);
}

// Moves the points below `bound` to the front, without a branch that depends on the data.
static size_t partition(Point *points, size_t count, int axis, double bound) {
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        Point point = points[i];
        bool is_below = points[i].at[axis] < bound;
        points[i] = points[below];
        points[below] = point;
        below += is_below;
    }
    return below;
}

// Estimates the coordinate of the point that belongs at `place`. The samples follow a fixed
// pseudo-random sequence, so no common order of points is slow.
static double estimate(const Point *points, size_t count, int axis, size_t place,
                       uint64_t *random) {
    double sorted[31];
    size_t samples = count > 1000 ? G_N_ELEMENTS(sorted) : count > 100 ? 7 : 1;
    for (size_t i = 0; i < samples; i++) {
        *random = *random * 6364136223846793005U + 1442695040888963407U;
        double sample = points[(*random >> 32) * count >> 32].at[axis];
        for (size_t j = 0; j < i; j++) {
            double lower = MIN(sorted[j], sample);
            sample = MAX(sorted[j], sample);
            sorted[j] = lower;
        }
        sorted[i] = sample;
    }
    // One sample nearer the middle, so that `place` is likely to end up in the smaller part.
    size_t rank = place * samples / count;
    return sorted[rank + (rank < samples / 2) - (rank > samples / 2)];
}

// Reorders the points so that none before `middle` lies further along the axis than any after it.
static void split_at(Point *points, size_t count, int axis, size_t middle) {
    for (uint64_t random = count; middle > 0 && middle < count;) {
        double pivot = estimate(points, count, axis, middle, &random);
        size_t below = partition(points, count, axis, pivot);
        if (below == 0) {
            below = MIN(middle, partition(points, count, axis, nextafter(pivot, INFINITY)));
        }
        if (below > middle) {
            count = below;
        } else {
            points += below;
            count -= below;
            middle -= below;
        }
    }
}

static void enclose(Node *node, const Box *box, Entity id) {
    for (int axis = 0; axis < AXES; axis++) {
        node->box.low[axis] = MIN(node->box.low[axis], box->low[axis]);
        node->box.high[axis] = MAX(node->box.high[axis], box->high[axis]);
    }
    node->lowest_id = MIN(node->lowest_id, id);
}

// The bounds of every `step`th point.
static Node enclose_points(const Point *points, uint32_t first, uint32_t count, uint32_t step) {
    Node node = {{{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}},
                 UINT64_MAX,
                 first,
                 count};
    for (uint32_t i = first; i < first + count; i += step) {
        Box box = box_of_point(points[i].at);
        enclose(&node, &box, points[i].id);
    }
    return node;
}

static int widest_axis(const Box *box) {
    int widest = 0;
    for (int axis = 1; axis < AXES; axis++) {
        if (box->high[axis] - box->low[axis] > box->high[widest] - box->low[widest]) {
            widest = axis;
        }
    }
    return widest;
}

static void build(Point *points, Node *nodes, size_t index, uint32_t first, uint32_t count) {
    const uint32_t samples = 32;
    Node *node = &nodes[index];
    *node = enclose_points(points, first, count, MAX(count / samples, 1));
    if (!node_is_leaf(node)) {
        split_at(points + first, count, widest_axis(&node->box), count / 2);
        build(points, nodes, 2 * index + 1, first, count / 2);
        build(points, nodes, 2 * index + 2, first + count / 2, count - count / 2);
        for (size_t child = 2 * index + 1; child <= 2 * index + 2; child++) {
            enclose(node, &nodes[child].box, nodes[child].lowest_id);
        }
    }
}

Block *point_tree_new(const World *world, const Column *column, const Selection *selection) {
    Block *block = block_new(world->pool, point_tree_bytes(selection->count), NULL);
    PointTree *tree = block_writable(&block);
    Point *points = (Point *)(tree + 1);
    Node *nodes = (Node *)(points + selection->count);
    uint32_t count = 0;
    for (size_t s = 0; s < selection->span_count; s++) {
        const Point *loaded = points + count;
        points_from_span(world, column, selection->spans[s], points + count);
        for (uint32_t i = 0; i < selection->spans[s].count; i++) {
            points[count] = loaded[i];
            count += point_is_finite(loaded[i].at);
        }
    }
    build(points, nodes, 0, 0, count);
    *tree = (PointTree){points, nodes};
    return block;
}

typedef struct Search {
    const PointTree *tree;
    const Region *region;
    Reach reach; // a box touches what is within a reach of 0
    void (*visit)(void *context, Entity id);
    void *context;
} Search;

static void search_node(const Search *search, size_t index) {
    const Node *node = &search->tree->nodes[index];
    const Region *region = search->region;
    if (!reach_spans(search->reach, &node->box, &region->box)) {
        return;
    }
    if (!node_is_leaf(node)) {
        search_node(search, 2 * index + 1);
        search_node(search, 2 * index + 2);
        return;
    }
    const Point *points = search->tree->points + node->first;
    for (uint32_t i = 0; i < node->count; i++) {
        if (region->is_ball ? ball_holds(search->reach, region->box.low, points[i].at)
                            : box_holds(&region->box, points[i].at)) {
            search->visit(search->context, points[i].id);
        }
    }
}

void point_tree_search(const PointTree *tree, const Region *region,
                       void (*visit)(void *context, Entity id), void *context) {
    search_node(&(Search){tree, region, reach_of(region->radius), visit, context}, 0);
}
