// Selections and values, as the parameters of a request.
#include "client/c/state.h"
#include "proto/result.h"

EcsdSelection ecsd_one(EcsdEntity id) {
    return (EcsdSelection){.by = ECSD_BY_ID, .id = id};
}

EcsdSelection ecsd_named(const char *name) {
    return (EcsdSelection){.by = ECSD_BY_NAME, .name = name};
}

EcsdSelection ecsd_many(const EcsdEntity *ids, size_t count) {
    return (EcsdSelection){.by = ECSD_BY_IDS, .ids = ids, .count = count};
}

EcsdSelection ecsd_matching(const char *match) {
    return (EcsdSelection){.by = ECSD_BY_MATCH, .match = match};
}

EcsdValues ecsd_each(const char *field, EcsdDtype dtype, const void *elements, size_t count) {
    return (EcsdValues){field, dtype, elements, count, .same_for_all = false};
}

EcsdValues ecsd_same(const char *field, EcsdDtype dtype, const void *elements, size_t count) {
    return (EcsdValues){field, dtype, elements, count, .same_for_all = true};
}

static void put_array(EcsdRequest *request, const char *key, EcsdDtype dtype, const void *elements,
                      size_t count) {
    size_t size;
    bool overflows = __builtin_mul_overflow(count, ecsd_dtype_bytes(dtype), &size);
    ecsd_put_bytes(request, key, elements, overflows ? SIZE_MAX : size);
}

static void put_selection(EcsdRequest *request, const EcsdSelection *selection) {
    if (selection->by == ECSD_BY_ID) {
        ecsd_put_uint(request, "entity", selection->id);
    } else if (selection->by == ECSD_BY_NAME) {
        ecsd_put_text(request, "entity", selection->name);
    } else if (selection->by == ECSD_BY_IDS) {
        put_array(request, "entities", ECSD_ENTITY, selection->ids, selection->count);
    }
    if (selection->match && *selection->match == '\0') {
        ecsd_begin_map(request, "match");
        ecsd_end(request);
    } else if (selection->match) {
        ecsd_put_text(request, "match", selection->match);
    }
}

INLINES_PACKER EcsdRequest *ecsd_world_request(EcsdClient *client, const char *method,
                                               const EcsdSelection *selection) {
    EcsdRequest *request = ecsd_request(client, method);
    if (client->world) {
        ecsd_put_text(request, "world", client->world);
    }
    if (selection) {
        put_selection(request, selection);
    }
    return request;
}

static void put_element(EcsdRequest *request, const char *key, const EcsdValues *values,
                        size_t index) {
    if (values->dtype == ECSD_STR) {
        ecsd_put_text(request, key, ((const char *const *)values->elements)[index]);
    } else {
        EcsdValue element = result_element(values->dtype, values->elements, index);
        ecsd_put_value(request, key, &element);
    }
}

static void put_field(EcsdRequest *request, const EcsdValues *values) {
    if (!values->field || (unsigned)values->dtype >= ECSD_OBJECT ||
        (!values->elements && values->count > 0)) {
        request_refuse(request, ECSD_BAD_VALUE,
                       "EcsdValues need a field, elements, and a dtype other than object");
    } else if (values->same_for_all && values->count == 1) {
        put_element(request, values->field, values, 0);
    } else if (values->same_for_all || values->dtype == ECSD_STR) {
        ecsd_begin_list(request, values->field);
        for (size_t i = 0; i < values->count; i++) {
            put_element(request, NULL, values, i);
        }
        ecsd_end(request);
    } else {
        put_array(request, values->field, values->dtype, values->elements, values->count);
    }
}

// Puts the map of those values that are, or are not, the same for all, if there are any.
static void put_map(EcsdRequest *request, const EcsdValues *values, size_t value_count,
                    bool same_for_all) {
    bool begun = false;
    for (size_t i = 0; i < value_count; i++) {
        if (values[i].same_for_all == same_for_all) {
            if (!begun) {
                ecsd_begin_map(request, same_for_all ? "data" : "columns");
                begun = true;
            }
            put_field(request, &values[i]);
        }
    }
    if (begun) {
        ecsd_end(request);
    }
}

INLINES_PACKER void ecsd_put_values(EcsdRequest *request, const EcsdValues *values,
                                    size_t value_count) {
    put_map(request, values, value_count, true);
    put_map(request, values, value_count, false);
}
