// The loop that all elementwise kernels share, and short names for the element types.
#ifndef ECSD_EXPR_KERNELS_MAP_H
#define ECSD_EXPR_KERNELS_MAP_H

#include <math.h>

#include "server/expr/kernels/families.h"

typedef int8_t i8;
typedef int16_t i16;
typedef int32_t i32;
typedef int64_t i64;
typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef float f32;
typedef double f64;

// A result may replace an operand, but no element depends on another.
#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

// Defines a kernel from an expression in a, b and c. The loop of fixed length becomes vector code.
#define MAP(name, Out, In, Third, expression)                                                      \
    static inline Out name##_one(In a, In b, Third c) {                                            \
        (void)b, (void)c;                                                                          \
        return (Out)(expression);                                                                  \
    }                                                                                              \
    static void name(const Step *step, void *const *slots, size_t rows) {                          \
        Out *out = slots[step->out];                                                               \
        In const *a = slots[step->in[0]], *b = slots[step->in[1]];                                 \
        Third const *c = slots[step->in[2]];                                                       \
        size_t da = step->advance[0], db = step->advance[1], dc = step->advance[2];                \
        size_t left = rows * step->count;                                                          \
        for (; left >= LANES; left -= LANES, out += LANES, a += da, b += db, c += dc) {            \
            INDEPENDENT for (size_t i = 0; i < LANES; i++) {                                       \
                out[i] = name##_one(a[i], b[i], c[i]);                                             \
            }                                                                                      \
        }                                                                                          \
        for (size_t i = 0; i < left; i++) {                                                        \
            out[i] = name##_one(a[i], b[i], c[i]);                                                 \
        }                                                                                          \
    }

// The kernel `name_T`: all of type T; or giving a bool; or with a bool for c.
#define ARITHMETIC(name, T, expression) MAP(name##_##T, T, T, T, expression)
#define PREDICATE(name, T, expression) MAP(name##_##T, u8, T, T, expression)
#define MASKED(name, T, expression) MAP(name##_##T, T, T, u8, expression)

// Install the kernels `name_T` in a row of the table, which is indexed by dtype.
#define SET_SIGNED(row, name)                                                                      \
    ((row)[ECSD_INT8] = name##_i8, (row)[ECSD_INT16] = name##_i16, (row)[ECSD_INT32] = name##_i32, \
     (row)[ECSD_INT64] = name##_i64)
#define SET_UNSIGNED(row, name)                                                                    \
    ((row)[ECSD_UINT8] = name##_u8, (row)[ECSD_UINT16] = name##_u16,                               \
     (row)[ECSD_UINT32] = name##_u32, (row)[ECSD_UINT64] = name##_u64)
#define SET_INTEGERS(row, name) (SET_SIGNED(row, name), SET_UNSIGNED(row, name))
#define SET_FLOATS(row, name) ((row)[ECSD_FLOAT32] = name##_f32, (row)[ECSD_FLOAT64] = name##_f64)

// Which NaN an operation gives depends on the CPU and on the order of its operands, so every
// computed NaN is replaced by the same one.
static inline f32 settle_f32(f32 value) {
    return isnan(value) ? NAN : value;
}

static inline f64 settle_f64(f64 value) {
    return isnan(value) ? (f64)NAN : value;
}

#endif
