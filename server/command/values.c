#include "server/command/values.h"

#include <inttypes.h>

#include "server/base/limits.h"
#include "server/store/names.h"
#include "server/store/value.h"

bool subject_check_epoch(const Call *call, const Subject *subject, Integer epoch, bool has_columns,
                         Error *err) {
    if (epoch.given && epoch.value != call->world->epoch) {
        return FAIL(err, ECSD_STALE_EPOCH,
                    "rows have moved: the epoch is %" PRIu64 ", not %" PRIu64 "; read them again",
                    call->world->epoch, epoch.value);
    }
    if (has_columns && !subject->selection.is_by_id && match_depends_on_data(&subject->match)) {
        return FAIL(err, ECSD_BAD_REQUEST,
                    "columns with a match go by row order, which 'where', 'near', 'within' and the "
                    "change filters do not keep; give 'entities'");
    }
    if (has_columns && !subject->selection.is_by_id && !epoch.given) {
        return FAIL(err, ECSD_BAD_REQUEST,
                    "columns with a match go by row order, so they need the 'epoch' of the read");
    }
    return true;
}

// Points *value to a copy in which names are ids. Whatever else is wrong, the decoder will say.
static bool resolve_names(const Call *call, const Message **value, Error *err) {
    List list;
    if ((*value)->type == MSGPACK_OBJECT_STR) {
        Message *id = ARENA_NEW(call->arena, Message, 1);
        id->type = MSGPACK_OBJECT_POSITIVE_INTEGER;
        const Message *name = *value;
        *value = id;
        return entity_decode(call->world, name, &id->via.u64, err);
    }
    Message *copy = NULL;
    for (size_t i = 0; message_list(*value, &list) && i < list.count; i++) {
        const Message *item = &list.items[i];
        if (!resolve_names(call, &item, err)) {
            return false;
        }
        if (item != &list.items[i] && copy == NULL) {
            copy = ARENA_NEW(call->arena, Message, 1 + list.count);
            *copy = (Message){MSGPACK_OBJECT_ARRAY, {.array = {(uint32_t)list.count, copy + 1}}};
            memcpy(copy + 1, list.items, list.count * sizeof *copy);
            *value = copy;
        }
        if (copy != NULL) {
            copy[1 + i] = *item;
        }
    }
    return true;
}

static size_t column_length(const Subject *subject) {
    return subject->id_places != NULL ? subject->id_count : subject->selection.count;
}

static const void *drop_filtered_values(Arena *arena, const Subject *subject, const char *data,
                                        size_t bytes) {
    if (subject->id_places == NULL) {
        return data;
    }
    char *kept = arena_allocate(arena, subject->selection.count * bytes);
    for (size_t i = 0; i < subject->selection.count; i++) {
        copy_value_bytes(kept + i * bytes, data + subject->id_places[i] * bytes, bytes);
    }
    return kept;
}

bool subject_decode_column(Call *call, const Subject *subject, const Field *field,
                           const Message *column, const void **data, Error *err) {
    bool may_have_names = field->dtype == ECSD_ENTITY && column->type == MSGPACK_OBJECT_ARRAY;
    if ((may_have_names && !resolve_names(call, &column, err)) ||
        !value_decode_column(call->arena, field, column, column_length(subject), data, err)) {
        return false;
    }
    *data = drop_filtered_values(call->arena, subject, *data, field->bytes);
    return true;
}

static bool decode_value(Call *call, const Field *field, const Message *value, const void **data,
                         Error *err) {
    return (field->dtype != ECSD_ENTITY || resolve_names(call, &value, err)) &&
           value_decode(call->arena, field, value, data, err);
}

bool subject_decode_targets(Call *call, const Subject *subject, const TargetArgs *args,
                            Integer epoch, Targets *targets, Error *err) {
    *targets = (Targets){.each = args->targets != NULL};
    if (args->target != NULL) {
        Entity *target = ARENA_NEW(call->arena, Entity, 1);
        targets->ids = target;
        return (args->targets == NULL ||
                FAIL(err, ECSD_BAD_REQUEST, "give 'target' or 'targets', not both")) &&
               target_decode(call->world, args->target, target, err);
    }
    size_t count = 0;
    if (args->targets == NULL) {
        return true;
    }
    if (!subject_check_epoch(call, subject, epoch, true, err) ||
        !entities_decode(call->world, call->arena, args->targets, &targets->ids, &count, err)) {
        return false;
    }
    if (count != column_length(subject)) {
        return FAIL(err, ECSD_BAD_VALUE, "'targets' has %zu, and there are %zu entities", count,
                    column_length(subject));
    }
    for (size_t i = 0; i < count; i++) {
        Entity target = entity_at(targets->ids, i);
        if (target == 0 || target == ANY_TARGET) {
            return entity_index_refuse(&call->world->entities, target, err);
        }
    }
    targets->ids = drop_filtered_values(call->arena, subject, targets->ids, sizeof(Entity));
    return true;
}

// Adds an entry for the field that `key` names, with no data yet.
static bool add_field(const Call *call, const FieldScope *scope, const Message *key, Values *values,
                      Error *err) {
    Text name;
    const Field *field = NULL;
    if (!field_decode(&call->world->schema, scope, key, &name, &field, err)) {
        return false;
    }
    for (size_t i = 0; i < values->count; i++) {
        if (values->items[i].field == field) {
            return FAIL(err, ECSD_BAD_REQUEST, "%.*s is given two values", FIELD_ARGS(field));
        }
    }
    values->items[values->count++] = (FieldValues){.field = field};
    return true;
}

static bool decode_for(Call *call, const Subject *subject, const ValuesArgs *args,
                       const FieldScope *scope, Values *values, Error *err) {
    size_t count = args->data.count + args->columns.count;
    if (count > LIMIT_COMMAND_FIELDS) {
        return FAIL(err, ECSD_LIMIT, "a command names at most %d fields", LIMIT_COMMAND_FIELDS);
    }
    *values = (Values){ARENA_NEW(call->arena, FieldValues, count), 0};
    for (size_t i = 0; i < count; i++) {
        bool each = i >= args->data.count;
        const msgpack_object_kv *entry =
            each ? &args->columns.entries[i - args->data.count] : &args->data.entries[i];
        if (!add_field(call, scope, &entry->key, values, err)) {
            return false;
        }
        FieldValues *item = &values->items[i];
        item->each = each;
        if (each ? !subject_decode_column(call, subject, item->field, &entry->val, &item->data, err)
                 : !decode_value(call, item->field, &entry->val, &item->data, err)) {
            return false;
        }
    }
    return true;
}

bool values_decode(Call *call, const ValuesArgs *args, const FieldScope *scope, size_t count,
                   Values *values, Error *err) {
    return decode_for(call, &(Subject){.selection.count = count}, args, scope, values, err);
}

bool subject_decode_values(Call *call, const Subject *subject, const ValuesArgs *args,
                           const FieldScope *scope, Integer epoch, Values *values, Error *err) {
    return subject_check_epoch(call, subject, epoch, args->columns.count > 0, err) &&
           decode_for(call, subject, args, scope, values, err);
}
