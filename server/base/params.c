#include "server/base/params.h"

#include <math.h>

static const struct {
    const char *name;
    const char *expected;
} TYPES[] = {
    [PARAM_BOOL] = {"bool", "true or false"},
    [PARAM_INTEGER] = {"integer", "a whole number, 0 or more"},
    [PARAM_NUMBER] = {"number", "a finite number"},
    [PARAM_TEXT] = {"text", "UTF-8 text"},
    [PARAM_LIST] = {"list", "a list"},
    [PARAM_MAP] = {"map", "a map"},
    [PARAM_ENTITY] = {"entity", NULL},
    [PARAM_ENTITIES] = {"entities", NULL},
    [PARAM_MATCH] = {"match", NULL},
    [PARAM_TERM] = {"term", NULL},
    [PARAM_ANY] = {"any", NULL},
};

// Where an empty list or map points, to differ from one that was not given.
static const msgpack_object_kv NOTHING;

const char *param_type_name(ParamType type) {
    return TYPES[type].name;
}

static bool decode_value(ParamType type, const Message *value, void *member) {
    switch (type) {
    case PARAM_BOOL:
        if (value->type == MSGPACK_OBJECT_BOOLEAN) {
            *(Truth *)member = (Truth){true, value->via.boolean};
        }
        return ((Truth *)member)->given;
    case PARAM_INTEGER: {
        Integer *integer = member;
        integer->given = message_unsigned(value, &integer->value);
        return integer->given;
    }
    case PARAM_NUMBER: {
        Number *number = member;
        number->given = message_number(value, &number->value) && isfinite(number->value);
        return number->given;
    }
    case PARAM_TEXT:
        return message_text(value, member) && text_is_utf8(*(Text *)member);
    case PARAM_LIST: {
        List *list = member;
        bool is_list = message_list(value, list);
        list->items = list->count > 0 ? list->items : &NOTHING.key;
        return is_list;
    }
    case PARAM_MAP: {
        Map *map = member;
        bool is_map = message_map(value, map);
        map->entries = map->count > 0 ? map->entries : &NOTHING;
        return is_map;
    }
    default:
        *(const Message **)member = value;
        return true;
    }
}

static bool refuse_unknown(const Params *params, Text name, Error *err) {
    error_set(err, ECSD_BAD_REQUEST, "unknown parameter '%.*s'", TEXT_ARGS(name));
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < params->count; i++) {
        suggestion_offer(&suggestion, params->items[i].name);
    }
    suggestion_append(&suggestion, err);
    for (size_t i = 0; i < params->count && suggestion.nearest.size == 0; i++) {
        error_append(err, "%s%s", i == 0 ? "; expected " : ", ", params->items[i].name.data);
    }
    return false;
}

bool params_decode(const Params *params, Map map, void *args, Error *err) {
    uint64_t given = 0;
    for (size_t i = 0; i < map.count; i++) {
        const Message *value = &map.entries[i].val;
        Text name;
        if (!message_text(&map.entries[i].key, &name)) {
            return FAIL(err, ECSD_BAD_REQUEST, "a parameter's name must be text, got %s",
                        message_summary(&map.entries[i].key).text);
        }
        size_t index = 0;
        while (index < params->count && !text_equal(params->items[index].name, name)) {
            index++;
        }
        if (index == params->count) {
            return refuse_unknown(params, name, err);
        }
        const Param *param = &params->items[index];
        if (value->type == MSGPACK_OBJECT_NIL && param->type != PARAM_ANY) {
            continue;
        }
        if (given >> index & 1) {
            return FAIL(err, ECSD_BAD_REQUEST, "parameter '%s' is given twice", param->name.data);
        }
        given |= 1ULL << index;
        if (!decode_value(param->type, value, (char *)args + param->offset)) {
            return FAIL(err, ECSD_BAD_REQUEST, "parameter '%s' must be %s, got %s",
                        param->name.data, TYPES[param->type].expected, message_summary(value).text);
        }
    }
    for (size_t index = 0; index < params->count; index++) {
        if (params->items[index].presence == REQUIRED && !(given >> index & 1)) {
            return FAIL(err, ECSD_BAD_REQUEST, "parameter '%s' is required",
                        params->items[index].name.data);
        }
    }
    return true;
}

bool params_decode_message(const Params *params, const Message *value, const char *what, void *args,
                           Error *err) {
    Map map;
    if (!message_map(value, &map)) {
        return FAIL(err, ECSD_BAD_REQUEST, "%s must be a map, got %s", what,
                    message_summary(value).text);
    }
    if (!params_decode(params, map, args, err)) {
        error_prepend(err, "in %s: ", what);
        return false;
    }
    return true;
}

bool params_choose(const char *name, Text text, const char *const *choices, int *choice,
                   Error *err) {
    for (*choice = 0; choices[*choice] != NULL; ++*choice) {
        if (text.data == NULL || text_equal(text, text_from(choices[*choice]))) {
            return true;
        }
    }
    error_set(err, ECSD_BAD_REQUEST, "'%s' must be", name);
    for (int i = 0; choices[i] != NULL; i++) {
        error_append(err, "%s '%s'", i == 0 ? "" : choices[i + 1] ? "," : " or", choices[i]);
    }
    error_append(err, ", got '%.*s'", TEXT_ARGS(text));
    return false;
}

bool params_bound(const char *name, Integer integer, size_t most, size_t *value, Error *err) {
    *value = integer.given ? integer.value : *value;
    return *value <= most || FAIL(err, ECSD_LIMIT, "'%s' is at most %zu", name, most);
}
