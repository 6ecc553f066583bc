// ecsd_scan, and typed access to a slice.
#include <string.h>

#include "client/c/exchange.h"
#include "client/c/input.h"
#include "client/c/query.h"

static const void *elements_of(const EcsdSlice *slice, const char *name, const EcsdValue *column,
                               EcsdDtype dtype, size_t width) {
    size_t element_bytes = (unsigned)dtype < ECSD_DTYPE_COUNT ? ecsd_dtype_bytes(dtype) : 0;
    size_t size;
    if (element_bytes == 0 || ecsd_kind(column) != ECSD_KIND_BYTES ||
        __builtin_mul_overflow(slice->count, width * element_bytes, &size) ||
        size != ecsd_size(column)) {
        client_fail(slice->client, ECSD_BAD_VALUE,
                    "'%s' does not have %zu elements of %zu bytes for each entity", name, width,
                    element_bytes);
        return NULL;
    }
    return input_align(slice->client, column, element_bytes);
}

bool ecsd_slice_view(EcsdClient *client, const EcsdValue *value, const EcsdValue *fields,
                     EcsdSlice *slice) {
    *slice = (EcsdSlice){
        .count = ecsd_uint(ecsd_get(value, "count")),
        .client = client,
        .columns = ecsd_get(value, "columns"),
        .fields = fields,
    };
    if (!slice->columns) {
        return client_fail(client, ECSD_BAD_VALUE, "the value is not a slice");
    }
    const EcsdValue *ids = ecsd_get(value, "ids");
    slice->ids = ids ? elements_of(slice, "ids", ids, ECSD_ENTITY, 1) : NULL;
    return !ids || slice->ids;
}

const void *ecsd_slice_column(const EcsdSlice *slice, const char *field, EcsdDtype dtype,
                              size_t width) {
    if (slice->fields &&
        !query_check_field(slice->client, slice->fields, 0, field ? field : "", dtype, width)) {
        return NULL;
    }
    const EcsdValue *column = ecsd_get(slice->columns, field);
    return column ? elements_of(slice, field, column, dtype, width) : NULL;
}

const EcsdValue *ecsd_slice_list(const EcsdSlice *slice, const char *field) {
    const EcsdValue *column = ecsd_get(slice->columns, field);
    return ecsd_kind(column) == ECSD_KIND_LIST ? column : NULL;
}

static bool visit_slices(EcsdClient *client, void *target, const EcsdValue *fields,
                         uint64_t slice_count) {
    const EcsdScan *scan = target;
    for (bool wanted = scan->callback != NULL; wanted && slice_count > 0; slice_count--) {
        EcsdValue value;
        EcsdSlice slice;
        msgpack_zone_clear(client->input.zone);
        if (!input_value(client, &value)) {
            return false;
        }
        wanted = ecsd_slice_view(client, &value, fields, &slice) &&
                 scan->callback(scan->context, &slice);
    }
    // The slices are dead now.
    client->input.zone_has_columns = false;
    return query_skip_slices(client, slice_count);
}

static bool read_result(EcsdClient *client, const Pending *pending) {
    EcsdScan *scan = pending->target;
    return query_read_result(client, &scan->found, visit_slices, scan);
}

bool ecsd_scan(EcsdClient *client, EcsdSelection selection, EcsdScan *scan) {
    EcsdRequest *request = query_request(client, &selection, scan->offset, scan->limit);
    request_put_names(request, "fields", scan->fields, scan->field_count);
    return exchange_submit(request, (Pending){.read = read_result, .target = scan});
}
