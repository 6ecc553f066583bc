// The vocabulary that ecsd's server and clients share: ids, element types and error codes.
#ifndef ECSD_TYPES_H
#define ECSD_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ECSD_VERSION "0.1.0"
#define ECSD_PROTOCOL 1
#define ECSD_DEFAULT_ADDRESS "127.0.0.1:7327"

// The most dimensions that a field's shape may have.
#define ECSD_MAX_RANK 4

// slot + generation * 2^32, below 2^49. Zero is no entity.
typedef uint64_t EcsdEntity;

typedef enum EcsdDtype {
    ECSD_BOOL,
    ECSD_INT8,
    ECSD_INT16,
    ECSD_INT32,
    ECSD_INT64,
    ECSD_UINT8,
    ECSD_UINT16,
    ECSD_UINT32,
    ECSD_UINT64,
    ECSD_FLOAT32,
    ECSD_FLOAT64,
    ECSD_ENTITY,
    ECSD_STR,
    ECSD_OBJECT,
    ECSD_DTYPE_COUNT,
} EcsdDtype;

// The name on the wire, such as "float32".
const char *ecsd_dtype_name(EcsdDtype dtype);

// Bytes in one element of a binary column; 0 for str and object, which travel as lists.
size_t ecsd_dtype_bytes(EcsdDtype dtype);

// Finds a dtype by a name of `size` bytes, which need not be terminated.
bool ecsd_dtype_find(const char *name, size_t size, EcsdDtype *dtype);

typedef enum EcsdCode {
    ECSD_OK,
    ECSD_BAD_REQUEST,
    ECSD_UNKNOWN_METHOD,
    ECSD_UNAUTHORIZED,
    ECSD_FORBIDDEN,
    ECSD_UNKNOWN_WORLD,
    ECSD_UNKNOWN_COMPONENT,
    ECSD_UNKNOWN_FIELD,
    ECSD_NOT_FOUND,
    ECSD_UNKNOWN_ENTITY,
    ECSD_PENDING,
    ECSD_MISSING_FIELD,
    ECSD_MISSING_COMPONENT,
    ECSD_ALREADY_EXISTS,
    ECSD_BAD_VALUE,
    ECSD_BAD_EXPRESSION,
    ECSD_STALE_EPOCH,
    ECSD_CYCLE,
    ECSD_LIMIT,
    ECSD_STORAGE,
    // Raised by a client, never sent: the connection failed, timed out or carried nonsense.
    ECSD_CONNECTION,
    ECSD_CODE_COUNT,
} EcsdCode;

// The name on the wire, such as "unknown_entity".
const char *ecsd_code_name(EcsdCode code);

// Finds a code by a name of `size` bytes, which need not be terminated.
bool ecsd_code_find(const char *name, size_t size, EcsdCode *code);

#ifdef __cplusplus
}
#endif

#endif
