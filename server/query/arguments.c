#include "server/query/arguments.h"

#include <glib.h>

#include "server/base/limits.h"
#include "server/base/params.h"
#include "server/store/value.h"

static void hold_arguments(void *data, size_t bytes, Hold hold) {
    for (Argument *next = data; next < (Argument *)data + bytes / sizeof *next; next++) {
        cells_hold(&next->name, sizeof next->name, hold);
        block_hold(next->value, hold);
    }
}

const Argument *arguments_find(const Block *arguments, Text name) {
    for (size_t i = 0; i < arguments_count(arguments); i++) {
        if (text_equal(cell_text(arguments_get(arguments, i)->name), name)) {
            return arguments_get(arguments, i);
        }
    }
    return NULL;
}

Cell *arena_new_cell(Arena *arena, Text text) {
    Cell **holder = arena_allocate_holder(arena, sizeof *holder, cells_hold);
    *holder = cell_new(arena->pool, text);
    return *holder;
}

const Field *field_of_type(Arena *arena, Text name, const Type *type) {
    Field *field = ARENA_NEW(arena, Field, 1);
    Cell *cell = arena_new_cell(arena, name);
    *field = (Field){
        .name = cell_text(cell),
        .full_name = cell,
        .dtype = type->dtype,
        .shape = type->shape,
        .bytes = (uint32_t)type_row_bytes(type),
        .holds_cells = type->dtype == ECSD_STR,
    };
    return field;
}

// The set of dtypes that a plain value's elements need.
static unsigned dtypes_in(const Message *value) {
    unsigned dtypes = 0;
    switch (value->type) {
    case MSGPACK_OBJECT_BOOLEAN:
        return DTYPES_BOOL;
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        return value->via.u64 > INT64_MAX ? 1 << ECSD_UINT64 : 1 << ECSD_INT64;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        return 1 << ECSD_INT64;
    case MSGPACK_OBJECT_STR:
        return 1 << ECSD_STR;
    case MSGPACK_OBJECT_ARRAY:
        for (size_t i = 0; i < value->via.array.size; i++) {
            dtypes |= dtypes_in(&value->via.array.ptr[i]);
        }
        return dtypes;
    default:
        return 1 << ECSD_FLOAT64; // whatever is no number is refused when it is decoded as one
    }
}

static bool add_axis(Shape *shape, uint64_t size, Error *err) {
    if (shape->rank == ECSD_MAX_RANK || size == 0 || size > LIMIT_VALUE_BYTES) {
        return FAIL(err, ECSD_BAD_VALUE, "a value has up to %d dimensions, each of size 1 or more",
                    ECSD_MAX_RANK);
    }
    shape->sizes[shape->rank++] = (uint32_t)size;
    return shape_elements(shape) <= LIMIT_VALUE_BYTES ||
           FAIL(err, ECSD_LIMIT, "a value has at most %zu bytes", LIMIT_VALUE_BYTES);
}

static bool infer_shape(const Message *value, bool is_column, Shape *shape, Error *err) {
    for (; value->type == MSGPACK_OBJECT_ARRAY; value = value->via.array.ptr, is_column = false) {
        if (is_column && value->via.array.size == 0) {
            break;
        }
        if (!is_column && !add_axis(shape, value->via.array.size, err)) {
            return false;
        }
    }
    return true;
}

typedef struct TypedValue {
    Text dtype;
    List shape;
    const Message *value;
} TypedValue;

static const Params TYPED_PARAMS = PARAMS(PARAM(TypedValue, dtype, PARAM_TEXT, REQUIRED, ""),
                                          PARAM(TypedValue, shape, PARAM_LIST, OPTIONAL, ""),
                                          PARAM(TypedValue, value, PARAM_ANY, REQUIRED, ""));

static bool read_type(const Message **value, bool is_column, Type *type, Error *err) {
    TypedValue typed = {0};
    if (!params_decode_message(&TYPED_PARAMS, *value, "a typed value", &typed, err)) {
        return false;
    }
    if (!ecsd_dtype_find(typed.dtype.data, typed.dtype.size, &type->dtype) ||
        type->dtype == ECSD_OBJECT) {
        return FAIL(err, ECSD_BAD_VALUE, "'%.*s' is no dtype that expressions can use",
                    TEXT_ARGS(typed.dtype));
    }
    *value = typed.value;
    for (size_t i = 0; i < typed.shape.count; i++) {
        uint64_t size = 0;
        message_unsigned(&typed.shape.items[i], &size);
        if (!add_axis(&type->shape, size, err)) {
            return false;
        }
    }
    return typed.shape.items != NULL || infer_shape(*value, is_column, &type->shape, err);
}

static bool infer_type(const Message *value, bool is_column, Type *type, Error *err) {
    if (value->type == MSGPACK_OBJECT_BIN) {
        return FAIL(err, ECSD_BAD_VALUE, "a bin needs its type: send {dtype, shape?, value}");
    }
    unsigned dtypes = dtypes_in(value);
    type->dtype = dtypes != 0 ? (EcsdDtype)g_bit_nth_msf(dtypes, -1) : ECSD_INT64;
    // A column is an array, as numpy would make of the list.
    type->weak = !is_column && (type->dtype == ECSD_INT64 || type->dtype == ECSD_FLOAT64);
    return infer_shape(value, is_column, &type->shape, err);
}

static bool decode_name(const Message *key, Text *name, Error *err) {
    if (!message_text(key, name) || !text_is_utf8(*name)) {
        return FAIL(err, ECSD_BAD_REQUEST, "a value's name must be UTF-8 text, got %s",
                    message_summary(key).text);
    }
    return name_check("a value's name", *name, err);
}

// Leaves *value at the part that has the elements.
static bool describe(Text name, const Message **value, bool is_column, Type *type, Error *err) {
    *type = (Type){0};
    bool ok = (*value)->type == MSGPACK_OBJECT_MAP ? read_type(value, is_column, type, err)
                                                   : infer_type(*value, is_column, type, err);
    if (ok && type->dtype == ECSD_STR && type->shape.rank > 0) {
        ok = FAIL(err, ECSD_BAD_VALUE, "expected one text, or a list of numbers");
    }
    if (ok && type_row_bytes(type) > LIMIT_VALUE_BYTES) {
        ok = FAIL(err, ECSD_LIMIT, "a value has at most %zu bytes", LIMIT_VALUE_BYTES);
    }
    if (!ok) {
        error_prepend(err, "%.*s: ", TEXT_ARGS(name));
    }
    return ok;
}

bool input_describe(Arena *arena, const msgpack_object_kv *entry, const Field **field,
                    const Message **column, Error *err) {
    Text name;
    Type type;
    *column = &entry->val;
    if (!decode_name(&entry->key, &name, err) || !describe(name, column, true, &type, err)) {
        return false;
    }
    *field = field_of_type(arena, name, &type);
    return true;
}

// The arena holds what the argument points to.
static bool decode_argument(Arena *arena, Text name, const Message *value, Argument *argument,
                            Error *err) {
    const void *data = NULL;
    if (!describe(name, &value, false, &argument->type, err)) {
        return false;
    }
    const Field *field = field_of_type(arena, name, &argument->type);
    if (!pool_admit(arena->pool, DEMAND_SCRATCH, 2 * (size_t)field->bytes, err) ||
        !value_decode(arena, field, value, &data, err)) {
        return false;
    }
    Block *block = block_new(arena->pool, field->bytes, field_contents(field));
    field_copy(field, block_writable(&block), data, 1);
    argument->name = field->full_name;
    argument->value = arena_take(arena, block);
    return true;
}

bool arguments_change(Arena *arena, Block **arguments, Map changes, Error *err) {
    if (changes.count == 0) {
        return true;
    }
    size_t count = arguments_count(*arguments);
    Argument *list = ARENA_NEW(arena, Argument, MIN(count + changes.count, LIMIT_ARGUMENTS));
    for (size_t i = 0; i < count; i++) {
        list[i] = *arguments_get(*arguments, i);
    }
    for (const msgpack_object_kv *entry = changes.entries; entry < changes.entries + changes.count;
         entry++) {
        Text name;
        if (!decode_name(&entry->key, &name, err)) {
            return false;
        }
        size_t place = 0;
        while (place < count && !text_equal(cell_text(list[place].name), name)) {
            place++;
        }
        if (entry->val.type == MSGPACK_OBJECT_NIL) {
            count -= place < count;
            memmove(&list[place], &list[place + 1], (count - place) * sizeof *list);
        } else if (place == LIMIT_ARGUMENTS) {
            return FAIL(err, ECSD_LIMIT, "there may be %d parameters or globals", LIMIT_ARGUMENTS);
        } else if (decode_argument(arena, name, &entry->val, &list[place], err)) {
            count += place == count;
        } else {
            return false;
        }
    }
    Block *block = block_new(arena->pool, count * sizeof *list, hold_arguments);
    hold_arguments(memcpy(block_writable(&block), list, block->bytes), block->bytes, RETAIN);
    *arguments = arena_take(arena, block);
    return true;
}

void arguments_pack(msgpack_packer *packer, const Block *arguments) {
    msgpack_pack_map(packer, arguments_count(arguments));
    for (size_t i = 0; i < arguments_count(arguments); i++) {
        const Argument *argument = arguments_get(arguments, i);
        const Type *type = &argument->type;
        pack_text(packer, cell_text(argument->name));
        if (!type->weak && dtype_in(type->dtype, DTYPES_NUMBER)) {
            msgpack_pack_map(packer, 2);
            pack_text_entry(packer, "dtype", text_from(ecsd_dtype_name(type->dtype)));
            pack_string(packer, "value");
        }
        value_pack(packer, type->dtype, &type->shape, block_data(argument->value));
    }
}
