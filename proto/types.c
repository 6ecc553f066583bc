#include "ecsd/types.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "columns are sent as they lie in memory");

static const char *const DTYPE_NAMES[ECSD_DTYPE_COUNT] = {
    [ECSD_BOOL] = "bool",       [ECSD_INT8] = "int8",       [ECSD_INT16] = "int16",
    [ECSD_INT32] = "int32",     [ECSD_INT64] = "int64",     [ECSD_UINT8] = "uint8",
    [ECSD_UINT16] = "uint16",   [ECSD_UINT32] = "uint32",   [ECSD_UINT64] = "uint64",
    [ECSD_FLOAT32] = "float32", [ECSD_FLOAT64] = "float64", [ECSD_ENTITY] = "entity",
    [ECSD_STR] = "str",         [ECSD_OBJECT] = "object",
};

static const uint8_t DTYPE_BYTES[ECSD_DTYPE_COUNT] = {
    [ECSD_BOOL] = 1,   [ECSD_INT8] = 1,    [ECSD_INT16] = 2,   [ECSD_INT32] = 4,
    [ECSD_INT64] = 8,  [ECSD_UINT8] = 1,   [ECSD_UINT16] = 2,  [ECSD_UINT32] = 4,
    [ECSD_UINT64] = 8, [ECSD_FLOAT32] = 4, [ECSD_FLOAT64] = 8, [ECSD_ENTITY] = 8,
};

static const char *const CODE_NAMES[ECSD_CODE_COUNT] = {
    [ECSD_OK] = "ok",
    [ECSD_BAD_REQUEST] = "bad_request",
    [ECSD_UNKNOWN_METHOD] = "unknown_method",
    [ECSD_UNAUTHORIZED] = "unauthorized",
    [ECSD_FORBIDDEN] = "forbidden",
    [ECSD_UNKNOWN_WORLD] = "unknown_world",
    [ECSD_UNKNOWN_COMPONENT] = "unknown_component",
    [ECSD_UNKNOWN_FIELD] = "unknown_field",
    [ECSD_NOT_FOUND] = "not_found",
    [ECSD_UNKNOWN_ENTITY] = "unknown_entity",
    [ECSD_PENDING] = "pending",
    [ECSD_MISSING_FIELD] = "missing_field",
    [ECSD_MISSING_COMPONENT] = "missing_component",
    [ECSD_ALREADY_EXISTS] = "already_exists",
    [ECSD_BAD_VALUE] = "bad_value",
    [ECSD_BAD_EXPRESSION] = "bad_expression",
    [ECSD_STALE_EPOCH] = "stale_epoch",
    [ECSD_CYCLE] = "cycle",
    [ECSD_LIMIT] = "limit",
    [ECSD_STORAGE] = "storage",
    [ECSD_CONNECTION] = "connection",
};

// Returns `count` if the name is not in the list.
static int index_of(const char *const *names, int count, const char *name, size_t size) {
    int index = 0;
    while (index < count &&
           (strlen(names[index]) != size || memcmp(names[index], name, size) != 0)) {
        index++;
    }
    return index;
}

const char *ecsd_dtype_name(EcsdDtype dtype) {
    return DTYPE_NAMES[dtype];
}

size_t ecsd_dtype_bytes(EcsdDtype dtype) {
    return DTYPE_BYTES[dtype];
}

bool ecsd_dtype_find(const char *name, size_t size, EcsdDtype *dtype) {
    *dtype = (EcsdDtype)index_of(DTYPE_NAMES, ECSD_DTYPE_COUNT, name, size);
    return *dtype != ECSD_DTYPE_COUNT;
}

const char *ecsd_code_name(EcsdCode code) {
    return CODE_NAMES[code];
}

bool ecsd_code_find(const char *name, size_t size, EcsdCode *code) {
    *code = (EcsdCode)index_of(CODE_NAMES, ECSD_CODE_COUNT, name, size);
    return *code != ECSD_CODE_COUNT;
}
