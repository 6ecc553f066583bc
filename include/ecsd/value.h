// A value in a result or a notification. It belongs to the client, and lasts until the next call on
// that client or, in a callback, until the callback returns.
//
// Every accessor takes NULL, or a value of another kind, and gives zero or NULL for it, so look-ups
// chain: ecsd_int(ecsd_get(ecsd_get(result, "data"), "hp")).
#ifndef ECSD_VALUE_H
#define ECSD_VALUE_H

#include "ecsd/types.h"

#ifdef __cplusplus
extern "C" {
#endif

// A program that includes <msgpack.h> may also read it as msgpack-c's own type.
typedef struct msgpack_object EcsdValue;

typedef enum EcsdKind {
    ECSD_KIND_NIL,
    ECSD_KIND_BOOL,
    ECSD_KIND_INTEGER,
    ECSD_KIND_FLOAT,
    ECSD_KIND_TEXT,
    ECSD_KIND_BYTES,
    ECSD_KIND_LIST,
    ECSD_KIND_MAP,
    ECSD_KIND_EXTENSION,
} EcsdKind;

EcsdKind ecsd_kind(const EcsdValue *value);

bool ecsd_bool(const EcsdValue *value);

// Zero also for an integer that the type cannot hold.
int64_t ecsd_int(const EcsdValue *value);
uint64_t ecsd_uint(const EcsdValue *value);

// A float or an integer.
double ecsd_float(const EcsdValue *value);

// The ecsd_size bytes of a text or a bin. They are neither terminated nor aligned.
const char *ecsd_bytes(const EcsdValue *value);

bool ecsd_text_is(const EcsdValue *value, const char *text);

// Items in a list, entries in a map, or bytes in a text or a bin.
size_t ecsd_size(const EcsdValue *value);

// An item of a list, or the value or key of a map's entry.
const EcsdValue *ecsd_at(const EcsdValue *container, size_t index);
const EcsdValue *ecsd_key_at(const EcsdValue *map, size_t index);

const EcsdValue *ecsd_get(const EcsdValue *map, const char *key);

// A result as terminated JSON, with ids and columns as lists, or NULL if memory ran out. The caller
// frees it.
char *ecsd_to_json(const EcsdValue *result);

#ifdef __cplusplus
}
#endif

#endif
