#include "client/c/query.h"

#include <string.h>

#include "client/c/input.h"
#include "proto/result.h"

EcsdRequest *query_request(EcsdClient *client, const EcsdSelection *selection, size_t offset,
                           size_t limit) {
    EcsdRequest *request = ecsd_world_request(client, "query", selection);
    if (offset > 0) {
        ecsd_put_uint(request, "offset", offset);
    }
    if (limit > 0) {
        ecsd_put_uint(request, "limit", limit);
    }
    return request;
}

bool query_read_result(EcsdClient *client, EcsdFound *found, ReadSlices *read_slices,
                       void *target) {
    // The client's own zone is cleared for each slice, and `fields` must outlast that.
    msgpack_zone zone;
    if (!msgpack_zone_init(&zone, 1024)) {
        return client_break(client, "out of memory for a reply");
    }
    EcsdValue key, fields = {.type = MSGPACK_OBJECT_NIL};
    uint64_t entries, number;
    *found = (EcsdFound){0};
    bool ok = input_header(client, HEADER_MAP, &entries);
    for (; ok && entries > 0; entries--) {
        if (!input_value(client, &key)) {
            ok = false;
        } else if (ecsd_text_is(&key, "tick")) {
            ok = input_header(client, HEADER_UINT, &found->tick);
        } else if (ecsd_text_is(&key, "epoch")) {
            ok = input_header(client, HEADER_UINT, &found->epoch);
        } else if (ecsd_text_is(&key, "count")) {
            ok = input_header(client, HEADER_UINT, &number);
            found->count = number;
        } else if (ecsd_text_is(&key, "fields")) {
            ok = input_lasting_value(client, &zone, &fields);
        } else if (ecsd_text_is(&key, "slices")) {
            ok = input_header(client, HEADER_LIST, &number) &&
                 read_slices(client, target, &fields, number);
        } else {
            ok = input_value(client, NULL);
        }
    }
    msgpack_zone_destroy(&zone);
    return ok;
}

bool query_skip_slices(EcsdClient *client, uint64_t slice_count) {
    while (slice_count > 0 && input_value(client, NULL)) {
        slice_count--;
    }
    return slice_count == 0;
}

bool query_check_field(EcsdClient *client, const EcsdValue *fields, size_t hint, const char *name,
                       EcsdDtype dtype, size_t width) {
    ResultField field;
    msgpack_object_str text = {(uint32_t)strlen(name), name};
    if (!result_field_find(fields, text, hint, &field)) {
        return client_fail(client, ECSD_UNKNOWN_FIELD, "the result has no field '%s'", name);
    }
    if (ecsd_dtype_bytes(field.dtype) == 0) {
        return client_fail(client, ECSD_BAD_VALUE,
                           "field '%s' is %s, which comes as a list: use ecsd_slice_list", name,
                           ecsd_dtype_name(field.dtype));
    }
    if (field.dtype != dtype || field.width != width) {
        return client_fail(client, ECSD_BAD_VALUE,
                           "field '%s' has %zu %s for each entity, but was read as %zu %s", name,
                           field.width, ecsd_dtype_name(field.dtype), width,
                           (unsigned)dtype < ECSD_DTYPE_COUNT ? ecsd_dtype_name(dtype) : "?");
    }
    return true;
}
