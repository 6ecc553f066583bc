// Floating-point operations that IEEE 754 defines exactly.
#include "server/expr/kernels/map.h"

// Division that rounds down, and the remainder that goes with it, which has the sign of b. `f` is
// the suffix of the C library's functions for T.
#define FLOOR_DIVISION(T, f)                                                                       \
    static inline T truncated_rest_##T(T a, T b) {                                                 \
        return fabs##f(a) < fabs##f(b) ? a : fmod##f(a, b);                                        \
    }                                                                                              \
    static inline T rest_##T(T a, T b) {                                                           \
        T rest = truncated_rest_##T(a, b);                                                         \
        return rest == 0 ? copysign##f(0, b) : (rest < 0) != (b < 0) ? rest + b : rest;            \
    }                                                                                              \
    static inline T quotient_##T(T a, T b) {                                                       \
        T rest = truncated_rest_##T(a, b);                                                         \
        T nearly = (a - rest) / b - (T)(rest != 0 && (rest < 0) != (b < 0));                       \
        T whole = floor##f(nearly);                                                                \
        return nearly == 0 ? copysign##f(0, a / b) : whole + (T)(nearly - whole > (T)0.5);         \
    }

#define FLOATS(T, f)                                                                               \
    FLOOR_DIVISION(T, f)                                                                           \
    ARITHMETIC(add, T, settle_##T(a + b))                                                          \
    ARITHMETIC(subtract, T, settle_##T(a - b))                                                     \
    ARITHMETIC(multiply, T, settle_##T((a * b)))                                                   \
    ARITHMETIC(divide, T, settle_##T(a / b))                                                       \
    ARITHMETIC(floor_divide, T, settle_##T(b == 0 ? a / b : quotient_##T(a, b)))                   \
    ARITHMETIC(modulo, T, settle_##T(rest_##T(a, b)))                                              \
    ARITHMETIC(negate, T, -a)                                                                      \
    ARITHMETIC(abs, T, fabs##f(a))                                                                 \
    ARITHMETIC(sign, T, a > 0 ? 1 : a < 0 ? -1 : a == 0 ? 0 : a)                                   \
    ARITHMETIC(min, T, ((a < b) | (isnan(a) != 0)) ? a : b)                                        \
    ARITHMETIC(max, T, ((a > b) | (isnan(a) != 0)) ? a : b)                                        \
    ARITHMETIC(sqrt, T, settle_##T(sqrt##f(a)))                                                    \
    ARITHMETIC(floor, T, settle_##T(floor##f(a)))                                                  \
    ARITHMETIC(ceil, T, settle_##T(ceil##f(a)))                                                    \
    ARITHMETIC(round, T, settle_##T(nearbyint##f(a)))                                              \
    ARITHMETIC(trunc, T, settle_##T(trunc##f(a)))                                                  \
    ARITHMETIC(add_product, T, settle_##T(c + a * b))                                              \
    ARITHMETIC(subtract_product, T, settle_##T(c - a * b))                                         \
    MASKED(add_if, T, c ? settle_##T(a + b) : a)                                                   \
    MASKED(subtract_if, T, c ? settle_##T(a - b) : a)                                              \
    MASKED(negate_if, T, c ? -a : a)                                                               \
    PREDICATE(less_than_abs, T, a < fabs##f(b))

FLOATS(f32, f)
FLOATS(f64, )

void INSTALLER(floats)(Kernels *kernels) {
    SET_FLOATS(kernels->by_op[OP_ADD], add);
    SET_FLOATS(kernels->by_op[OP_SUBTRACT], subtract);
    SET_FLOATS(kernels->by_op[OP_MULTIPLY], multiply);
    SET_FLOATS(kernels->by_op[OP_DIVIDE], divide);
    SET_FLOATS(kernels->by_op[OP_FLOOR_DIVIDE], floor_divide);
    SET_FLOATS(kernels->by_op[OP_MODULO], modulo);
    SET_FLOATS(kernels->by_op[OP_NEGATE], negate);
    SET_FLOATS(kernels->by_op[OP_ABS], abs);
    SET_FLOATS(kernels->by_op[OP_SIGN], sign);
    SET_FLOATS(kernels->by_op[OP_MIN], min);
    SET_FLOATS(kernels->by_op[OP_MAX], max);
    SET_FLOATS(kernels->by_op[OP_SQRT], sqrt);
    SET_FLOATS(kernels->by_op[OP_FLOOR], floor);
    SET_FLOATS(kernels->by_op[OP_CEIL], ceil);
    SET_FLOATS(kernels->by_op[OP_ROUND], round);
    SET_FLOATS(kernels->by_op[OP_TRUNC], trunc);
    SET_FLOATS(kernels->by_op[OP_ADD_PRODUCT], add_product);
    SET_FLOATS(kernels->by_op[OP_SUBTRACT_PRODUCT], subtract_product);
    SET_FLOATS(kernels->by_op[OP_ADD_IF], add_if);
    SET_FLOATS(kernels->by_op[OP_SUBTRACT_IF], subtract_if);
    SET_FLOATS(kernels->by_op[OP_NEGATE_IF], negate_if);
    SET_FLOATS(kernels->by_op[OP_LESS_THAN_ABS], less_than_abs);
}
