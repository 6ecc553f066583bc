// Spatial indexes and neighbours.
#include <math.h>

#include "server/command/commands.h"
#include "server/command/subject.h"
#include "server/query/neighbors.h"
#include "server/query/spatial_index.h"

static bool resolve_position(const Call *call, const FieldScope *scope, Text name,
                             const Field **field, Error *err) {
    return schema_resolve_field(&call->world->schema, scope, name, field, err) &&
           field_check_spatial(*field, err);
}

typedef struct IndexArgs {
    Text world;
    Text field;
    Number cell;
} IndexArgs;

static bool create_index(Call *call, void *arguments, Error *err) {
    const IndexArgs *args = arguments;
    const Field *field = NULL;
    if (args->cell.given && args->cell.value <= 0) {
        return FAIL(err, ECSD_BAD_VALUE, "'cell' must be above 0, got %g", args->cell.value);
    }
    if (!resolve_position(call, &(FieldScope){0}, args->field, &field, err)) {
        return false;
    }
    spatial_index_ensure(call->world, field);
    return true;
}

const Command COMMAND_CREATE_INDEX = {
    .name = COMMAND_NAME("create_index"),
    .summary = "Speed up near, within and neighbors on a field. No result changes.",
    .returns = "nil",
    .flags = COMMAND_IN_WORLD | COMMAND_WRITES | COMMAND_BATCHABLE,
    .params = PARAMS(
        WORLD_PARAM, PARAM(IndexArgs, field, PARAM_TEXT, REQUIRED, "A field of 2 or 3 numbers."),
        PARAM(IndexArgs, cell, PARAM_NUMBER, OPTIONAL,
              "The typical size of a search. Never needed: the index adapts to the points.")),
    .args_bytes = sizeof(IndexArgs),
    .run = create_index,
};

static bool drop_index(Call *call, void *arguments, Error *err) {
    const IndexArgs *args = arguments;
    const Field *field = NULL;
    return resolve_position(call, &(FieldScope){0}, args->field, &field, err) &&
           (spatial_index_drop(call->world, field) ||
            FAIL(err, ECSD_NOT_FOUND, "%.*s has no index", FIELD_ARGS(field)));
}

const Command COMMAND_DROP_INDEX = {
    .name = COMMAND_NAME("drop_index"),
    .summary = "Delete a spatial index, and free its memory.",
    .returns = "nil",
    .flags = COMMAND_IN_WORLD | COMMAND_WRITES | COMMAND_BATCHABLE,
    .params =
        PARAMS(WORLD_PARAM, PARAM(IndexArgs, field, PARAM_TEXT, REQUIRED, "The indexed field.")),
    .args_bytes = sizeof(IndexArgs),
    .run = drop_index,
};

typedef struct NeighborsArgs {
    Text world;
    SubjectArgs subject;
    Text field;
    const Message *radius;
    Truth distances;
    const Message *center;
    const Message *centers;
    Integer k;
} NeighborsArgs;

static void share_array(Call *call, const char *key, Block *block, size_t bytes) {
    pack_string(call_result(call), key);
    msgpack_pack_bin(call_result(call), bytes);
    outbox_share(call->outbox, block, block_data(block), bytes);
}

static bool return_pairs(Call *call, const NeighborsArgs *args, const Selection *selection,
                         const Column *column, double radius, Error *err) {
    ClosePairs *pairs = NULL;
    if (!neighbors_find_pairs(call->world, call->arena, selection, column, radius,
                              args->distances.value, &pairs, err)) {
        return false;
    }
    msgpack_pack_map(call_result(call), 3U + args->distances.value);
    pack_number_entry(call_result(call), "count", pairs->count);
    share_array(call, "a", pairs->lower, pairs->count * sizeof(Entity));
    share_array(call, "b", pairs->higher, pairs->count * sizeof(Entity));
    if (args->distances.value) {
        share_array(call, "distances", pairs->distances, pairs->count * sizeof(double));
    }
    return true;
}

static bool decode_centers(const Call *call, const NeighborsArgs *args, const Field *field,
                           NearestQuery *query, Error *err) {
    List list = {args->center, 1};
    Text bin = {0};
    if (args->centers != NULL && !message_list(args->centers, &list) &&
        (!message_text(args->centers, &bin) || bin.size % field->bytes != 0)) {
        return FAIL(
            err, ECSD_BAD_VALUE, "'centers' must be a list of points, or a bin of %s; got %s",
            type_name(field->dtype, &field->shape).text, message_summary(args->centers).text);
    }
    query->center_count = list.count + bin.size / field->bytes;
    if (!pool_admit(call->world->pool, DEMAND_SCRATCH, query->center_count * sizeof(Point), err)) {
        return false;
    }
    Point *centers = ARENA_NEW(call->arena, Point, query->center_count);
    query->centers = centers;
    points_from_values(field, bin.data, bin.size / field->bytes, centers);
    for (size_t i = 0; i < list.count; i++) {
        if (!point_decode(field, &list.items[i], "center", centers[i].at, err)) {
            return false;
        }
    }
    return true;
}

static bool return_nearest(Call *call, const NeighborsArgs *args, const Selection *selection,
                           const Column *column, double radius, Error *err) {
    NearestQuery query = {.k = args->k.value, .radius = radius};
    Nearest nearest;
    if (!decode_centers(call, args, column->field, &query, err) ||
        !neighbors_find_nearest(call->world, call->arena, selection, column, &query, &nearest,
                                err)) {
        return false;
    }
    msgpack_packer *packer = call_result(call);
    msgpack_pack_map(packer, args->centers != NULL ? 4 : 3);
    pack_number_entry(packer, "count", nearest.count);
    pack_string(packer, "entities");
    msgpack_pack_bin_with_body(packer, nearest.ids, nearest.count * sizeof(Entity));
    pack_string(packer, "distances");
    msgpack_pack_bin_with_body(packer, nearest.distances, nearest.count * sizeof(double));
    if (args->centers != NULL) {
        pack_string(packer, "counts");
        msgpack_pack_bin_with_body(packer, nearest.counts, query.center_count * sizeof(uint32_t));
    }
    return true;
}

static bool neighbors(Call *call, void *arguments, Error *err) {
    const NeighborsArgs *args = arguments;
    int centers = (args->center != NULL) + (args->centers != NULL);
    if (centers != args->k.given || (centers == 0 && args->radius == NULL)) {
        return FAIL(err, ECSD_BAD_REQUEST,
                    "give 'radius' for all close pairs, or 'k' with one of 'center' and 'centers' "
                    "for the nearest entities");
    }
    Subject subject;
    const Field *field = NULL;
    double radius = INFINITY;
    Column column;
    return subject_resolve(call, &args->subject, FOR_DATA, &subject, err) &&
           resolve_position(call, &subject.scope, args->field, &field, err) &&
           (args->radius == NULL || radius_decode(field, args->radius, &radius, err)) &&
           column_open(call->world, call->arena, &subject.selection, field, &column, err) &&
           (args->k.given ? return_nearest : return_pairs)(call, args, &subject.selection, &column,
                                                           radius, err);
}

const Command COMMAND_NEIGHBORS = {
    .name = COMMAND_NAME("neighbors"),
    .summary = "Find all pairs of entities within a radius, or the k nearest to points.",
    .returns = "{count, a, b, distances?} for pairs; {count, entities, distances, counts?} for k",
    .flags = COMMAND_IN_WORLD | COMMAND_BATCHABLE | COMMAND_READS_PAST,
    .params = PARAMS(
        WORLD_PARAM, SUBJECT_PARAMS(NeighborsArgs),
        PARAM(NeighborsArgs, field, PARAM_TEXT, REQUIRED,
              "The position: a field of 2 or 3 numbers."),
        PARAM(NeighborsArgs, radius, PARAM_ANY, OPTIONAL, "The greatest distance, inclusive."),
        PARAM(NeighborsArgs, distances, PARAM_BOOL, OPTIONAL, "Return the pairs' distances too."),
        PARAM(NeighborsArgs, center, PARAM_ANY, OPTIONAL, "The point to find the nearest to."),
        PARAM(NeighborsArgs, centers, PARAM_ANY, OPTIONAL,
              "Many such points: a list, or a bin in the field's type."),
        PARAM(NeighborsArgs, k, PARAM_INTEGER, OPTIONAL, "How many to find for each center.")),
    .args_bytes = sizeof(NeighborsArgs),
    .run = neighbors,
};
