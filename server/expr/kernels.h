// A kernel applies one operation to a tile of rows. Each is written once, in kernels/, and compiled
// for every instruction set. All of them give the same bits: replaying a log depends on it.
#ifndef ECSD_EXPR_KERNELS_H
#define ECSD_EXPR_KERNELS_H

#include "server/expr/instructions.h"
#include "server/expr/type.h"

enum {
    // Kernels advance by this many elements. A scalar that all rows share is held that many times
    // over, and the kernel does not advance through it, so one loop serves scalars and columns.
    LANES = 64,
    MAX_OPERANDS = 3,
};

typedef enum Opcode {
    // Values that no kernel computes.
    OP_CONSTANT,
    OP_BINDING,
    OP_SPREAD, // a value that all rows share, repeated for a whole tile

    // Element by element, on operands a, b and c.
    OP_COPY,
    OP_CAST,
    OP_SELECT, // c ? a : b
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_FLOOR_DIVIDE,
    OP_MODULO,
    OP_POWER,
    OP_NEGATE,
    OP_ABS,
    OP_SIGN,
    OP_MIN,
    OP_MAX,
    OP_AND,
    OP_OR,
    OP_XOR,
    OP_INVERT,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_SQRT,
    OP_FLOOR,
    OP_CEIL,
    OP_ROUND,
    OP_TRUNC,
    OP_EXP,
    OP_LOG,
    OP_LOG2,
    OP_LOG10,
    OP_SIN,
    OP_COS,
    OP_TAN,
    OP_ASIN,
    OP_ACOS,
    OP_ATAN,
    OP_TANH,
    OP_ATAN2,
    OP_HYPOT,
    OP_STREAM, // the key of random stream b under key a
    OP_RANDOM, // number a of the stream whose key is b

    // Two of the above in one pass, with the same result.
    OP_ADD_PRODUCT,      // c + a * b
    OP_SUBTRACT_PRODUCT, // c - a * b
    OP_ADD_IF,           // c ? a + b : a
    OP_SUBTRACT_IF,      // c ? a - b : a
    OP_NEGATE_IF,        // c ? -a : a
    OP_LESS_THAN_ABS,    // a < abs(b)

    // These move elements within a row, as a Stride describes.
    OP_REPEAT, // fills each group with copies of a part from a
    OP_TAKE,   // the part of each group of a
    OP_PUT,    // a, with the part of each group replaced from b
    OP_PICK,   // like OP_TAKE, but c numbers the part for each row
    OP_PLACE,  // like OP_PUT, but c numbers the part for each row

    OP_FETCH, // what the Fetcher that b points to gives for entity a
    OP_COUNT,
} Opcode;

static inline bool op_is_elementwise(Opcode op) {
    return op >= OP_COPY && op < OP_REPEAT;
}

// Sees a row as groups of `group` elements, and means `width` of each, from `offset`.
typedef struct Stride {
    uint32_t group, offset, width;
} Stride;

// Gives a program values from outside its rows: one for each id, and zeros where there is none.
typedef struct Fetcher {
    void (*fetch)(const struct Fetcher *self, const EcsdEntity *ids, size_t count, void *out);
} Fetcher;

typedef struct Step Step;

// A step's operands and result are in `slots`. An elementwise result may replace an operand with
// elements of the same size, and that of OP_PUT or OP_PLACE may replace a.
typedef void (*Kernel)(const Step *step, void *const *slots, size_t rows);

struct Step {
    Kernel kernel;
    uint32_t out, in[MAX_OPERANDS];
    uint32_t advance[MAX_OPERANDS]; // LANES, or 0 for an operand that all rows share
    uint32_t count;                 // elements in a row, or groups if there is a part
    Stride part;
};

typedef struct Kernels {
    Kernel by_op[OP_COUNT][ECSD_DTYPE_COUNT];
    Kernel casts[ECSD_DTYPE_COUNT][ECSD_DTYPE_COUNT]; // from, to
    size_t (*count_true)(const uint8_t *mask, size_t rows);
} Kernels;

void kernels_init(Kernels *kernels, InstructionSet set);

// `operand` is the dtype of a. The type checker asks only for kernels that exist.
Kernel kernels_get(const Kernels *kernels, Opcode op, EcsdDtype operand, EcsdDtype result);

// Runs an elementwise kernel of one or two operands over plain arrays.
void kernel_apply(Kernel kernel, void *out, const void *a, const void *b, size_t elements);

#endif
