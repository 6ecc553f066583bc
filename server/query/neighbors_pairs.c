// All close pairs, by joining a tree with itself. The points usually move between calls, so the
// tree is built for each.
#include "server/query/neighbors.h"

#include <glib.h>
#include <math.h>

#include "server/base/limits.h"
#include "server/query/point_tree.h"

#define FIRST_CAPACITY 4096

typedef struct Join {
    Pool *pool;
    const PointTree *tree;
    Reach reach;
    ClosePairs *pairs;
    size_t capacity;
    Error *err;
    uint16_t close[LEAF_POINTS * LEAF_POINTS + 1]; // pairs of places in two leaves
} Join;

static void hold_pairs(void *data, size_t bytes, Hold hold) {
    (void)bytes;
    const ClosePairs *pairs = data;
    block_hold(pairs->lower, hold);
    block_hold(pairs->higher, hold);
    block_hold(pairs->distances, hold);
}

static bool check_count(const Join *join) {
    return join->pairs->count <= LIMIT_NEIGHBORS ||
           FAIL(join->err, ECSD_LIMIT, "there are more than %zu pairs; use a smaller radius",
                LIMIT_NEIGHBORS);
}

static bool grow(Join *join) {
    ClosePairs *pairs = join->pairs;
    Block **arrays[] = {&pairs->lower, &pairs->higher, &pairs->distances};
    size_t array_count = pairs->distances != NULL ? 3 : 2;
    join->capacity = MIN(4 * join->capacity, LIMIT_NEIGHBORS + FIRST_CAPACITY);
    size_t bytes = join->capacity * sizeof(Entity);
    if (!check_count(join) ||
        !pool_admit(join->pool, DEMAND_SCRATCH, array_count * bytes, join->err)) {
        return false;
    }
    for (size_t i = 0; i < array_count; i++) {
        block_resize(arrays[i], bytes);
    }
    return true;
}

static double distance_between(const Point *a, const Point *b) {
    return hypot(hypot(a->at[0] - b->at[0], a->at[1] - b->at[1]), a->at[2] - b->at[2]);
}

// Lists those of a leaf's points that are within reach of a box, and returns how many.
static size_t list_near(const Join *join, const Node *leaf, const Box *box, const Point **near) {
    const Point *points = join->tree->points + leaf->first;
    const Reach reach = join->reach;
    const Box bounds = *box;
    size_t count = 0;
    for (uint32_t i = 0; i < leaf->count; i++) {
        double nearest[AXES];
#pragma GCC unroll 3
        for (int axis = 0; axis < AXES; axis++) {
            nearest[axis] = MAX(points[i].at[axis], bounds.low[axis]);
            nearest[axis] = MIN(nearest[axis], bounds.high[axis]);
        }
        near[count] = &points[i];
        count += ball_holds(reach, nearest, points[i].at);
    }
    return count;
}

static bool join_leaves(Join *join, const Node *a, const Node *b) {
    ClosePairs *pairs = join->pairs;
    if (pairs->count + LEAF_POINTS * LEAF_POINTS > join->capacity && !grow(join)) {
        return false;
    }
    // Nothing here branches on a distance, which would be mispredicted half the time.
    const Point *left[LEAF_POINTS] = {0};
    const Point *right[LEAF_POINTS] = {0};
    size_t left_count = list_near(join, a, &b->box, left);
    size_t right_count = left_count > 0 ? list_near(join, b, &a->box, right) : 0;
    const Reach reach = join->reach;
    uint16_t *close = join->close;
    size_t count = 0;
    for (size_t i = 0; i < left_count; i++) {
        const Point point = *left[i];
        for (size_t j = a == b ? i + 1 : 0; j < right_count; j++) {
            close[count] = (uint16_t)(i * LEAF_POINTS + j);
            count += ball_holds(reach, point.at, right[j]->at);
        }
    }
    Entity *lower = (Entity *)(pairs->lower + 1);
    Entity *higher = (Entity *)(pairs->higher + 1);
    size_t next = pairs->count;
    for (size_t i = 0; i < count; i++) {
        const Point *one = left[close[i] / LEAF_POINTS];
        const Point *other = right[close[i] % LEAF_POINTS];
        lower[next] = MIN(one->id, other->id);
        higher[next] = MAX(one->id, other->id);
        if (pairs->distances != NULL) {
            ((double *)(pairs->distances + 1))[next] = distance_between(one, other);
        }
        next += one->id != other->id;
    }
    pairs->count = next;
    return true;
}

static bool join_nodes(Join *join, size_t first, size_t second) {
    const Node *a = &join->tree->nodes[first];
    const Node *b = &join->tree->nodes[second];
    if (!reach_spans(join->reach, &a->box, &b->box)) {
        return true;
    }
    if (node_is_leaf(a) && node_is_leaf(b)) {
        return join_leaves(join, a, b);
    }
    if (first == second) {
        return join_nodes(join, 2 * first + 1, 2 * first + 1) &&
               join_nodes(join, 2 * first + 1, 2 * first + 2) &&
               join_nodes(join, 2 * first + 2, 2 * first + 2);
    }
    size_t larger = a->count >= b->count ? first : second;
    size_t smaller = first + second - larger;
    return join_nodes(join, 2 * larger + 1, smaller) && join_nodes(join, 2 * larger + 2, smaller);
}

bool neighbors_find_pairs(const World *world, Arena *arena, const Selection *selection,
                          const Column *column, double radius, bool with_distances,
                          ClosePairs **pairs, Error *err) {
    Pool *pool = world->pool;
    if (!pool_admit(pool, DEMAND_SCRATCH, point_tree_bytes(selection->count), err)) {
        return false;
    }
    const size_t bytes = FIRST_CAPACITY * sizeof(Entity);
    *pairs = arena_allocate_holder(arena, sizeof **pairs, hold_pairs);
    **pairs = (ClosePairs){block_new(pool, bytes, NULL), block_new(pool, bytes, NULL),
                           with_distances ? block_new(pool, bytes, NULL) : NULL, 0};
    const PointTree *tree = block_data(arena_take(arena, point_tree_new(world, column, selection)));
    Join join = {pool, tree, reach_of(radius), *pairs, FIRST_CAPACITY, .err = err};
    return join_nodes(&join, 0, 0) && check_count(&join);
}
