#include "server/expr/type.h"

#include <glib.h>

size_t dtype_element_bytes(EcsdDtype dtype) {
    return dtype_in(dtype, DTYPES_NUMERIC) ? ecsd_dtype_bytes(dtype) : sizeof(void *);
}

// `smallest` is int8 or uint8, which the wider dtypes of its kind follow.
static EcsdDtype integer_of_size(EcsdDtype smallest, size_t bytes) {
    return (EcsdDtype)(smallest + (unsigned)__builtin_ctzl(bytes));
}

EcsdDtype dtype_bits(EcsdDtype dtype) {
    return integer_of_size(ECSD_UINT8, dtype_element_bytes(dtype));
}

int64_t dtype_lowest(EcsdDtype dtype) {
    return dtype_in(dtype, DTYPES_UNSIGNED) ? 0 : -dtype_highest(dtype) - 1;
}

int64_t dtype_highest(EcsdDtype dtype) {
    size_t bits = 8 * ecsd_dtype_bytes(dtype) - !dtype_in(dtype, DTYPES_UNSIGNED);
    return bits >= 63 ? INT64_MAX : ((int64_t)1 << bits) - 1;
}

static bool fits_float32(EcsdDtype dtype) {
    return dtype == ECSD_FLOAT32 || ecsd_dtype_bytes(dtype) <= 2;
}

EcsdDtype dtype_promote(EcsdDtype a, EcsdDtype b) {
    if (a == b || b == ECSD_BOOL) {
        return a;
    }
    if (a == ECSD_BOOL) {
        return b;
    }
    if (dtype_in(a, DTYPES_FLOAT) || dtype_in(b, DTYPES_FLOAT)) {
        return fits_float32(a) && fits_float32(b) ? ECSD_FLOAT32 : ECSD_FLOAT64;
    }
    bool a_unsigned = dtype_in(a, DTYPES_UNSIGNED);
    bool b_unsigned = dtype_in(b, DTYPES_UNSIGNED);
    if (a_unsigned && b_unsigned) {
        return MAX(a, b);
    }
    size_t bytes = MAX(ecsd_dtype_bytes(a) << a_unsigned, ecsd_dtype_bytes(b) << b_unsigned);
    return bytes > sizeof(int64_t) ? ECSD_FLOAT64 : integer_of_size(ECSD_INT8, bytes);
}

Type type_promote(const Type *a, const Type *b) {
    if (a->weak != b->weak) {
        EcsdDtype weak = a->weak ? a->dtype : b->dtype;
        EcsdDtype strong = a->weak ? b->dtype : a->dtype;
        if (dtype_in(strong, weak == ECSD_FLOAT64 ? DTYPES_FLOAT : DTYPES_NUMBER)) {
            return (Type){.dtype = strong};
        }
    }
    return (Type){.dtype = dtype_promote(a->dtype, b->dtype), .weak = a->weak && b->weak};
}

size_t type_row_bytes(const Type *type) {
    return dtype_element_bytes(type->dtype) * shape_elements(&type->shape);
}

bool type_equal(const Type *a, const Type *b) {
    return a->dtype == b->dtype && a->weak == b->weak && shape_equal(&a->shape, &b->shape);
}

TypeName type_text(const Type *type) {
    return type_name(type->dtype, &type->shape);
}

static uint32_t size_from_end(const Shape *shape, uint32_t place) {
    return place < shape->rank ? shape->sizes[shape->rank - 1 - place] : 1;
}

bool shape_broadcast(const Shape *a, const Shape *b, Shape *both) {
    Shape result = {.rank = MAX(a->rank, b->rank)};
    for (uint32_t place = 0; place < result.rank; place++) {
        uint32_t a_size = size_from_end(a, place);
        uint32_t b_size = size_from_end(b, place);
        if (a_size != b_size && a_size != 1 && b_size != 1) {
            return false;
        }
        result.sizes[result.rank - 1 - place] = MAX(a_size, b_size);
    }
    *both = result;
    return true;
}
