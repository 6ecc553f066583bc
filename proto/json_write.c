// The text is written directly: cJSON's printer rounds numbers and stops at a NUL, and its tree
// would cost 80 bytes for each element of a column.
#include "proto/json.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

// Up to here a double holds every integer.
#define EXACT_LIMIT (UINT64_C(1) << 53)

// Which integers are written as strings.
typedef enum Quoting {
    QUOTE_NONE,
    QUOTE_INEXACT,
    QUOTE_ALL,
} Quoting;

void json_append(JsonText *out, const char *bytes, size_t size) {
    out->out_of_memory |= size > 0 && msgpack_sbuffer_write(&out->buffer, bytes, size) != 0;
}

static void put(JsonText *out, const char *string) {
    json_append(out, string, strlen(string));
}

static void put_comma(JsonText *out, size_t index) {
    if (index > 0) {
        json_append(out, ", ", 1 + out->spaced);
    }
}

// Returns how many bytes the character at `text` has if it must be escaped, and otherwise 0.
static size_t find_escape(const unsigned char *text, size_t size, unsigned *code) {
    *code = text[0];
    if (*code < 0x80) {
        return *code < ' ' || *code == '"' || *code == '\\' || *code == 0x7f;
    }
    if (*code == 0xc2 && size >= 2) {
        *code = text[1];
        return *code < 0xa0 ? 2 : 0;
    }
    if (*code == 0xe2 && size >= 3) {
        *code = 0x2000U | (text[1] & 0x3fU) << 6 | (text[2] & 0x3fU);
        return json_reorders_text(*code) ? 3 : 0;
    }
    return 0;
}

static void write_text(JsonText *out, const char *text, size_t size) {
    put(out, "\"");
    size_t written = 0;
    for (size_t i = 0; i < size; i++) {
        unsigned code;
        size_t escaped_bytes = find_escape((const unsigned char *)text + i, size - i, &code);
        if (escaped_bytes == 0) {
            continue;
        }
        json_append(out, text + written, i - written);
        i += escaped_bytes - 1;
        written = i + 1;
        static const char SPECIAL[] = "\"\\\n\r\t";
        const char *special = code > 0 && code < 0x80 ? strchr(SPECIAL, (int)code) : NULL;
        char escape[16];
        if (special) {
            snprintf(escape, sizeof escape, "\\%c", "\"\\nrt"[special - SPECIAL]);
        } else {
            snprintf(escape, sizeof escape, "\\u%04x", code);
        }
        put(out, escape);
    }
    json_append(out, text + written, size - written);
    put(out, "\"");
}

// Writes digits / 10^decimals.
static void write_decimal(JsonText *out, bool negative, uint64_t digits, int decimals) {
    char text[32];
    char *start = text + sizeof text;
    for (int place = 0; digits > 0 || place <= decimals; place++, digits /= 10) {
        if (place == decimals && decimals > 0) {
            *--start = '.';
        }
        *--start = (char)('0' + digits % 10);
    }
    if (negative) {
        *--start = '-';
    }
    json_append(out, start, (size_t)(text + sizeof text - start));
}

static void write_integer(JsonText *out, const msgpack_object *value, Quoting quoting) {
    bool negative = value->type == MSGPACK_OBJECT_NEGATIVE_INTEGER;
    uint64_t magnitude = negative ? -value->via.u64 : value->via.u64;
    bool quoted = quoting == QUOTE_ALL || (quoting == QUOTE_INEXACT && magnitude >= EXACT_LIMIT);
    json_append(out, "\"", quoted);
    write_decimal(out, negative, magnitude, 0);
    json_append(out, "\"", quoted);
}

static bool reads_back(double read, double value, bool single) {
    return single ? (float)read == (float)value : read == value;
}

static void write_float(JsonText *out, double value, bool single) {
    if (!isfinite(value)) {
        put(out, isnan(value) ? "\"NaN\"" : value > 0 ? "\"Infinity\"" : "\"-Infinity\"");
        return;
    }
    // Dividing one exact double by another rounds as a parser does, so everyday numbers need no
    // printf and no parser to check it.
    double magnitude = fabs(value);
    double scale = 10;
    for (int decimals = 1; decimals <= 18 && magnitude * scale < (double)EXACT_LIMIT; decimals++) {
        double digits = rint(magnitude * scale);
        if (reads_back(digits / scale, magnitude, single)) {
            write_decimal(out, signbit(value), (uint64_t)digits, decimals);
            return;
        }
        scale *= 10;
    }
    char text[40];
    int precision = single ? 6 : 15;
    do {
        snprintf(text, sizeof text, "%.*g", precision++, value);
    } while (precision <= 17 && !reads_back(strtod(text, NULL), value, single));
    // The locale's decimal point, if there is one, lies between the two runs.
    size_t whole = strspn(text, "-0123456789");
    const char *rest = text + whole + strcspn(text + whole, "e0123456789");
    json_append(out, text, whole);
    put(out, *rest == 'e' ? "" : ".");
    put(out, *rest ? rest : "0");
}

static void write_plain(JsonText *out, const msgpack_object *value, Quoting quoting);

// Writes `shape` elements of a binary column as nested lists, from *index on.
static void write_elements(JsonText *out, EcsdDtype dtype, const char *column, size_t *index,
                           const uint32_t *shape, uint32_t rank, Quoting quoting) {
    if (rank == 0) {
        msgpack_object element = result_element(dtype, column, (*index)++);
        write_plain(out, &element, quoting);
        return;
    }
    put(out, "[");
    for (uint32_t i = 0; i < shape[0]; i++) {
        put_comma(out, i);
        write_elements(out, dtype, column, index, shape + 1, rank - 1, quoting);
    }
    put(out, "]");
}

static void write_flat(JsonText *out, EcsdDtype dtype, const char *bytes, uint32_t size) {
    uint32_t count = size / (uint32_t)ecsd_dtype_bytes(dtype);
    write_elements(out, dtype, bytes, &(size_t){0}, &count, 1, QUOTE_NONE);
}

static void write_key(JsonText *out, const msgpack_object *key, size_t index) {
    put_comma(out, index);
    if (key->type == MSGPACK_OBJECT_STR) {
        write_text(out, key->via.str.ptr, key->via.str.size);
    } else if (key->type == MSGPACK_OBJECT_MAP || key->type == MSGPACK_OBJECT_ARRAY) {
        // Quoting keys within keys would double the text at each level.
        put(out, key->type == MSGPACK_OBJECT_MAP ? "\"{...}\"" : "\"[...]\"");
    } else {
        JsonText json = {0};
        write_plain(&json, key, QUOTE_NONE);
        out->out_of_memory |= json.out_of_memory;
        write_text(out, json.buffer.data, json.buffer.size);
        free(json.buffer.data);
    }
    json_append(out, ": ", 1 + out->spaced);
}

static void write_plain(JsonText *out, const msgpack_object *value, Quoting quoting) {
    switch (value->type) {
    case MSGPACK_OBJECT_NIL:
        put(out, "null");
        break;
    case MSGPACK_OBJECT_BOOLEAN:
        put(out, value->via.boolean ? "true" : "false");
        break;
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        write_integer(out, value, quoting);
        break;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        write_float(out, value->via.f64, value->type == MSGPACK_OBJECT_FLOAT32);
        break;
    case MSGPACK_OBJECT_STR:
        write_text(out, value->via.str.ptr, value->via.str.size);
        break;
    case MSGPACK_OBJECT_BIN:
        write_flat(out, ECSD_UINT8, value->via.bin.ptr, value->via.bin.size);
        break;
    case MSGPACK_OBJECT_EXT:
        put(out, "{\"ext\":");
        write_decimal(out, value->via.ext.type < 0, (uint64_t)abs(value->via.ext.type), 0);
        put(out, ",\"data\":");
        write_flat(out, ECSD_UINT8, value->via.ext.ptr, value->via.ext.size);
        put(out, "}");
        break;
    case MSGPACK_OBJECT_ARRAY:
        put(out, "[");
        for (uint32_t i = 0; i < value->via.array.size; i++) {
            put_comma(out, i);
            write_plain(out, &value->via.array.ptr[i], quoting);
        }
        put(out, "]");
        break;
    case MSGPACK_OBJECT_MAP:
        put(out, "{");
        for (uint32_t i = 0; i < value->via.map.size; i++) {
            write_key(out, &value->via.map.ptr[i].key, i);
            write_plain(out, &value->via.map.ptr[i].val, quoting);
        }
        put(out, "}");
        break;
    }
}

void json_write_value(JsonText *out, const msgpack_object *value) {
    write_plain(out, value, QUOTE_NONE);
}

static void write_cell(JsonText *out, const ResultField *field, const msgpack_object *column,
                       size_t row, Quoting quoting) {
    if (column->type == MSGPACK_OBJECT_BIN) {
        write_elements(out, field->dtype, column->via.bin.ptr, &(size_t){row * field->width},
                       field->shape, field->rank, quoting);
    } else {
        write_plain(out, &column->via.array.ptr[row], quoting);
    }
}

void json_write_cell(JsonText *out, const ResultField *field, const msgpack_object *column,
                     size_t row) {
    write_cell(out, field, column, row, QUOTE_NONE);
}

static Quoting quoting_of(const ResultField *field) {
    return field->dtype == ECSD_INT64 || field->dtype == ECSD_UINT64 ? QUOTE_ALL : QUOTE_NONE;
}

// Writes a `data` or `columns` map, whose keys name fields.
static void write_by_field(JsonText *out, msgpack_object_map map, const msgpack_object *fields) {
    put(out, "{");
    for (uint32_t i = 0; i < map.size; i++) {
        const msgpack_object *value = &map.ptr[i].val;
        write_key(out, &map.ptr[i].key, i);
        ResultField field;
        if (!result_field_find(fields, result_text(&map.ptr[i].key), i, &field)) {
            write_plain(out, value, QUOTE_INEXACT);
        } else if (value->type != MSGPACK_OBJECT_BIN || field.dtype == ECSD_OBJECT) {
            write_plain(out, value, quoting_of(&field));
        } else {
            put(out, "[");
            for (size_t row = 0, rows = result_column_rows(&field, value); row < rows; row++) {
                put_comma(out, row);
                write_cell(out, &field, value, row, quoting_of(&field));
            }
            put(out, "]");
        }
    }
    put(out, "}");
}

static void write_result_map(JsonText *out, const msgpack_object *map,
                             const msgpack_object *fields) {
    const msgpack_object *own_fields = result_find(map, "fields");
    fields = own_fields ? own_fields : fields;
    ResultField described;
    put(out, "{");
    for (uint32_t i = 0; i < map->via.map.size; i++) {
        const msgpack_object *key = &map->via.map.ptr[i].key;
        const msgpack_object *value = &map->via.map.ptr[i].val;
        write_key(out, key, i);
        if (value->type == MSGPACK_OBJECT_MAP &&
            (result_text_is(key, "data") || result_text_is(key, "columns"))) {
            write_by_field(out, value->via.map, fields);
        } else if (result_text_is(key, "default") && result_field_parse(map, &described)) {
            write_plain(out, value, quoting_of(&described));
        } else if (result_text_is(key, "meta")) {
            write_plain(out, value, QUOTE_NONE);
        } else {
            json_write_result(out, value, fields);
        }
    }
    put(out, "}");
}

void json_write_result(JsonText *out, const msgpack_object *result, const msgpack_object *fields) {
    if (result->type == MSGPACK_OBJECT_MAP) {
        write_result_map(out, result, fields);
    } else if (result->type == MSGPACK_OBJECT_ARRAY) {
        put(out, "[");
        for (uint32_t i = 0; i < result->via.array.size; i++) {
            put_comma(out, i);
            json_write_result(out, &result->via.array.ptr[i], fields);
        }
        put(out, "]");
    } else if (result->type == MSGPACK_OBJECT_BIN &&
               result->via.bin.size % sizeof(EcsdEntity) == 0) {
        write_flat(out, ECSD_ENTITY, result->via.bin.ptr, result->via.bin.size);
    } else {
        write_plain(out, result, QUOTE_INEXACT);
    }
}
