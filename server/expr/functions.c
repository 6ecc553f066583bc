// The operators and functions: which dtypes each takes, and the nodes that it stands for.
#include <inttypes.h>

#include "server/expr/compiler.h"

typedef struct Function Function;

typedef struct Call {
    Compiler *compiler;
    const Function *function;
    Text name;
    Operand *arguments; // the function may change them
    size_t count;
    const int64_t *axis;
} Call;

// The dtype that a function computes in, given that of its arguments.
typedef enum Widening {
    KEEP,
    BOOL_TO_INT8,
    TO_FLOAT,   // the smallest that holds it
    TO_FLOAT64, // unless it is a float
    TO_64_BITS, // unless it is a float
    TO_BOOL,
} Widening;

struct Function {
    const char *name;
    size_t arity;
    bool (*apply)(const Call *call, Operand *result, Error *err);
    Opcode op;
    unsigned dtypes;
    Widening widening;
};

static EcsdDtype widened(EcsdDtype dtype, Widening widening) {
    bool is_float = dtype_in(dtype, DTYPES_FLOAT);
    switch (widening) {
    case BOOL_TO_INT8:
        return dtype == ECSD_BOOL ? ECSD_INT8 : dtype;
    case TO_FLOAT:
        return dtype_promote(dtype, ECSD_FLOAT32);
    case TO_FLOAT64:
        return is_float ? dtype : ECSD_FLOAT64;
    case TO_64_BITS:
        return is_float ? dtype : dtype_in(dtype, DTYPES_UNSIGNED) ? ECSD_UINT64 : ECSD_INT64;
    case TO_BOOL:
        return ECSD_BOOL;
    default:
        return dtype;
    }
}

// Brings all the arguments to the dtype that the function computes in.
static bool unify_dtypes(const Call *call, Error *err) {
    Type type;
    if (!operands_promoted(call->compiler, call->arguments, call->count, call->name, &type, err)) {
        return false;
    }
    if (!dtype_in(type.dtype, call->function->dtypes)) {
        const Operand *last = &call->arguments[call->count - 1];
        return call->count == 1
                   ? check_dtype(call->compiler, last, 0, call->name, err)
                   : REFUSE(call->compiler, err, "'%.*s' does not work on %s and %s",
                            TEXT_ARGS(call->name), type_text(&call->arguments[0].type).text,
                            type_text(&last->type).text);
    }
    type.dtype = widened(type.dtype, call->function->widening);
    type.weak &= type.dtype != ECSD_BOOL;
    return operands_convert(call->compiler, call->arguments, call->count, type, err);
}

// Shapes are checked first, so that a message shows the dtypes that the program has.
static bool unify(const Call *call, Error *err) {
    Operand shapes[MAX_OPERANDS];
    memcpy(shapes, call->arguments, call->count * sizeof shapes[0]);
    return operands_broadcast(call->compiler, shapes, call->count, call->name, err) &&
           unify_dtypes(call, err) &&
           operands_broadcast(call->compiler, call->arguments, call->count, call->name, err);
}

// Applies an operation to operands of one type. On bools, as in numpy, + is `or` and * is `and`.
static Operand map(const Call *call, Opcode op, Operand a, const Operand *b) {
    Graph *graph = &call->compiler->graph;
    bool logical = a.type.dtype == ECSD_BOOL;
    if (logical && op == OP_INVERT) {
        return (Operand){graph_not(graph, a.node), a.type};
    }
    op = logical && op == OP_ADD ? OP_OR : logical && op == OP_MULTIPLY ? OP_AND : op;
    Operand result = {graph_map(graph, op, a.node, b != NULL ? b->node : NULL), a.type};
    result.type.dtype = result.node->dtype;
    result.type.weak &= result.type.dtype != ECSD_BOOL;
    return result;
}

static bool elementwise(const Call *call, Operand *result, Error *err) {
    if (!unify(call, err)) {
        return false;
    }
    Operand *arguments = call->arguments;
    *result = map(call, call->function->op, arguments[0], call->count == 2 ? &arguments[1] : NULL);
    return true;
}

static bool identity(const Call *call, Operand *result, Error *err) {
    *result = call->arguments[0];
    return check_dtype(call->compiler, result, call->function->dtypes, call->name, err);
}

static bool rounding(const Call *call, Operand *result, Error *err) {
    bool is_float = dtype_in(call->arguments[0].type.dtype, DTYPES_FLOAT);
    return (is_float ? elementwise : identity)(call, result, err);
}

static bool power(const Call *call, Operand *result, Error *err) {
    Operand *base = &call->arguments[0];
    const Operand *exponent = &call->arguments[1];
    // Between plain numbers, 10 ** -3 is a fraction.
    if (base->type.weak && exponent->type.weak && exponent->node->op == OP_CONSTANT &&
        (int64_t)exponent->node->bits < 0) {
        operand_cast(call->compiler, base, ECSD_FLOAT64);
        base->type.weak = true;
    }
    return elementwise(call, result, err);
}

// Whether an integer may lie outside the dtype of the one that it is compared with, and promotion
// would refuse it or round it.
static bool may_exceed(const Type *wide, const Type *narrow) {
    if (wide->weak) {
        return wide->dtype == ECSD_INT64 && !narrow->weak &&
               dtype_in(narrow->dtype, DTYPES_INTEGER);
    }
    return dtype_in(wide->dtype, DTYPES_INTEGER & ~DTYPES_UNSIGNED) && narrow->dtype == ECSD_UINT64;
}

// Where the wide operand fits the narrow dtype, compares in that. Elsewhere every narrow value
// gives the same answer as zero does.
static bool compare_exactly(const Call *call, size_t wide, Operand *result, Error *err) {
    Compiler *compiler = call->compiler;
    Graph *graph = &compiler->graph;
    Operand *arguments = call->arguments;
    if (!operands_broadcast(compiler, arguments, 2, call->name, err)) {
        return false;
    }
    EcsdDtype dtype = arguments[1 - wide].type.dtype;
    Node *value = graph_cast(graph, arguments[wide].node, ECSD_INT64);
    Node *lowest = operand_integer(compiler, dtype_lowest(dtype)).node;
    Node *highest = operand_integer(compiler, dtype_highest(dtype)).node;
    Node *fits = graph_and(graph, graph_map(graph, OP_LESS_EQUAL, lowest, value),
                           graph_map(graph, OP_LESS_EQUAL, value, highest));
    Node *outside[2];
    outside[wide] = value;
    outside[1 - wide] = operand_integer(compiler, 0).node;
    operand_cast(compiler, &arguments[wide], dtype);
    Opcode op = call->function->op;
    *result = map(call, op, arguments[0], &arguments[1]);
    result->node =
        graph_select(graph, fits, result->node, graph_map(graph, op, outside[0], outside[1]));
    return true;
}

static bool compare(const Call *call, Operand *result, Error *err) {
    for (size_t wide = 0; wide < 2; wide++) {
        if (may_exceed(&call->arguments[wide].type, &call->arguments[1 - wide].type)) {
            return compare_exactly(call, wide, result, err);
        }
    }
    return elementwise(call, result, err);
}

static bool compare_reversed(const Call *call, Operand *result, Error *err) {
    // Any message should show the operands in the order written.
    Operand written[] = {call->arguments[0], call->arguments[1]};
    Call check = *call;
    check.arguments = written;
    Operand reversed[] = {written[1], written[0]};
    Call swapped = *call;
    swapped.arguments = reversed;
    return compare(&swapped, result, err) || compare(&check, result, err);
}

static bool is_nan(const Call *call, Operand *result, Error *err) {
    if (!unify(call, err)) {
        return false;
    }
    *result = map(call, OP_NOT_EQUAL, call->arguments[0], &call->arguments[0]);
    return true;
}

static bool clip(const Call *call, Operand *result, Error *err) {
    if (!unify(call, err)) {
        return false;
    }
    Operand *arguments = call->arguments;
    *result = map(call, OP_MIN, map(call, OP_MAX, arguments[0], &arguments[1]), &arguments[2]);
    return true;
}

static bool where(const Call *call, Operand *result, Error *err) {
    Compiler *compiler = call->compiler;
    Operand *arguments = call->arguments;
    Call choices = *call;
    choices.arguments++;
    choices.count--;
    if (!check_dtype(compiler, &arguments[0], DTYPES_NUMERIC, call->name, err) ||
        !unify(&choices, err)) {
        return false;
    }
    operand_cast(compiler, &arguments[0], ECSD_BOOL);
    if (!operands_broadcast(compiler, arguments, 3, call->name, err)) {
        return false;
    }
    result->node =
        graph_select(&compiler->graph, arguments[0].node, arguments[1].node, arguments[2].node);
    result->type = arguments[1].type;
    result->type.weak = false;
    return true;
}

// Folds the call's axis, or else every element. `size` is the number folded into each result.
static bool fold_axis(const Call *call, Operand value, Opcode op, Operand *result, uint32_t *size,
                      Error *err) {
    int64_t rank = value.type.shape.rank;
    int64_t axis = call->axis != NULL ? *call->axis : 0;
    if (call->axis == NULL) {
        value.type.shape = (Shape){1, {operand_elements(&value)}};
    } else if (axis < -rank || axis >= rank) {
        return REFUSE(call->compiler, err, "%s has no axis %" PRId64, type_text(&value.type).text,
                      axis);
    }
    axis += axis < 0 ? rank : 0;
    *size = value.type.shape.sizes[axis];
    *result = axis_fold(call->compiler, value, (uint32_t)axis, op);
    return true;
}

static bool fold(const Call *call, Operand *result, Error *err) {
    uint32_t size = 0;
    return unify(call, err) &&
           fold_axis(call, call->arguments[0], call->function->op, result, &size, err);
}

static bool mean(const Call *call, Operand *result, Error *err) {
    uint32_t size = 0;
    if (!unify(call, err) || !fold_axis(call, call->arguments[0], OP_ADD, result, &size, err)) {
        return false;
    }
    Operand count = operand_integer(call->compiler, size);
    operand_cast(call->compiler, &count, result->type.dtype);
    *result = map(call, OP_DIVIDE, *result, &count);
    return true;
}

static bool norm(const Call *call, Operand *result, Error *err) {
    uint32_t size = 0;
    Operand *vector = &call->arguments[0];
    if (!unify(call, err) ||
        !fold_axis(call, map(call, OP_MULTIPLY, *vector, vector), OP_ADD, result, &size, err)) {
        return false;
    }
    *result = map(call, OP_SQRT, *result, NULL);
    return true;
}

// The zero vector has no direction, and stays as it is.
static bool normalize(const Call *call, Operand *result, Error *err) {
    Compiler *compiler = call->compiler;
    Operand length;
    if (!norm(call, &length, err)) {
        return false;
    }
    Operand one = operand_integer(compiler, 1);
    operand_cast(compiler, &one, length.type.dtype);
    Node *has_length = graph_cast(&compiler->graph, length.node, ECSD_BOOL);
    length = operand_select(compiler, has_length, length, one);
    operand_broadcast(compiler, &length, &call->arguments[0].type.shape);
    *result = map(call, OP_DIVIDE, call->arguments[0], &length);
    return true;
}

static bool refuse_shapes(const Call *call, const char *wanted, Error *err) {
    return REFUSE(call->compiler, err, "'%.*s' takes %s, got %s and %s", TEXT_ARGS(call->name),
                  wanted, type_text(&call->arguments[0].type).text,
                  type_text(&call->arguments[1].type).text);
}

// Multiplies [rows, shared, 1] by [shared, columns], and sums over the shared axis.
static bool matrix_product(const Call *call, Operand *result, Error *err) {
    Shape *left = &call->arguments[0].type.shape;
    const Shape *right = &call->arguments[1].type.shape;
    if (left->rank < 1 || left->rank > 2 || right->rank < 1 || right->rank > 2 ||
        left->sizes[left->rank - 1] != right->sizes[0]) {
        return refuse_shapes(call, "vectors or matrices whose inner sizes agree", err);
    }
    uint32_t shared_axis = left->rank - 1;
    if (right->rank == 2) {
        left->sizes[left->rank++] = 1;
    }
    if (!elementwise(call, result, err)) {
        return false;
    }
    Opcode sum = result->type.dtype == ECSD_BOOL ? OP_OR : OP_ADD;
    *result = axis_fold(call->compiler, *result, shared_axis, sum);
    return true;
}

static bool dot(const Call *call, Operand *result, Error *err) {
    bool scales =
        call->arguments[0].type.shape.rank == 0 || call->arguments[1].type.shape.rank == 0;
    return (scales ? elementwise : matrix_product)(call, result, err);
}

// a[i] * b[j] - a[j] * b[i]
static Operand minor(const Call *call, uint32_t i, uint32_t j) {
    Operand a = call->arguments[0];
    Operand b = call->arguments[1];
    Operand b_i = axis_element(call->compiler, b, 0, i);
    Operand b_j = axis_element(call->compiler, b, 0, j);
    Operand first = map(call, OP_MULTIPLY, axis_element(call->compiler, a, 0, i), &b_j);
    Operand second = map(call, OP_MULTIPLY, axis_element(call->compiler, a, 0, j), &b_i);
    return map(call, OP_SUBTRACT, first, &second);
}

static bool cross(const Call *call, Operand *result, Error *err) {
    const Shape *shape = &call->arguments[0].type.shape;
    if (!shape_equal(shape, &call->arguments[1].type.shape) || shape->rank != 1 ||
        shape->sizes[0] < 2 || shape->sizes[0] > 3) {
        return refuse_shapes(call, "two vectors of 2, or of 3, elements", err);
    }
    if (!unify(call, err)) {
        return false;
    }
    if (shape->sizes[0] == 2) {
        *result = minor(call, 0, 1);
        return true;
    }
    Operand items[3];
    for (uint32_t i = 0; i < 3; i++) {
        items[i] = minor(call, (i + 1) % 3, (i + 2) % 3);
    }
    return axis_stack(call->compiler, items, 3, result, err);
}

enum {
    DTYPES_BITS = DTYPES_INTEGER | DTYPES_BOOL,
};

static const Function FUNCTIONS[] = {
    {"+", 2, elementwise, OP_ADD, DTYPES_NUMERIC, KEEP},
    {"-", 2, elementwise, OP_SUBTRACT, DTYPES_NUMBER, KEEP},
    {"*", 2, elementwise, OP_MULTIPLY, DTYPES_NUMERIC, KEEP},
    {"/", 2, elementwise, OP_DIVIDE, DTYPES_NUMERIC, TO_FLOAT64},
    {"//", 2, elementwise, OP_FLOOR_DIVIDE, DTYPES_NUMERIC, BOOL_TO_INT8},
    {"%", 2, elementwise, OP_MODULO, DTYPES_NUMERIC, BOOL_TO_INT8},
    {"**", 2, power, OP_POWER, DTYPES_NUMERIC, BOOL_TO_INT8},
    {"@", 2, matrix_product, OP_MULTIPLY, DTYPES_NUMERIC, KEEP},
    {"+", 1, identity, OP_COPY, DTYPES_NUMBER, KEEP},
    {"-", 1, elementwise, OP_NEGATE, DTYPES_NUMBER, KEEP},
    {"==", 2, compare, OP_EQUAL, DTYPES_ANY, KEEP},
    {"!=", 2, compare, OP_NOT_EQUAL, DTYPES_ANY, KEEP},
    {"<", 2, compare, OP_LESS, DTYPES_NUMERIC, KEEP},
    {"<=", 2, compare, OP_LESS_EQUAL, DTYPES_NUMERIC, KEEP},
    {">", 2, compare_reversed, OP_LESS, DTYPES_NUMERIC, KEEP},
    {">=", 2, compare_reversed, OP_LESS_EQUAL, DTYPES_NUMERIC, KEEP},
    {"and", 2, elementwise, OP_AND, DTYPES_NUMERIC, TO_BOOL},
    {"or", 2, elementwise, OP_OR, DTYPES_NUMERIC, TO_BOOL},
    {"not", 1, elementwise, OP_INVERT, DTYPES_NUMERIC, TO_BOOL},
    {"&", 2, elementwise, OP_AND, DTYPES_BITS, KEEP},
    {"|", 2, elementwise, OP_OR, DTYPES_BITS, KEEP},
    {"^", 2, elementwise, OP_XOR, DTYPES_BITS, KEEP},
    {"~", 1, elementwise, OP_INVERT, DTYPES_BITS, KEEP},
    {"<<", 2, elementwise, OP_SHIFT_LEFT, DTYPES_BITS, BOOL_TO_INT8},
    {">>", 2, elementwise, OP_SHIFT_RIGHT, DTYPES_BITS, BOOL_TO_INT8},
    {"abs", 1, elementwise, OP_ABS, DTYPES_NUMERIC, KEEP},
    {"sign", 1, elementwise, OP_SIGN, DTYPES_NUMBER, KEEP},
    {"min", 2, elementwise, OP_MIN, DTYPES_NUMERIC, KEEP},
    {"max", 2, elementwise, OP_MAX, DTYPES_NUMERIC, KEEP},
    {"clip", 3, clip, OP_COPY, DTYPES_NUMERIC, KEEP},
    {"where", 3, where, OP_SELECT, DTYPES_ANY, KEEP},
    {"isnan", 1, is_nan, OP_NOT_EQUAL, DTYPES_NUMERIC, KEEP},
    {"floor", 1, rounding, OP_FLOOR, DTYPES_NUMERIC, KEEP},
    {"ceil", 1, rounding, OP_CEIL, DTYPES_NUMERIC, KEEP},
    {"round", 1, rounding, OP_ROUND, DTYPES_NUMERIC, KEEP},
    {"trunc", 1, rounding, OP_TRUNC, DTYPES_NUMERIC, KEEP},
    {"sqrt", 1, elementwise, OP_SQRT, DTYPES_NUMERIC, TO_FLOAT},
    {"exp", 1, elementwise, OP_EXP, DTYPES_NUMERIC, TO_FLOAT},
    {"log", 1, elementwise, OP_LOG, DTYPES_NUMERIC, TO_FLOAT},
    {"log2", 1, elementwise, OP_LOG2, DTYPES_NUMERIC, TO_FLOAT},
    {"log10", 1, elementwise, OP_LOG10, DTYPES_NUMERIC, TO_FLOAT},
    {"sin", 1, elementwise, OP_SIN, DTYPES_NUMERIC, TO_FLOAT},
    {"cos", 1, elementwise, OP_COS, DTYPES_NUMERIC, TO_FLOAT},
    {"tan", 1, elementwise, OP_TAN, DTYPES_NUMERIC, TO_FLOAT},
    {"asin", 1, elementwise, OP_ASIN, DTYPES_NUMERIC, TO_FLOAT},
    {"acos", 1, elementwise, OP_ACOS, DTYPES_NUMERIC, TO_FLOAT},
    {"atan", 1, elementwise, OP_ATAN, DTYPES_NUMERIC, TO_FLOAT},
    {"tanh", 1, elementwise, OP_TANH, DTYPES_NUMERIC, TO_FLOAT},
    {"atan2", 2, elementwise, OP_ATAN2, DTYPES_NUMERIC, TO_FLOAT},
    {"hypot", 2, elementwise, OP_HYPOT, DTYPES_NUMERIC, TO_FLOAT},
    {"sum", 1, fold, OP_ADD, DTYPES_NUMERIC, TO_64_BITS},
    {"min", 1, fold, OP_MIN, DTYPES_NUMERIC, KEEP},
    {"max", 1, fold, OP_MAX, DTYPES_NUMERIC, KEEP},
    {"any", 1, fold, OP_OR, DTYPES_NUMERIC, TO_BOOL},
    {"all", 1, fold, OP_AND, DTYPES_NUMERIC, TO_BOOL},
    {"mean", 1, mean, OP_ADD, DTYPES_NUMERIC, TO_FLOAT64},
    {"norm", 1, norm, OP_ADD, DTYPES_NUMERIC, TO_FLOAT64},
    {"normalize", 1, normalize, OP_ADD, DTYPES_NUMERIC, TO_FLOAT64},
    {"dot", 2, dot, OP_MULTIPLY, DTYPES_NUMERIC, KEEP},
    {"cross", 2, cross, OP_MULTIPLY, DTYPES_NUMBER, KEEP},
};

static bool refuse_unknown(Compiler *compiler, Text name, size_t count, Error *err) {
    // These are no functions of values, but a typing mistake may have meant them.
    static const char *const others[] = {"has", "random", "despawn", "spawn", "add", "remove"};
    Suggestion near = {.typed = name};
    for (size_t i = 0; i < G_N_ELEMENTS(FUNCTIONS); i++) {
        const Function *function = &FUNCTIONS[i];
        if (text_equal(name, text_from(function->name))) {
            return REFUSE(compiler, err, "'%s' takes %zu argument%s, got %zu", function->name,
                          function->arity, function->arity == 1 ? "" : "s", count);
        }
        suggestion_offer(&near, text_from(function->name));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        suggestion_offer(&near, text_from(others[i]));
    }
    for (EcsdDtype dtype = ECSD_BOOL; dtype <= ECSD_ENTITY; dtype++) {
        suggestion_offer(&near, text_from(ecsd_dtype_name(dtype)));
    }
    if (near.nearest.size > 0 && text_equal(near.nearest, name)) {
        return REFUSE(compiler, err, "'%.*s' is a statement, and has no value", TEXT_ARGS(name));
    }
    error_set(err, ECSD_BAD_EXPRESSION, "there is no function '%.*s'", TEXT_ARGS(name));
    suggestion_append(&near, err);
    return fail_at(compiler->position, err);
}

static bool cast(const Call *call, EcsdDtype dtype, Operand *result, Error *err) {
    if (call->count != 1 || call->axis != NULL) {
        return REFUSE(call->compiler, err, "'%.*s' takes 1 argument", TEXT_ARGS(call->name));
    }
    *result = call->arguments[0];
    return check_dtype(call->compiler, result, DTYPES_NUMERIC, call->name, err) &&
           operand_convert(call->compiler, result, dtype, err);
}

bool apply_function(Compiler *compiler, Text name, Operand *arguments, size_t count,
                    const int64_t *axis, Operand *result, Error *err) {
    Call call = {compiler, NULL, name, arguments, count, axis};
    EcsdDtype dtype = ECSD_BOOL;
    if (ecsd_dtype_find(name.data, name.size, &dtype) && dtype_in(dtype, DTYPES_NUMERIC)) {
        return cast(&call, dtype, result, err);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(FUNCTIONS); i++) {
        const Function *function = &FUNCTIONS[i];
        if (function->arity != count || !text_equal(name, text_from(function->name))) {
            continue;
        }
        bool folds = function->apply == fold || function->apply == mean || function->apply == norm;
        if (axis != NULL && !folds) {
            return REFUSE(compiler, err, "'%s' takes no axis here", function->name);
        }
        call.function = function;
        return function->apply(&call, result, err);
    }
    return refuse_unknown(compiler, name, count, err);
}
