// Integer arithmetic. It wraps, and no operand is undefined: see docs/expressions.md.
#include "server/expr/kernels/map.h"

static inline u64 power(u64 base, u64 exponent) {
    u64 result = 1;
    for (; exponent != 0; exponent >>= 1, base *= base) {
        result *= exponent & 1 ? base : 1;
    }
    return result;
}

// A negative exponent gives a fraction, which truncates to 0 unless the base is 1 or -1.
static inline u64 signed_power(i64 base, i64 exponent) {
    return exponent < 0 && base != 1 && base != -1 ? 0 : power((u64)base, (u64)exponent);
}

// Exact for operands of up to 32 bits, and unlike integer division it has vector instructions.
static inline u64 narrow_quotient(f64 a, f64 b) {
    return (u64)(i64)floor(a / b);
}

static inline u64 signed_quotient(i64 a, i64 b) {
    if (b == -1) {
        return 0 - (u64)a;
    }
    return (u64)(a / b - (a % b != 0 && (a < 0) != (b < 0)));
}

static inline u64 unsigned_quotient(u64 a, u64 b) {
    return a / b;
}

#define ANY_INTEGER(T, quotient)                                                                   \
    ARITHMETIC(floor_divide, T, b == 0 ? 0 : quotient(a, b))                                       \
    ARITHMETIC(modulo, T, b == 0 ? 0 : (u64)a - quotient(a, b) * (u64)b)                           \
    ARITHMETIC(min, T, a < b ? a : b)                                                              \
    ARITHMETIC(max, T, a > b ? a : b)

#define SIGNED(T, quotient)                                                                        \
    ANY_INTEGER(T, quotient)                                                                       \
    ARITHMETIC(abs, T, a < 0 ? 0 - (u64)a : (u64)a)                                                \
    ARITHMETIC(sign, T, (a > 0) - (a < 0))                                                         \
    ARITHMETIC(power, T, signed_power(a, b))                                                       \
    ARITHMETIC(shift_right, T, a >> ((u64)b < 8 * sizeof a ? (u64)b : 8 * sizeof a - 1))

// `1U *` keeps narrow operands from being promoted to int, which must not overflow.
#define UNSIGNED(T, quotient)                                                                      \
    ANY_INTEGER(T, quotient)                                                                       \
    ARITHMETIC(add, T, a + b)                                                                      \
    ARITHMETIC(subtract, T, a - b)                                                                 \
    ARITHMETIC(multiply, T, 1U * a * b)                                                            \
    ARITHMETIC(negate, T, 0U - a)                                                                  \
    ARITHMETIC(abs, T, a)                                                                          \
    ARITHMETIC(sign, T, a != 0)                                                                    \
    ARITHMETIC(power, T, power(a, b))                                                              \
    ARITHMETIC(bit_and, T, (a & b))                                                                \
    ARITHMETIC(bit_or, T, a | b)                                                                   \
    ARITHMETIC(bit_xor, T, a ^ b)                                                                  \
    ARITHMETIC(invert, T, ~a)                                                                      \
    ARITHMETIC(shift_left, T, b < 8 * sizeof a ? 1U * a << b : 0)                                  \
    ARITHMETIC(shift_right, T, b < 8 * sizeof a ? a >> b : 0)                                      \
    ARITHMETIC(add_product, T, c + 1U * a * b)                                                     \
    ARITHMETIC(subtract_product, T, c - 1U * a * b)                                                \
    MASKED(add_if, T, c ? a + b : a)                                                               \
    MASKED(subtract_if, T, c ? a - b : a)                                                          \
    MASKED(negate_if, T, c ? 0U - a : a)

SIGNED(i8, narrow_quotient)
SIGNED(i16, narrow_quotient)
SIGNED(i32, narrow_quotient)
SIGNED(i64, signed_quotient)
UNSIGNED(u8, narrow_quotient)
UNSIGNED(u16, narrow_quotient)
UNSIGNED(u32, narrow_quotient)
UNSIGNED(u64, unsigned_quotient)

// Number `index` of the SplitMix64 sequence that starts at `key`.
static inline u64 split_mix(u64 key, u64 index) {
    u64 bits = key + (index + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

// Stays below 1 even when it is rounded to float32.
static inline f64 unit_interval(u64 bits) {
    f64 value = (f64)(i64)(bits >> 11) * 0x1p-53;
    return value < 0x1.fffffep-1 ? value : 0x1.fffffep-1;
}

ARITHMETIC(stream, u64, split_mix(a, b))
MAP(random_u64, f64, u64, u64, unit_interval(split_mix(b, a)))

void INSTALLER(integers)(Kernels *kernels) {
    SET_UNSIGNED(kernels->by_op[OP_ADD], add);
    SET_UNSIGNED(kernels->by_op[OP_SUBTRACT], subtract);
    SET_UNSIGNED(kernels->by_op[OP_MULTIPLY], multiply);
    SET_UNSIGNED(kernels->by_op[OP_NEGATE], negate);
    SET_UNSIGNED(kernels->by_op[OP_AND], bit_and);
    SET_UNSIGNED(kernels->by_op[OP_OR], bit_or);
    SET_UNSIGNED(kernels->by_op[OP_XOR], bit_xor);
    SET_UNSIGNED(kernels->by_op[OP_INVERT], invert);
    SET_UNSIGNED(kernels->by_op[OP_SHIFT_LEFT], shift_left);
    SET_UNSIGNED(kernels->by_op[OP_ADD_PRODUCT], add_product);
    SET_UNSIGNED(kernels->by_op[OP_SUBTRACT_PRODUCT], subtract_product);
    SET_UNSIGNED(kernels->by_op[OP_ADD_IF], add_if);
    SET_UNSIGNED(kernels->by_op[OP_SUBTRACT_IF], subtract_if);
    SET_UNSIGNED(kernels->by_op[OP_NEGATE_IF], negate_if);
    SET_INTEGERS(kernels->by_op[OP_FLOOR_DIVIDE], floor_divide);
    SET_INTEGERS(kernels->by_op[OP_MODULO], modulo);
    SET_INTEGERS(kernels->by_op[OP_POWER], power);
    SET_INTEGERS(kernels->by_op[OP_ABS], abs);
    SET_INTEGERS(kernels->by_op[OP_SIGN], sign);
    SET_INTEGERS(kernels->by_op[OP_MIN], min);
    SET_INTEGERS(kernels->by_op[OP_MAX], max);
    SET_INTEGERS(kernels->by_op[OP_SHIFT_RIGHT], shift_right);
    kernels->by_op[OP_STREAM][ECSD_UINT64] = stream_u64;
    kernels->by_op[OP_RANDOM][ECSD_UINT64] = random_u64;
}
