// Points and regions in two or three dimensions. A point in two has 0 as its third coordinate.
//
// Every test of distance goes through one formula, which only grows with each difference. So a tree
// that prunes by it finds exactly the points that a scan finds.
#ifndef ECSD_QUERY_REGION_H
#define ECSD_QUERY_REGION_H

#include <math.h>

#include "server/base/message.h"
#include "server/store/column.h"

#define AXES 3

typedef struct Point {
    double at[AXES];
    Entity id;
} Point;

typedef struct Box {
    double low[AXES], high[AXES];
} Box;

// A radius, with a power of two that brings it near 1, so that no square overflows or vanishes.
typedef struct Reach {
    double scale;
    double scaled_square;
} Reach;

Reach reach_of(double radius);

// False if a difference is NaN.
static inline bool reach_covers(Reach reach, double x, double y, double z) {
    x *= reach.scale;
    y *= reach.scale;
    z *= reach.scale;
    return x * x + y * y + z * z <= reach.scaled_square;
}

static inline double box_gap(const Box *a, const Box *b, int axis) {
    double before = a->low[axis] - b->high[axis];
    double after = b->low[axis] - a->high[axis];
    double gap = before > after ? before : after;
    return gap > 0 ? gap : 0;
}

static inline bool reach_spans(Reach reach, const Box *a, const Box *b) {
    return reach_covers(reach, box_gap(a, b, 0), box_gap(a, b, 1), box_gap(a, b, 2));
}

static inline bool point_is_finite(const double *at) {
    return isfinite(at[0]) && isfinite(at[1]) && isfinite(at[2]);
}

static inline Box box_of_point(const double *at) {
    return (Box){{at[0], at[1], at[2]}, {at[0], at[1], at[2]}};
}

// A ball or a box in one field's space. Bounds are inclusive. Plain data.
typedef struct Region {
    ComponentId component;
    uint32_t field_index;
    bool is_ball;
    Box box;       // of a ball: its center, as both corners
    double radius; // of a ball
} Region;

// Fails with `bad_value` unless the field is a vector of two or three numbers.
bool field_check_spatial(const Field *field, Error *err);

// Numbers are rounded as the field would round them, so that a bound equals a value that was
// written as the same number. `what` names the parameter.
bool point_decode(const Field *field, const Message *value, const char *what, double *at,
                  Error *err);
bool radius_decode(const Field *field, const Message *value, double *radius, Error *err);

// `first` and `second` are the center and the radius, or the lowest and the highest corner.
bool region_decode(const Field *field, bool is_ball, const Message *first, const Message *second,
                   Region *region, Error *err);

// Reads `count` values of a spatial field. The ids are left alone.
void points_from_values(const Field *field, const void *values, size_t count, Point *points);

// Reads a span's points, with their ids.
void points_from_span(const World *world, const Column *column, Span span, Point *points);

// Sets a byte for each of a span's rows: whether it is in the region.
void region_test_span(const Region *region, const Column *column, Span span, uint8_t *is_inside);

static inline bool box_holds(const Box *box, const double *at) {
    return (at[0] >= box->low[0]) & (at[0] <= box->high[0]) & (at[1] >= box->low[1]) &
           (at[1] <= box->high[1]) & (at[2] >= box->low[2]) & (at[2] <= box->high[2]);
}

static inline bool ball_holds(Reach reach, const double *center, const double *at) {
    return reach_covers(reach, at[0] - center[0], at[1] - center[1], at[2] - center[2]);
}

#endif
