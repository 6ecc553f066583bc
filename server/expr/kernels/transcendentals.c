// Functions that IEEE 754 leaves open. SLEEF's `cinz` versions are within 1 ulp, and give the same
// bits at every vector width, which the C library's do not.
#include <sleef.h>
#include <string.h>

#include "server/expr/kernels/map.h"

#if defined(CLONE_AVX512)
typedef __m512 f32_vector;
typedef __m512d f64_vector;
#define SLEEF_f32(name, ulp) Sleef_cinz_##name##f16_##ulp##avx512fnofma
#define SLEEF_f64(name, ulp) Sleef_cinz_##name##d8_##ulp##avx512fnofma
#elif defined(CLONE_AVX2)
typedef __m256 f32_vector;
typedef __m256d f64_vector;
#define SLEEF_f32(name, ulp) Sleef_cinz_##name##f8_##ulp##avx
#define SLEEF_f64(name, ulp) Sleef_cinz_##name##d4_##ulp##avx
#else
typedef f32 f32_vector;
typedef f64 f64_vector;
#define SLEEF_f32(name, ulp) Sleef_cinz_##name##f1_##ulp##purec
#define SLEEF_f64(name, ulp) Sleef_cinz_##name##d1_##ulp##purec
#endif

// Defines map_T, which applies a function of two vectors. The last vector is padded with zeros.
#define VECTOR_MAP(T)                                                                              \
    typedef union {                                                                                \
        T##_vector vector;                                                                         \
        T lanes[sizeof(T##_vector) / sizeof(T)];                                                   \
    } T##_lanes;                                                                                   \
    typedef T##_vector T##_function(T##_vector a, T##_vector b);                                   \
    static inline void map_one_##T(T##_function *function, T out[], const T a[], const T b[],      \
                                   size_t count) {                                                 \
        T##_lanes x = {0}, y = {0};                                                                \
        memcpy(x.lanes, a, count * sizeof(T));                                                     \
        memcpy(y.lanes, b, count * sizeof(T));                                                     \
        x.vector = function(x.vector, y.vector);                                                   \
        memcpy(out, x.lanes, count * sizeof(T));                                                   \
    }                                                                                              \
    static void map_##T(T##_function *function, const Step *step, void *const *slots,              \
                        size_t rows) {                                                             \
        const size_t width = sizeof(T##_vector) / sizeof(T);                                       \
        const T *a = slots[step->in[0]], *b = slots[step->in[1]];                                  \
        size_t da = step->advance[0] == 0 ? 0 : width, db = step->advance[1] == 0 ? 0 : width;     \
        size_t count = rows * step->count, done = 0;                                               \
        for (; done + width <= count; done += width, a += da, b += db) {                           \
            map_one_##T(function, (T *)slots[step->out] + done, a, b, width);                      \
        }                                                                                          \
        if (done < count) {                                                                        \
            map_one_##T(function, (T *)slots[step->out] + done, a, b, count - done);               \
        }                                                                                          \
    }

VECTOR_MAP(f32)
VECTOR_MAP(f64)

// SLEEF 3.5 loses bits of an atan2 that is subnormal.
#define MENDS(T, f)                                                                                \
    static inline T mend_atan2_##T(T result, T a, T b) {                                           \
        return b > 0 && fabs##f(result) < (T)0x1p-30 ? a / b : result;                             \
    }                                                                                              \
    static inline T mend_nothing_##T(T result, T a, T b) {                                         \
        (void)a, (void)b;                                                                          \
        return result;                                                                             \
    }

MENDS(f32, f)
MENDS(f64, )

#define FUNCTION_OF(T, name, ulp, mend, ...)                                                       \
    static T##_vector name##_vector_##T(T##_vector a, T##_vector b) {                              \
        T##_lanes x = {a}, y = {b}, out = {SLEEF_##T(name, ulp)(__VA_ARGS__)};                     \
        for (size_t i = 0; i < sizeof out / sizeof(T); i++) {                                      \
            out.lanes[i] = settle_##T(mend_##mend##_##T(out.lanes[i], x.lanes[i], y.lanes[i]));    \
        }                                                                                          \
        return out.vector;                                                                         \
    }                                                                                              \
    static void name##_##T(const Step *step, void *const *slots, size_t rows) {                    \
        map_##T(name##_vector_##T, step, slots, rows);                                             \
    }

#define FUNCTION(name, ulp, ...)                                                                   \
    FUNCTION_OF(f32, name, ulp, __VA_ARGS__)                                                       \
    FUNCTION_OF(f64, name, ulp, __VA_ARGS__)

FUNCTION(exp, u10, nothing, a)
FUNCTION(log, u10, nothing, a)
FUNCTION(log2, u10, nothing, a)
FUNCTION(log10, u10, nothing, a)
FUNCTION(sin, u10, nothing, a)
FUNCTION(cos, u10, nothing, a)
FUNCTION(tan, u10, nothing, a)
FUNCTION(asin, u10, nothing, a)
FUNCTION(acos, u10, nothing, a)
FUNCTION(atan, u10, nothing, a)
FUNCTION(tanh, u10, nothing, a)
FUNCTION(atan2, u10, atan2, a, b)
FUNCTION(hypot, u05, nothing, a, b)
FUNCTION(pow, u10, nothing, a, b)

// As in numpy, a few exponents that all rows share are computed exactly, and many times faster.
#define POWER(T, f)                                                                                \
    ARITHMETIC(square, T, settle_##T((a * a)))                                                     \
    ARITHMETIC(root, T, settle_##T(sqrt##f(a)))                                                    \
    ARITHMETIC(reciprocal, T, settle_##T(1 / a))                                                   \
    static void power_##T(const Step *step, void *const *slots, size_t rows) {                     \
        T shared = step->advance[1] == 0 ? *(const T *)slots[step->in[1]] : 0;                     \
        Kernel kernel = shared == 2        ? square_##T                                            \
                        : shared == (T)0.5 ? root_##T                                              \
                        : shared == -1     ? reciprocal_##T                                        \
                                           : pow_##T;                                                  \
        kernel(step, slots, rows);                                                                 \
    }

POWER(f32, f)
POWER(f64, )

void INSTALLER(transcendentals)(Kernels *kernels) {
    SET_FLOATS(kernels->by_op[OP_EXP], exp);
    SET_FLOATS(kernels->by_op[OP_LOG], log);
    SET_FLOATS(kernels->by_op[OP_LOG2], log2);
    SET_FLOATS(kernels->by_op[OP_LOG10], log10);
    SET_FLOATS(kernels->by_op[OP_SIN], sin);
    SET_FLOATS(kernels->by_op[OP_COS], cos);
    SET_FLOATS(kernels->by_op[OP_TAN], tan);
    SET_FLOATS(kernels->by_op[OP_ASIN], asin);
    SET_FLOATS(kernels->by_op[OP_ACOS], acos);
    SET_FLOATS(kernels->by_op[OP_ATAN], atan);
    SET_FLOATS(kernels->by_op[OP_TANH], tanh);
    SET_FLOATS(kernels->by_op[OP_ATAN2], atan2);
    SET_FLOATS(kernels->by_op[OP_HYPOT], hypot);
    SET_FLOATS(kernels->by_op[OP_POWER], power);
}
