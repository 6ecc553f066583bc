// JSON to MessagePack and back, with nothing lost, whatever the process's locale.
//
// Reading: a number with no fraction or exponent is an integer, exact over all of int64 and uint64.
// Writing: a float takes only the digits it needs to read back the same, and always has a fraction
// or an exponent; NaN and the infinities are "NaN", "Infinity" and "-Infinity". Control characters
// are escaped, C1, DEL and changes of direction too, so the text is safe on a terminal.
#ifndef ECSD_PROTO_JSON_H
#define ECSD_PROTO_JSON_H

#include <msgpack.h>

#include "proto/result.h"

typedef struct JsonError {
    const char *reason;  // static
    size_t line, column; // from 1; the column counts characters
} JsonError;

// Packs the one JSON value in `text`, which need not be terminated and may start with a BOM. After
// a failure the packer may hold part of a value.
bool json_read(const char *text, size_t size, msgpack_packer *packer, JsonError *err);

// The line and column of a place in a text, with no reason.
JsonError json_locate(const char *text, const char *place);

// Text that grows. Start from zero, and free `buffer.data`. It is not terminated.
typedef struct JsonText {
    msgpack_sbuffer buffer;
    bool spaced;        // a space after each comma and colon, for people
    bool out_of_memory; // the text is incomplete
} JsonText;

void json_append(JsonText *out, const char *bytes, size_t size);

// Whether a character changes the direction in which the text after it is shown.
static inline bool json_reorders_text(uint32_t code) {
    return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

// Writes a value that has no meaning in the protocol, such as a user's object. Of what JSON lacks,
// a bin is a list of bytes, an ext is {"ext": type, "data": bytes}, and a number used as a key is
// quoted.
void json_write_value(JsonText *out, const msgpack_object *value);

// Writes a method's result, or a notification's contents. Ids and columns become lists, and the
// values of 64-bit integer fields decimal strings. Types come from the result's own `fields`, or
// else from `fields`, which may be NULL. An integer of unknown type is a string if a double would
// round it.
void json_write_result(JsonText *out, const msgpack_object *result, const msgpack_object *fields);

// Writes one entity's value, exact and unquoted. `row` is below result_column_rows.
void json_write_cell(JsonText *out, const ResultField *field, const msgpack_object *column,
                     size_t row);

#endif
