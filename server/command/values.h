// The values in a request: `data` gives every entity the same value, and `columns` each its own.
#ifndef ECSD_COMMAND_VALUES_H
#define ECSD_COMMAND_VALUES_H

#include "server/command/subject.h"

typedef struct ValuesArgs {
    Map data;
    Map columns;
} ValuesArgs;

// For arguments that have a member `ValuesArgs values`.
#define VALUES_PARAMS(Args)                                                                        \
    PARAM_AT("data", offsetof(Args, values.data), PARAM_MAP, OPTIONAL,                             \
             "{field: value}: the same value for every entity, broadcast to the field's shape."),  \
        PARAM_AT("columns", offsetof(Args, values.columns), PARAM_MAP, OPTIONAL,                   \
                 "{field: column}: a value for each entity, as a bin or a list.")

typedef struct TargetArgs {
    const Message *target;
    const Message *targets;
} TargetArgs;

// For arguments that have a member `TargetArgs pairs`.
#define TARGET_PARAMS(Args)                                                                        \
    PARAM_AT("target", offsetof(Args, pairs.target), PARAM_ENTITY, OPTIONAL,                       \
             "For a relation: the target of the pair."),                                           \
        PARAM_AT("targets", offsetof(Args, pairs.targets), PARAM_ENTITIES, OPTIONAL,               \
                 "For a relation: a target for each entity.")

#define EPOCH_PARAM(Args)                                                                          \
    PARAM(Args, epoch, PARAM_INTEGER, OPTIONAL,                                                    \
          "Refuse unless the world is still at this epoch. Columns with a match require it.")

// Resolves and decodes values for `count` entities. They are in the arena or the request.
bool values_decode(Call *call, const ValuesArgs *args, const FieldScope *scope, size_t count,
                   Values *values, Error *err);

// Fails unless the epoch, if given, is the world's. If the command `has_columns` and they go by row
// order, it is required.
bool subject_check_epoch(const Call *call, const Subject *subject, Integer epoch, bool has_columns,
                         Error *err);

// Decodes a column for a subject. Beside ids it has a value for each id given, and those that a
// match filters out are dropped with their ids.
bool subject_decode_column(Call *call, const Subject *subject, const Field *field,
                           const Message *column, const void **data, Error *err);

// Decodes `target`, or `targets` as a column. With neither, *targets has no ids.
bool subject_decode_targets(Call *call, const Subject *subject, const TargetArgs *args,
                            Integer epoch, Targets *targets, Error *err);

// values_decode for a subject, by the two functions above.
bool subject_decode_values(Call *call, const Subject *subject, const ValuesArgs *args,
                           const FieldScope *scope, Integer epoch, Values *values, Error *err);

#endif
