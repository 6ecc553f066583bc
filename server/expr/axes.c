// Operations along one axis of an entity's value: indexing, slicing, stacking and folding.
#include <inttypes.h>

#include "server/expr/compiler.h"

enum {
    // numpy adds fewer elements than this from left to right, so such sums match it bit for bit.
    SHORT_AXIS = 8,
};

// Some of the positions along one axis.
typedef struct Cut {
    uint32_t axis, from, size;
    Node *computed; // the one position, if it is known only at run time
    bool drops_axis;
} Cut;

static void insert_axis(Shape *shape, uint32_t axis, uint32_t size) {
    memmove(&shape->sizes[axis + 1], &shape->sizes[axis], (shape->rank - axis) * sizeof size);
    shape->sizes[axis] = size;
    shape->rank++;
}

static void remove_axis(Shape *shape, uint32_t axis) {
    shape->rank--;
    for (; axis < shape->rank; axis++) {
        shape->sizes[axis] = shape->sizes[axis + 1];
    }
}

// Takes the cut out of `whole` or, given a replacement, puts that in.
static Node *move_cut(Compiler *compiler, const Operand *whole, const Cut *cut, Node *replacement) {
    const Shape *shape = &whole->type.shape;
    uint32_t inner = 1;
    for (uint32_t axis = cut->axis + 1; axis < shape->rank; axis++) {
        inner *= shape->sizes[axis];
    }
    Stride part = {shape->sizes[cut->axis] * inner, cut->from * inner, cut->size * inner};
    Opcode fixed = replacement != NULL ? OP_PUT : OP_TAKE;
    Opcode computed = replacement != NULL ? OP_PLACE : OP_PICK;
    return graph_move(&compiler->graph, cut->computed != NULL ? computed : fixed, part,
                      operand_elements(whole) / part.group,
                      (Node *[]){whole->node, replacement, cut->computed});
}

static Operand take_cut(Compiler *compiler, Operand whole, const Cut *cut) {
    Operand part = {move_cut(compiler, &whole, cut, NULL), whole.type};
    part.type.shape.sizes[cut->axis] = cut->size;
    if (cut->drops_axis) {
        remove_axis(&part.type.shape, cut->axis);
    }
    return part;
}

static Operand axis_slice(Compiler *compiler, Operand whole, uint32_t axis, uint32_t from,
                          uint32_t size) {
    return take_cut(compiler, whole, &(Cut){.axis = axis, .from = from, .size = size});
}

Operand axis_element(Compiler *compiler, Operand whole, uint32_t axis, uint32_t index) {
    return take_cut(compiler, whole,
                    &(Cut){.axis = axis, .from = index, .size = 1, .drops_axis = true});
}

Operand axis_fold(Compiler *compiler, Operand whole, uint32_t axis, Opcode op) {
    uint32_t size = whole.type.shape.sizes[axis];
    uint32_t done = 1;
    Operand total;
    if (size < SHORT_AXIS) {
        total = axis_element(compiler, whole, axis, 0);
    } else {
        Operand pairs = axis_slice(compiler, whole, axis, 0, size / 2);
        Operand second = axis_slice(compiler, whole, axis, size / 2, size / 2);
        pairs.node = graph_map(&compiler->graph, op, pairs.node, second.node);
        total = axis_fold(compiler, pairs, axis, op);
        done = size / 2 * 2;
    }
    for (; done < size; done++) {
        Node *next = axis_element(compiler, whole, axis, done).node;
        total.node = graph_map(&compiler->graph, op, total.node, next);
    }
    return total;
}

static bool check_room_for_axis(Compiler *compiler, const Type *type, Error *err) {
    return type->shape.rank < ECSD_MAX_RANK ||
           REFUSE(compiler, err, "a value may have %d dimensions", ECSD_MAX_RANK);
}

bool axis_stack(Compiler *compiler, Operand *items, size_t count, Operand *stack, Error *err) {
    Type type;
    Text user = TEXT("[ ]");
    if (!operands_promoted(compiler, items, count, user, &type, err) ||
        !operands_convert(compiler, items, count, type, err) ||
        !operands_broadcast(compiler, items, count, user, err) ||
        !check_room_for_axis(compiler, &items[0].type, err)) {
        return false;
    }
    Shape shape = items[0].type.shape;
    insert_axis(&shape, 0, (uint32_t)count);
    if (!check_elements(compiler, &shape, err)) {
        return false;
    }
    *stack = items[0];
    operand_broadcast(compiler, stack, &shape);
    for (uint32_t i = 1; i < count; i++) {
        stack->node = move_cut(compiler, stack, &(Cut){.from = i, .size = 1}, items[i].node);
    }
    return true;
}

static bool slice_cut(Compiler *compiler, const Syntax *slice, const Type *whole, Cut *cut,
                      Error *err) {
    int64_t size = whole->shape.sizes[cut->axis];
    int64_t from = 0;
    int64_t to = size;
    for (const Syntax *bound = slice->first; bound != NULL; bound = bound->next) {
        int64_t *value = text_equal(bound->label, TEXT("from")) ? &from : &to;
        if (!compile_constant(compiler, bound, value, err)) {
            return false;
        }
        *value = *value < 0 ? MAX(*value + size, 0) : MIN(*value, size);
    }
    if (from >= to) {
        return FAIL_AT(slice->position, err, "this slice of %s is empty", type_text(whole).text);
    }
    cut->from = (uint32_t)from;
    cut->size = (uint32_t)(to - from);
    return true;
}

// A negative index counts from the end, and one that is out of range means the nearest end.
static Node *clamp_index(Compiler *compiler, Node *index, uint32_t size) {
    Graph *graph = &compiler->graph;
    Node *zero = operand_integer(compiler, 0).node;
    Node *last = operand_integer(compiler, size - 1).node;
    if (index->dtype == ECSD_UINT64) {
        index = graph_map(graph, OP_MIN, index, graph_cast(graph, last, ECSD_UINT64));
    }
    index = graph_cast(graph, index, ECSD_INT64);
    Node *from_end = graph_map(graph, OP_ADD, index, operand_integer(compiler, size).node);
    index = graph_select(graph, graph_map(graph, OP_LESS, index, zero), from_end, index);
    return graph_map(graph, OP_MIN, graph_map(graph, OP_MAX, index, zero), last);
}

static bool index_cut(Compiler *compiler, const Syntax *subscript, const Type *whole, Cut *cut,
                      Error *err) {
    Operand index;
    if (!compile_expression(compiler, subscript, &index, err)) {
        return false;
    }
    if (!dtype_in(index.type.dtype, DTYPES_INTEGER) || operand_elements(&index) != 1) {
        return FAIL_AT(subscript->position, err, "an index must be one integer, got %s",
                       type_text(&index.type).text);
    }
    int64_t size = whole->shape.sizes[cut->axis];
    cut->size = 1;
    cut->drops_axis = true;
    if (index.node->op != OP_CONSTANT) {
        cut->computed = clamp_index(compiler, index.node, (uint32_t)size);
        return true;
    }
    int64_t value = (int64_t)graph_cast(&compiler->graph, index.node, ECSD_INT64)->bits;
    if (value < -size || value >= size) {
        return FAIL_AT(subscript->position, err, "index %" PRId64 " is out of range for %s", value,
                       type_text(whole).text);
    }
    cut->from = (uint32_t)(value < 0 ? value + size : value);
    return true;
}

// `None` gives `whole` a new axis of size 1, and its cut takes all of that.
static bool compile_cut(Compiler *compiler, const Syntax *subscript, Type *whole, Cut *cut,
                        Error *err) {
    if (subscript->kind == SYNTAX_NAME && text_equal(subscript->text, TEXT("None"))) {
        if (!check_room_for_axis(compiler, whole, err)) {
            return false;
        }
        insert_axis(&whole->shape, cut->axis, 1);
        cut->size = 1;
        return true;
    }
    if (cut->axis == whole->shape.rank) {
        return FAIL_AT(subscript->position, err,
                       "too many indices: %s has no axis left for this one", type_text(whole).text);
    }
    return (subscript->kind == SYNTAX_SLICE ? slice_cut : index_cut)(compiler, subscript, whole,
                                                                     cut, err);
}

bool index_read(Compiler *compiler, Operand whole, const Syntax *subscripts, Operand *part,
                Error *err) {
    uint32_t axis = 0;
    for (const Syntax *subscript = subscripts; subscript != NULL; subscript = subscript->next) {
        Cut cut = {.axis = axis};
        if (!compile_cut(compiler, subscript, &whole.type, &cut, err)) {
            return false;
        }
        whole = take_cut(compiler, whole, &cut);
        axis += !cut.drops_axis;
    }
    *part = whole;
    return true;
}

static bool write_from_axis(Compiler *compiler, Operand *whole, const Syntax *subscript,
                            uint32_t axis, Node *part, Error *err) {
    if (subscript == NULL) {
        whole->node = part;
        return true;
    }
    Cut cut = {.axis = axis};
    Operand seen = *whole;
    if (!compile_cut(compiler, subscript, &seen.type, &cut, err)) {
        return false;
    }
    Operand inner = take_cut(compiler, seen, &cut);
    if (!write_from_axis(compiler, &inner, subscript->next, axis + !cut.drops_axis, part, err)) {
        return false;
    }
    whole->node = move_cut(compiler, &seen, &cut, inner.node);
    return true;
}

bool index_write(Compiler *compiler, Operand *whole, const Syntax *subscripts, Operand part,
                 Error *err) {
    return write_from_axis(compiler, whole, subscripts, 0, part.node, err);
}
