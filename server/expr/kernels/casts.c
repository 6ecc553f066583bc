// Conversions between dtypes. Integers wrap. A float truncates and saturates, and NaN gives 0.
#include "server/expr/kernels/map.h"

#define CAST(From, To, expression) MAP(From##_to_##To, To, From, From, expression)

#define FROM_INTEGER(From)                                                                         \
    CAST(From, u8, a)                                                                              \
    CAST(From, u16, a)                                                                             \
    CAST(From, u32, a)                                                                             \
    CAST(From, u64, a)                                                                             \
    CAST(From, f32, a)                                                                             \
    CAST(From, f64, a)

// Where From cannot hold `highest`, it rounds up to the first value that To cannot hold.
#define SATURATE(From, To, lowest, highest)                                                        \
    CAST(From, To,                                                                                 \
         a >= (From)(highest) ? (highest)                                                          \
                              : (To)(a > (From)(lowest) ? a                                        \
                                     : isnan(a)         ? 0                                        \
                                                        : (lowest)))

#define FROM_FLOAT(From)                                                                           \
    SATURATE(From, i8, INT8_MIN, INT8_MAX)                                                         \
    SATURATE(From, i16, INT16_MIN, INT16_MAX)                                                      \
    SATURATE(From, i32, INT32_MIN, INT32_MAX)                                                      \
    SATURATE(From, i64, INT64_MIN, INT64_MAX)                                                      \
    SATURATE(From, u8, 0, UINT8_MAX)                                                               \
    SATURATE(From, u16, 0, UINT16_MAX)                                                             \
    SATURATE(From, u32, 0, UINT32_MAX)                                                             \
    SATURATE(From, u64, 0, UINT64_MAX)                                                             \
    CAST(From, f32, a)                                                                             \
    CAST(From, f64, a)

FROM_INTEGER(i8)
FROM_INTEGER(i16)
FROM_INTEGER(i32)
FROM_INTEGER(i64)
FROM_INTEGER(u8)
FROM_INTEGER(u16)
FROM_INTEGER(u32)
FROM_INTEGER(u64)
FROM_FLOAT(f32)
FROM_FLOAT(f64)

#define SET_FROM_INTEGER(row, From) (SET_UNSIGNED(row, From##_to), SET_FLOATS(row, From##_to))
#define SET_FROM_FLOAT(row, From) (SET_INTEGERS(row, From##_to), SET_FLOATS(row, From##_to))

void INSTALLER(casts)(Kernels *kernels) {
    SET_FROM_INTEGER(kernels->casts[ECSD_INT8], i8);
    SET_FROM_INTEGER(kernels->casts[ECSD_INT16], i16);
    SET_FROM_INTEGER(kernels->casts[ECSD_INT32], i32);
    SET_FROM_INTEGER(kernels->casts[ECSD_INT64], i64);
    SET_FROM_INTEGER(kernels->casts[ECSD_UINT8], u8);
    SET_FROM_INTEGER(kernels->casts[ECSD_UINT16], u16);
    SET_FROM_INTEGER(kernels->casts[ECSD_UINT32], u32);
    SET_FROM_INTEGER(kernels->casts[ECSD_UINT64], u64);
    SET_FROM_FLOAT(kernels->casts[ECSD_FLOAT32], f32);
    SET_FROM_FLOAT(kernels->casts[ECSD_FLOAT64], f64);
}
