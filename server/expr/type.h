// The type of an expression's value for one entity, and numpy's rules for combining types.
#ifndef ECSD_EXPR_TYPE_H
#define ECSD_EXPR_TYPE_H

#include "server/base/shape.h"

typedef struct Type {
    EcsdDtype dtype;
    Shape shape;
    // A plain number: held as int64 or float64, it takes on the dtype of what it meets (NEP 50).
    bool weak;
} Type;

// Sets of dtypes, one bit for each.
enum {
    DTYPES_BOOL = 1 << ECSD_BOOL,
    DTYPES_SIGNED = 1 << ECSD_INT8 | 1 << ECSD_INT16 | 1 << ECSD_INT32 | 1 << ECSD_INT64,
    DTYPES_UNSIGNED = 1 << ECSD_UINT8 | 1 << ECSD_UINT16 | 1 << ECSD_UINT32 | 1 << ECSD_UINT64,
    DTYPES_INTEGER = DTYPES_SIGNED | DTYPES_UNSIGNED | 1 << ECSD_ENTITY,
    DTYPES_FLOAT = 1 << ECSD_FLOAT32 | 1 << ECSD_FLOAT64,
    DTYPES_NUMBER = DTYPES_INTEGER | DTYPES_FLOAT,
    DTYPES_NUMERIC = DTYPES_NUMBER | DTYPES_BOOL,
    DTYPES_ANY = DTYPES_NUMERIC | 1 << ECSD_STR,
};

static inline bool dtype_in(EcsdDtype dtype, unsigned set) {
    return (set >> dtype & 1) != 0;
}

// Bytes in one element in memory, where a str is a pointer to its cell.
size_t dtype_element_bytes(EcsdDtype dtype);

// The unsigned dtype whose elements have the same size.
EcsdDtype dtype_bits(EcsdDtype dtype);

// The least and greatest values of an integer dtype that an int64 can also hold.
int64_t dtype_lowest(EcsdDtype dtype);
int64_t dtype_highest(EcsdDtype dtype);

// The smallest numeric dtype that can stand for both.
EcsdDtype dtype_promote(EcsdDtype a, EcsdDtype b);

// The dtype and weakness that two numeric values meet in. The shape is left as a scalar's.
Type type_promote(const Type *a, const Type *b);

size_t type_row_bytes(const Type *type);
bool type_equal(const Type *a, const Type *b);

// As messages show it: `type_text(&type).text`.
TypeName type_text(const Type *type);

// False if the shapes do not broadcast together. `both` may be one of them.
bool shape_broadcast(const Shape *a, const Shape *b, Shape *both);

#endif
