// ecsd_read: each column goes from the socket to its place in the caller's array.
#include <string.h>

#include "client/c/exchange.h"
#include "client/c/input.h"
#include "client/c/query.h"

// The rows that one slice fills.
typedef struct Rows {
    size_t first, count;
} Rows;

static size_t row_bytes(const EcsdArray *array) {
    return array->width * ecsd_dtype_bytes(array->dtype);
}

static void *first_element(const EcsdArray *array, Rows rows) {
    return (char *)array->elements + rows.first * row_bytes(array);
}

static void mark(const EcsdArray *array, Rows rows, bool present) {
    if (array->present) {
        memset(array->present + rows.first, present, rows.count);
    }
    if (!present) {
        memset(first_element(array, rows), 0, rows.count * row_bytes(array));
    }
}

// Columns come in the order asked, less those of optional components that the slice lacks.
static bool read_columns(EcsdClient *client, const EcsdRead *read, Rows rows) {
    uint64_t columns;
    if (!input_header(client, HEADER_MAP, &columns)) {
        return false;
    }
    const EcsdArray *array = read->arrays;
    size_t left = read->array_count;
    for (EcsdValue name; columns > 0; columns--, array++, left--) {
        if (!input_value(client, &name)) {
            return false;
        }
        for (; left > 0 && !ecsd_text_is(&name, array->field); array++, left--) {
            mark(array, rows, false);
        }
        if (left == 0) {
            return client_reject(client, "a column that was not asked for, or out of order");
        }
        mark(array, rows, true);
        if (!input_bin(client, first_element(array, rows), rows.count * row_bytes(array))) {
            return false;
        }
    }
    for (; left > 0; array++, left--) {
        mark(array, rows, false);
    }
    return true;
}

// `rows` comes in empty, and leaves with the slice's count.
static bool read_slice(EcsdClient *client, const EcsdRead *read, Rows *rows) {
    uint64_t entries, count;
    bool ok = input_header(client, HEADER_MAP, &entries);
    for (EcsdValue key; ok && entries > 0; entries--) {
        if (!input_value(client, &key)) {
            ok = false;
        } else if (ecsd_text_is(&key, "count")) {
            ok = input_header(client, HEADER_UINT, &count) &&
                 (count <= read->found.count - rows->first ||
                  client_reject(client, "more rows than it announced"));
            rows->count = count;
        } else if (ecsd_text_is(&key, "ids") && read->ids) {
            ok = input_bin(client, read->ids + rows->first, rows->count * sizeof(EcsdEntity));
        } else if (ecsd_text_is(&key, "columns")) {
            ok = read_columns(client, read, *rows);
        } else {
            ok = input_value(client, NULL);
        }
    }
    return ok;
}

static bool check_arrays(EcsdClient *client, const EcsdRead *read, const EcsdValue *fields) {
    for (size_t i = 0; i < read->array_count; i++) {
        const EcsdArray *array = &read->arrays[i];
        if (!query_check_field(client, fields, i, array->field, array->dtype, array->width)) {
            return false;
        }
    }
    return read->found.count <= read->capacity ||
           client_fail(client, ECSD_LIMIT, "%zu rows do not fit in arrays with room for %zu",
                       read->found.count, read->capacity);
}

static bool read_slices(EcsdClient *client, void *target, const EcsdValue *fields,
                        uint64_t slice_count) {
    const EcsdRead *read = target;
    if (!check_arrays(client, read, fields) || read->found.count == 0) {
        return query_skip_slices(client, slice_count);
    }
    Rows rows = {0};
    for (; slice_count > 0; slice_count--) {
        if (!read_slice(client, read, &rows)) {
            return false;
        }
        rows = (Rows){.first = rows.first + rows.count};
    }
    return rows.first == read->found.count || client_reject(client, "fewer rows than it announced");
}

static bool read_result(EcsdClient *client, const Pending *pending) {
    EcsdRead *read = pending->target;
    return query_read_result(client, &read->found, read_slices, read);
}

bool ecsd_read(EcsdClient *client, EcsdSelection selection, EcsdRead *read) {
    EcsdRequest *request = query_request(client, &selection, read->offset, read->limit);
    ecsd_put_bool(request, "ids", read->ids != NULL);
    ecsd_begin_list(request, "fields");
    for (size_t i = 0; i < read->array_count; i++) {
        ecsd_put_text(request, NULL, read->arrays[i].field);
        if (!read->arrays[i].elements && read->capacity > 0) {
            request_refuse(request, ECSD_BAD_VALUE, "an EcsdArray has no elements");
        }
    }
    ecsd_end(request);
    return exchange_submit(request, (Pending){.read = read_result, .target = read});
}
