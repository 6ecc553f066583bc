// Reading a method's result once it is unpacked: keys of maps, and the `fields` list that says how
// to read a query's columns. Nothing here trusts the result to have the shape that it should.
#ifndef ECSD_PROTO_RESULT_H
#define ECSD_PROTO_RESULT_H

#include <msgpack.h>

#include "ecsd/types.h"

// One entry of `fields`.
typedef struct ResultField {
    msgpack_object_str name; // borrowed from the result
    EcsdDtype dtype;
    uint32_t rank;
    uint32_t shape[ECSD_MAX_RANK];
    size_t width; // elements for each entity
} ResultField;

// These take NULL, or a value of another type, as an empty one, so that they chain.
bool result_text_is(const msgpack_object *value, const char *text);
bool result_text_equals(const msgpack_object *value, msgpack_object_str text);
const msgpack_object *result_find(const msgpack_object *map, const char *key);
const msgpack_object *result_find_text(const msgpack_object *map, msgpack_object_str key);
msgpack_object_array result_list(const msgpack_object *value);
msgpack_object_map result_map(const msgpack_object *value);
msgpack_object_str result_text(const msgpack_object *value);
uint64_t result_count(const msgpack_object *value);

// False if `entry` is not a sound {name, dtype, shape}.
bool result_field_parse(const msgpack_object *entry, ResultField *field);

// Finds a field by name in a `fields` list. `hint` is where it is likely to be.
bool result_field_find(const msgpack_object *fields, msgpack_object_str name, size_t hint,
                       ResultField *field);

// How many entities a column holds values for; 0 if it is not a column of this field.
size_t result_column_rows(const ResultField *field, const msgpack_object *column);

// Element `index` of a binary column, which need not be aligned, as a plain value.
msgpack_object result_element(EcsdDtype dtype, const void *column, size_t index);

#endif
