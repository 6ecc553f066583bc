#include "server/store/value.h"

#include <glib.h>
#include <math.h>

#include "server/base/check.h"
#include "server/base/limits.h"
#include "server/store/entity_index.h"

// JSON has no exact 64-bit integers, so they may come as decimal text.
static Message parse_decimal(const Message *value) {
    char digits[24] = "";
    if (value->type != MSGPACK_OBJECT_STR || value->via.str.size >= sizeof digits ||
        memchr(value->via.str.ptr, '\0', value->via.str.size) != NULL) {
        return *value;
    }
    memcpy(digits, value->via.str.ptr, value->via.str.size);
    guint64 positive = 0;
    gint64 negative = 0;
    if (g_ascii_string_to_unsigned(digits, 10, 0, G_MAXUINT64, &positive, NULL)) {
        return (Message){MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = positive}};
    }
    if (g_ascii_string_to_signed(digits, 10, G_MININT64, -1, &negative, NULL)) {
        return (Message){MSGPACK_OBJECT_NEGATIVE_INTEGER, {.i64 = negative}};
    }
    return *value;
}

static bool decode_integer(EcsdDtype dtype, const Message *given, char *to) {
    size_t bytes = ecsd_dtype_bytes(dtype);
    unsigned unused_bits = 64 - 8 * (unsigned)bytes;
    Message value = dtype == ECSD_INT64 || dtype == ECSD_UINT64 ? parse_decimal(given) : *given;
    uint64_t bits = 0;
    if (dtype <= ECSD_INT64) {
        int64_t number = 0;
        int64_t highest = INT64_MAX >> unused_bits;
        if (!message_signed(&value, &number) || number > highest || number < -highest - 1) {
            return false;
        }
        bits = (uint64_t)number;
    } else if (!message_unsigned(&value, &bits) ||
               bits > (dtype == ECSD_ENTITY ? HIGHEST_ENTITY : UINT64_MAX >> unused_bits)) {
        return false;
    }
    copy_value_bytes(to, (const char *)&bits, bytes);
    return true;
}

bool value_decode_number(const Message *value, double *number) {
    if (message_number(value, number)) {
        return true;
    }
    Text text = {0};
    message_text(value, &text);
    *number = text_equal(text, TEXT("NaN"))         ? NAN
              : text_equal(text, TEXT("Infinity"))  ? INFINITY
              : text_equal(text, TEXT("-Infinity")) ? -INFINITY
                                                    : 0;
    return !isfinite(*number);
}

static bool decode_float(EcsdDtype dtype, const Message *value, char *to) {
    double number = 0;
    if (!value_decode_number(value, &number)) {
        return false;
    }
    if (dtype == ECSD_FLOAT64) {
        memcpy(to, &number, sizeof number);
        return true;
    }
    float narrow = (float)number;
    memcpy(to, &narrow, sizeof narrow);
    return !isinf(narrow) || isinf(number);
}

static bool decode_element(EcsdDtype dtype, const Message *value, char *to, Error *err) {
    bool fits = false;
    if (dtype == ECSD_FLOAT32 || dtype == ECSD_FLOAT64) {
        fits = decode_float(dtype, value, to);
    } else if (dtype == ECSD_BOOL) {
        fits = value->type == MSGPACK_OBJECT_BOOLEAN;
        *to = (char)(fits && value->via.boolean);
    } else {
        fits = decode_integer(dtype, value, to);
    }
    return fits || FAIL(err, ECSD_BAD_VALUE, "%s does not fit %s", message_summary(value).text,
                        ecsd_dtype_name(dtype));
}

// Fills the part of a value from `axis` inwards. The message's `rank` axes line up with the shape's
// last ones, and a missing axis or a list of one is repeated, as in numpy.
static bool decode_axes(const Field *field, const Message *value, uint32_t rank, uint32_t axis,
                        char *to, size_t bytes, Error *err) {
    if (axis == field->shape.rank) {
        return decode_element(field->dtype, value, to, err);
    }
    uint32_t size = field->shape.sizes[axis];
    CHECK(size > 0);
    List list = {value, 1};
    if (axis + rank >= field->shape.rank &&
        (!message_list(value, &list) || (list.count != size && list.count != 1))) {
        return FAIL(err, ECSD_BAD_VALUE, "expected a list of %u, got %s", size,
                    message_summary(value).text);
    }
    bytes /= size;
    for (uint32_t i = 0; i < size; i++) {
        if (i >= list.count) {
            copy_value_bytes(to + i * bytes, to, bytes);
        } else if (!decode_axes(field, &list.items[i], rank, axis + 1, to + i * bytes, bytes,
                                err)) {
            return false;
        }
    }
    return true;
}

bool value_check_bytes(const Field *field, Text bin, size_t count, Error *err) {
    if (bin.size != count * field->bytes) {
        return FAIL(err, ECSD_BAD_VALUE, "expected %zu bytes (%zu x %u), got %zu",
                    count * field->bytes, count, field->bytes, bin.size);
    }
    uint64_t bits = 0;
    if (field->dtype == ECSD_BOOL) {
        for (size_t i = 0; i < bin.size / sizeof bits; i++) {
            bits |= entity_at(bin.data, i); // eight at a time
        }
        for (size_t i = bin.size - bin.size % sizeof bits; i < bin.size; i++) {
            bits |= (uint8_t)bin.data[i];
        }
        return (bits & ~0x0101010101010101ULL) == 0 ||
               FAIL(err, ECSD_BAD_VALUE, "the bin has a byte that is not 0 or 1");
    }
    for (size_t i = 0; field->dtype == ECSD_ENTITY && i < bin.size / sizeof bits; i++) {
        bits |= entity_at(bin.data, i);
    }
    return bits <= HIGHEST_ENTITY ||
           FAIL(err, ECSD_BAD_VALUE, "the bin has a number that is no id");
}

static bool check_object(const Message *value, int depth, Error *err) {
    List list = {0};
    Map map = {0};
    if (!message_list(value, &list) && !message_map(value, &map)) {
        return value->type != MSGPACK_OBJECT_STR ||
               text_is_utf8((Text){value->via.str.ptr, value->via.str.size}) ||
               FAIL(err, ECSD_BAD_VALUE, "it holds text that is not UTF-8");
    }
    bool sound = depth < LIMIT_OBJECT_DEPTH ||
                 FAIL(err, ECSD_LIMIT, "it is nested more than %d deep", LIMIT_OBJECT_DEPTH);
    for (size_t i = 0; sound && i < list.count; i++) {
        sound = check_object(&list.items[i], depth + 1, err);
    }
    for (size_t i = 0; sound && i < map.count; i++) {
        sound = check_object(&map.entries[i].key, depth + 1, err) &&
                check_object(&map.entries[i].val, depth + 1, err);
    }
    return sound;
}

static bool make_cell(Pool *pool, Text bytes, size_t most_bytes, Cell **cell, Error *err) {
    if (bytes.size > most_bytes) {
        return FAIL(err, ECSD_LIMIT, "it has %zu bytes, and the limit is %zu", bytes.size,
                    most_bytes);
    }
    if (!pool_admit(pool, DEMAND_GROWTH, cell_footprint(bytes.size), err)) {
        return false;
    }
    *cell = cell_new(pool, bytes);
    return true;
}

static int append_packed(void *string, const char *data, size_t bytes) {
    g_string_append_len(string, data, (gssize)bytes);
    return 0;
}

bool value_decode_object(Pool *pool, const Message *value, size_t most_bytes, Cell **cell,
                         Error *err) {
    if (!check_object(value, 0, err)) {
        return false;
    }
    GString *encoded = g_string_new(NULL);
    msgpack_pack_object(&(msgpack_packer){encoded, append_packed}, *value);
    bool made = make_cell(pool, (Text){encoded->str, encoded->len}, most_bytes, cell, err);
    g_string_free(encoded, TRUE);
    return made;
}

static bool decode_one(Pool *pool, const Field *field, const Message *value, void *to, Error *err) {
    Text text = {0};
    if (field->dtype == ECSD_OBJECT) {
        return value_decode_object(pool, value, LIMIT_VALUE_BYTES, to, err);
    }
    if (field->dtype == ECSD_STR) {
        if (!message_text(value, &text) || !text_is_utf8(text)) {
            return FAIL(err, ECSD_BAD_VALUE, "expected UTF-8 text, got %s",
                        message_summary(value).text);
        }
        return make_cell(pool, text, LIMIT_VALUE_BYTES, to, err);
    }
    if (value->type == MSGPACK_OBJECT_BIN && message_text(value, &text)) {
        if (!value_check_bytes(field, text, 1, err)) {
            return false;
        }
        memcpy(to, text.data, text.size);
        return true;
    }
    uint32_t rank = 0;
    for (const Message *inner = value; inner != NULL && inner->type == MSGPACK_OBJECT_ARRAY;
         rank++) {
        inner = inner->via.array.size > 0 ? inner->via.array.ptr : NULL;
    }
    return decode_axes(field, value, rank, 0, to, field->bytes, err);
}

static bool decode_list(Arena *arena, const Field *field, List list, const void **data,
                        size_t *failed, Error *err) {
    size_t bytes = list.count * field->bytes;
    if (!pool_admit(arena->pool, DEMAND_SCRATCH, bytes, err)) {
        return false;
    }
    char *to = field->holds_cells ? arena_allocate_holder(arena, bytes, cells_hold)
                                  : arena_allocate(arena, bytes);
    *data = to;
    for (size_t i = 0; i < list.count; i++) {
        if (!decode_one(arena->pool, field, &list.items[i], to + i * field->bytes, err)) {
            *failed = i;
            return false;
        }
    }
    return true;
}

static bool blame_field(const Field *field, Error *err) {
    error_prepend(err, "%.*s (%s): ", FIELD_ARGS(field),
                  type_name(field->dtype, &field->shape).text);
    return false;
}

bool value_decode(Arena *arena, const Field *field, const Message *value, const void **data,
                  Error *err) {
    size_t failed = 0;
    return decode_list(arena, field, (List){value, 1}, data, &failed, err) ||
           blame_field(field, err);
}

bool value_decode_column(Arena *arena, const Field *field, const Message *column, size_t count,
                         const void **data, Error *err) {
    Text bin;
    List list;
    size_t failed = count;
    if (!field->holds_cells && message_text(column, &bin)) {
        *data = bin.data;
        return value_check_bytes(field, bin, count, err) || blame_field(field, err);
    }
    if (!message_list(column, &list) || list.count != count) {
        error_set(err, ECSD_BAD_VALUE, "expected a column of %zu values, got %s", count,
                  message_summary(column).text);
        return blame_field(field, err);
    }
    if (decode_list(arena, field, list, data, &failed, err)) {
        return true;
    }
    if (failed < count) {
        error_prepend(err, "at index %zu, ", failed);
    }
    return blame_field(field, err);
}
