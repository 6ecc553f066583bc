// The k nearest, kept in a heap whose top is the worst so far.
#include "server/query/neighbors.h"

#include <glib.h>
#include <math.h>

#include "server/base/limits.h"
#include "server/query/spatial_index.h"

// For more centers than this, a tree of the selection's own beats scanning it for each.
#define MOST_SCANS 24

typedef struct Candidate {
    long double square; // a double could overflow
    Entity id;
} Candidate;

typedef struct Contest {
    Box center;
    Reach reach;
    const Coverage *coverage; // NULL if all of the tree's points are selected
    Candidate *heap;
    size_t count, k;
} Contest;

static bool is_before(Candidate a, Candidate b) {
    return a.square < b.square || (a.square == b.square && a.id < b.id);
}

// The best that anything in a box could be.
static Candidate bound_of(const Contest *contest, const Box *box, Entity id) {
    long double square = 0;
    for (int axis = 0; axis < AXES; axis++) {
        long double gap = box_gap(box, &contest->center, axis);
        square += gap * gap;
    }
    return (Candidate){square, id};
}

static bool could_place(const Contest *contest, const Box *box, Candidate bound) {
    return (contest->count < contest->k || is_before(bound, contest->heap[0])) &&
           reach_spans(contest->reach, box, &contest->center);
}

static void replace_worst(Contest *contest, Candidate candidate) {
    Candidate *heap = contest->heap;
    size_t place = 0;
    for (size_t child = 1; child < contest->count; place = child, child = 2 * place + 1) {
        child += child + 1 < contest->count && is_before(heap[child], heap[child + 1]);
        if (!is_before(candidate, heap[child])) {
            break;
        }
        heap[place] = heap[child];
    }
    heap[place] = candidate;
}

static void offer(Contest *contest, const Point *point, bool needs_check) {
    Box box = box_of_point(point->at);
    Candidate candidate = bound_of(contest, &box, point->id);
    RowRef row = 0;
    if (!could_place(contest, &box, candidate) ||
        (needs_check && !coverage_find(contest->coverage, point->id, &row))) {
        return;
    }
    if (contest->count == contest->k) {
        replace_worst(contest, candidate);
        return;
    }
    size_t place = contest->count++;
    for (; place > 0 && is_before(contest->heap[(place - 1) / 2], candidate);
         place = (place - 1) / 2) {
        contest->heap[place] = contest->heap[(place - 1) / 2];
    }
    contest->heap[place] = candidate;
}

static void offer_node(Contest *contest, const PointTree *tree, size_t index) {
    const Node *node = &tree->nodes[index];
    if (node_is_leaf(node)) {
        for (uint32_t i = 0; i < node->count; i++) {
            offer(contest, &tree->points[node->first + i], contest->coverage != NULL);
        }
        return;
    }
    const Node *children = &tree->nodes[2 * index + 1];
    Candidate bounds[] = {bound_of(contest, &children[0].box, children[0].lowest_id),
                          bound_of(contest, &children[1].box, children[1].lowest_id)};
    size_t nearer = is_before(bounds[1], bounds[0]);
    for (size_t turn = 0; turn < 2; turn++) {
        size_t child = nearer ^ turn;
        if (could_place(contest, &children[child].box, bounds[child])) {
            offer_node(contest, tree, 2 * index + 1 + child);
        }
    }
}

static void offer_uncovered(Contest *contest, const Selection *selection, const Column *column,
                            Point *points) {
    for (const Span *span = selection->spans; span < selection->spans + selection->span_count;
         span++) {
        if (coverage_has_span(contest->coverage, *span)) {
            continue;
        }
        points_from_span(contest->coverage->world, column, *span, points);
        for (uint32_t i = 0; i < span->count; i++) {
            if (point_is_finite(points[i].at)) {
                offer(contest, &points[i], false);
            }
        }
    }
}

// Empties the heap into the result.
static uint32_t take_winners(Contest *contest, Nearest *nearest) {
    uint32_t count = (uint32_t)contest->count;
    while (contest->count > 0) {
        size_t place = nearest->count + --contest->count;
        nearest->ids[place] = contest->heap[0].id;
        nearest->distances[place] = (double)sqrtl(contest->heap[0].square);
        replace_worst(contest, contest->heap[contest->count]);
    }
    nearest->count += count;
    return count;
}

static bool is_all_covered(const Coverage *coverage, const Selection *selection) {
    for (size_t s = 0; s < selection->span_count; s++) {
        if (!coverage_has_span(coverage, selection->spans[s])) {
            return false;
        }
    }
    return true;
}

bool neighbors_find_nearest(const World *world, Arena *arena, const Selection *selection,
                            const Column *column, const NearestQuery *query, Nearest *nearest,
                            Error *err) {
    size_t k = MIN(query->k, selection->count);
    if (k > 0 && query->center_count > LIMIT_NEIGHBORS / k) {
        return FAIL(err, ECSD_LIMIT, "k times the number of centers is at most %zu",
                    LIMIT_NEIGHBORS);
    }
    size_t most = k * query->center_count;
    bool builds_tree = query->center_count > MOST_SCANS;
    if (!pool_admit(world->pool, DEMAND_SCRATCH,
                    most * (sizeof(Entity) + sizeof(double)) + k * sizeof(Candidate) +
                        (builds_tree ? point_tree_bytes(selection->count) : 0),
                    err)) {
        return false;
    }
    *nearest = (Nearest){ARENA_NEW(arena, Entity, most), ARENA_NEW(arena, double, most), 0,
                         ARENA_ZEROED(arena, uint32_t, query->center_count)};
    Coverage coverage = spatial_index_cover(world, arena, selection, column);
    Contest contest = {.reach = reach_of(query->radius),
                       .coverage = &coverage,
                       .heap = ARENA_NEW(arena, Candidate, k),
                       .k = k};
    const PointTree *tree = coverage.tree;
    // The index has every holder of the field, so it suits only a selection that has most of them.
    if (builds_tree && (tree == NULL || !is_all_covered(&coverage, selection) ||
                        selection->count < tree->nodes[0].count / 2)) {
        tree = block_data(arena_take(arena, point_tree_new(world, column, selection)));
        contest.coverage = NULL;
    }
    Point *points = ARENA_NEW(arena, Point, CHUNK_ROWS);
    for (size_t i = 0; i < query->center_count && k > 0; i++) {
        if (!point_is_finite(query->centers[i].at)) {
            continue;
        }
        contest.center = box_of_point(query->centers[i].at);
        if (tree != NULL) {
            offer_node(&contest, tree, 0);
        }
        if (!builds_tree) {
            offer_uncovered(&contest, selection, column, points);
        }
        nearest->counts[i] = take_winners(&contest, nearest);
    }
    return true;
}
