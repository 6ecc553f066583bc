#include "server/query/region.h"

#include <glib.h>
#include <math.h>

#include "server/store/value.h"

// Rows are converted this many at a time, which stays in the first-level cache.
#define TILE_ROWS 256

Reach reach_of(double radius) {
    if (isinf(radius)) {
        return (Reach){0, 0};
    }
    const int most = 1000;
    int exponent = radius > 0 ? CLAMP(ilogb(radius), -most, most) : -most;
    double scale = ldexp(1, -exponent);
    return (Reach){scale, radius * scale * radius * scale};
}

bool field_check_spatial(const Field *field, Error *err) {
    bool is_number = field->dtype >= ECSD_INT8 && field->dtype <= ECSD_FLOAT64;
    if (is_number && field->shape.rank == 1 && field->shape.sizes[0] >= 2 &&
        field->shape.sizes[0] <= AXES && !field->is_pair_data) {
        return true;
    }
    return FAIL(err, ECSD_BAD_VALUE,
                "%.*s is %s%s, but a position is 2 or 3 numbers in a component", FIELD_ARGS(field),
                field->is_pair_data ? "a pair's " : "",
                type_name(field->dtype, &field->shape).text);
}

static bool decode_coordinate(const Field *field, const Message *value, double *number) {
    if (!value_decode_number(value, number) || isnan(*number)) {
        return false;
    }
    if (field->dtype == ECSD_FLOAT32 && isfinite((float)*number)) {
        *number = (float)*number;
    }
    return true;
}

bool point_decode(const Field *field, const Message *value, const char *what, double *at,
                  Error *err) {
    List list;
    bool sound = message_list(value, &list) && list.count == field->shape.sizes[0];
    at[AXES - 1] = 0;
    for (size_t axis = 0; sound && axis < list.count; axis++) {
        sound = decode_coordinate(field, &list.items[axis], &at[axis]);
    }
    return sound ||
           FAIL(err, ECSD_BAD_VALUE, "'%s' must be %u numbers, none NaN, like %.*s; got %s", what,
                field->shape.sizes[0], FIELD_ARGS(field), message_summary(value).text);
}

bool radius_decode(const Field *field, const Message *value, double *radius, Error *err) {
    return (decode_coordinate(field, value, radius) && *radius >= 0) ||
           FAIL(err, ECSD_BAD_VALUE, "'radius' must be a number, 0 or more; got %s",
                message_summary(value).text);
}

bool region_decode(const Field *field, bool is_ball, const Message *first, const Message *second,
                   Region *region, Error *err) {
    *region = (Region){field->component, field->index, .is_ball = is_ball};
    if (!field_check_spatial(field, err) ||
        !point_decode(field, first, is_ball ? "center" : "min", region->box.low, err)) {
        return false;
    }
    if (!is_ball) {
        return point_decode(field, second, "max", region->box.high, err);
    }
    region->box = box_of_point(region->box.low);
    return radius_decode(field, second, &region->radius, err);
}

#define CONVERT_POINTS(Type)                                                                       \
    for (size_t i = 0; i < count; i++) {                                                           \
        Type value[AXES] = {0};                                                                    \
        const char *from = (const char *)values + i * axes * sizeof(Type);                         \
        memcpy(value, from, 2 * sizeof(Type));                                                     \
        if (axes == AXES) {                                                                        \
            memcpy(&value[2], from + 2 * sizeof(Type), sizeof(Type));                              \
        }                                                                                          \
        points[i].at[0] = (double)value[0];                                                        \
        points[i].at[1] = (double)value[1];                                                        \
        points[i].at[2] = (double)value[2];                                                        \
    }

void points_from_values(const Field *field, const void *values, size_t count, Point *points) {
    size_t axes = field->shape.sizes[0];
    // clang-format off
    switch (field->dtype) {
    case ECSD_INT8: CONVERT_POINTS(int8_t) break;
    case ECSD_INT16: CONVERT_POINTS(int16_t) break;
    case ECSD_INT32: CONVERT_POINTS(int32_t) break;
    case ECSD_INT64: CONVERT_POINTS(int64_t) break;
    case ECSD_UINT8: CONVERT_POINTS(uint8_t) break;
    case ECSD_UINT16: CONVERT_POINTS(uint16_t) break;
    case ECSD_UINT32: CONVERT_POINTS(uint32_t) break;
    case ECSD_UINT64: CONVERT_POINTS(uint64_t) break;
    case ECSD_FLOAT32: CONVERT_POINTS(float) break;
    default: CONVERT_POINTS(double) break;
    }
    // clang-format on
}

// For at most TILE_ROWS rows.
static void load_tile(const Column *column, Span tile, Point *points) {
    double gathered[TILE_ROWS * AXES];
    if (tile.rows != NULL) {
        column_gather(column, tile, gathered);
    }
    points_from_values(column->field,
                       tile.rows != NULL ? (const char *)gathered
                                         : column_value(column, tile.first),
                       tile.count, points);
}

void points_from_span(const World *world, const Column *column, Span span, Point *points) {
    for (uint32_t first = 0; first < span.count; first += TILE_ROWS) {
        Span tile = span_part(span, first, MIN(TILE_ROWS, span.count - first));
        Entity buffer[TILE_ROWS];
        const Entity *ids = span_ids(world, tile, buffer);
        load_tile(column, tile, points + first);
        for (uint32_t i = 0; i < tile.count; i++) {
            points[first + i].id = ids[i];
        }
    }
}

void region_test_span(const Region *region, const Column *column, Span span, uint8_t *is_inside) {
    const Region local = *region;
    Reach reach = reach_of(local.radius);
    for (uint32_t first = 0; first < span.count; first += TILE_ROWS) {
        Span tile = span_part(span, first, MIN(TILE_ROWS, span.count - first));
        Point points[TILE_ROWS];
        load_tile(column, tile, points);
        for (uint32_t i = 0; i < tile.count; i++) {
            is_inside[first + i] = local.is_ball ? ball_holds(reach, local.box.low, points[i].at)
                                                 : box_holds(&local.box, points[i].at);
        }
    }
}
