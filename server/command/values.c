#include "server/command/values.h"

#include <inttypes.h>

#include "server/base/limits.h"
#include "server/store/value.h"

bool subject_check_epoch(const Call *call, const Subject *subject, Integer epoch, bool has_columns,
                         Error *err) {
    if (epoch.given && epoch.value != call->world->epoch) {
        return FAIL(err, ECSD_STALE_EPOCH,
                    "rows have moved: the epoch is %" PRIu64 ", not %" PRIu64 "; read them again",
                    call->world->epoch, epoch.value);
    }
    if (has_columns && !subject->selection.is_by_id && !epoch.given) {
        return FAIL(err, ECSD_BAD_REQUEST,
                    "columns with a match go by row order, so they need the 'epoch' of the read");
    }
    return true;
}

bool subject_decode_column(Call *call, const Subject *subject, const Field *field,
                           const Message *column, const void **data, Error *err) {
    size_t count = subject->selection.count;
    if (!value_decode_column(call->arena, field, column,
                             subject->id_places != NULL ? subject->id_count : count, data, err)) {
        return false;
    }
    if (subject->id_places != NULL) {
        char *kept = arena_allocate(call->arena, count * field->bytes);
        for (size_t i = 0; i < count; i++) {
            copy_value_bytes(kept + i * field->bytes,
                             (const char *)*data + (size_t)subject->id_places[i] * field->bytes,
                             field->bytes);
        }
        *data = kept;
    }
    return true;
}

// Adds an entry for the field that `key` names, with no data yet.
static bool add_field(const Call *call, const FieldScope *scope, const Message *key, Values *values,
                      Error *err) {
    Text name;
    const Field *field = NULL;
    if (!message_text(key, &name)) {
        return FAIL(err, ECSD_BAD_REQUEST, "a field's name must be text, got %s",
                    message_summary(key).text);
    }
    if (!schema_resolve_field(&call->world->schema, scope, name, &field, err)) {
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
                 : !value_decode(call->arena, item->field, &entry->val, &item->data, err)) {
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
