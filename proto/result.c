#include "proto/result.h"

#include <string.h>

bool result_text_equals(const msgpack_object *value, msgpack_object_str text) {
    return value && value->type == MSGPACK_OBJECT_STR && value->via.str.size == text.size &&
           memcmp(value->via.str.ptr, text.ptr, text.size) == 0;
}

bool result_text_is(const msgpack_object *value, const char *text) {
    return result_text_equals(value, (msgpack_object_str){(uint32_t)strlen(text), text});
}

const msgpack_object *result_find(const msgpack_object *map, const char *key) {
    return result_find_text(map, (msgpack_object_str){(uint32_t)strlen(key), key});
}

const msgpack_object *result_find_text(const msgpack_object *map, msgpack_object_str key) {
    msgpack_object_map entries = result_map(map);
    for (uint32_t i = 0; i < entries.size; i++) {
        if (result_text_equals(&entries.ptr[i].key, key)) {
            return &entries.ptr[i].val;
        }
    }
    return NULL;
}

msgpack_object_array result_list(const msgpack_object *value) {
    return value && value->type == MSGPACK_OBJECT_ARRAY ? value->via.array
                                                        : (msgpack_object_array){0};
}

msgpack_object_map result_map(const msgpack_object *value) {
    return value && value->type == MSGPACK_OBJECT_MAP ? value->via.map : (msgpack_object_map){0};
}

msgpack_object_str result_text(const msgpack_object *value) {
    return value && value->type == MSGPACK_OBJECT_STR ? value->via.str
                                                      : (msgpack_object_str){0, ""};
}

uint64_t result_count(const msgpack_object *value) {
    return value && value->type == MSGPACK_OBJECT_POSITIVE_INTEGER ? value->via.u64 : 0;
}

bool result_field_parse(const msgpack_object *entry, ResultField *field) {
    msgpack_object_str dtype = result_text(result_find(entry, "dtype"));
    msgpack_object_array shape = result_list(result_find(entry, "shape"));
    *field = (ResultField){
        .name = result_text(result_find(entry, "name")), .rank = shape.size, .width = 1};
    if (!ecsd_dtype_find(dtype.ptr, dtype.size, &field->dtype) || shape.size > ECSD_MAX_RANK) {
        return false;
    }
    for (uint32_t axis = 0; axis < shape.size; axis++) {
        uint64_t length = result_count(&shape.ptr[axis]);
        if (length == 0 || length > UINT32_MAX / field->width) {
            return false;
        }
        field->shape[axis] = (uint32_t)length;
        field->width *= length;
    }
    return true;
}

bool result_field_find(const msgpack_object *fields, msgpack_object_str name, size_t hint,
                       ResultField *field) {
    msgpack_object_array list = result_list(fields);
    for (size_t i = 0; i < list.size; i++) {
        const msgpack_object *entry = &list.ptr[(hint + i) % list.size];
        if (result_text_equals(result_find(entry, "name"), name)) {
            return result_field_parse(entry, field);
        }
    }
    return false;
}

size_t result_column_rows(const ResultField *field, const msgpack_object *column) {
    size_t row_bytes = field->width * ecsd_dtype_bytes(field->dtype);
    if (column && column->type == MSGPACK_OBJECT_BIN && row_bytes > 0) {
        return column->via.bin.size / row_bytes;
    }
    return result_list(column).size;
}

msgpack_object result_element(EcsdDtype dtype, const void *column, size_t index) {
    union {
        uint64_t bits;
        float single;
        double real;
    } element = {0};
    size_t bytes = ecsd_dtype_bytes(dtype);
    memcpy(&element, (const char *)column + index * bytes, bytes);
    switch (dtype) {
    case ECSD_BOOL:
        return (msgpack_object){MSGPACK_OBJECT_BOOLEAN, {.boolean = element.bits != 0}};
    case ECSD_FLOAT32:
        return (msgpack_object){MSGPACK_OBJECT_FLOAT32, {.f64 = element.single}};
    case ECSD_FLOAT64:
        return (msgpack_object){MSGPACK_OBJECT_FLOAT64, {.f64 = element.real}};
    case ECSD_INT8:
    case ECSD_INT16:
    case ECSD_INT32:
    case ECSD_INT64: {
        uint64_t sign = UINT64_C(1) << (8 * bytes - 1);
        if (element.bits & sign) {
            return (msgpack_object){MSGPACK_OBJECT_NEGATIVE_INTEGER, {.u64 = element.bits | -sign}};
        }
        break;
    }
    default:
        break;
    }
    return (msgpack_object){MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = element.bits}};
}
