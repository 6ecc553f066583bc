// Casting, promotion and broadcasting.
#include "server/expr/compiler.h"

Operand operand_integer(Compiler *compiler, int64_t value) {
    return (Operand){graph_constant(&compiler->graph, ECSD_INT64, (uint64_t)value),
                     {.dtype = ECSD_INT64, .weak = true}};
}

Operand operand_mask(Node *mask) {
    return (Operand){mask, {.dtype = ECSD_BOOL}};
}

uint32_t operand_elements(const Operand *operand) {
    return (uint32_t)shape_elements(&operand->type.shape);
}

Output compiler_output(Compiler *compiler, Node *node) {
    g_ptr_array_add(compiler->outputs, node);
    return compiler->outputs->len - 1;
}

Output operand_output(Compiler *compiler, const Operand *operand) {
    return compiler_output(
        compiler, graph_per_row(&compiler->graph, operand->node, operand_elements(operand)));
}

bool check_dtype(Compiler *compiler, const Operand *operand, unsigned dtypes, Text user,
                 Error *err) {
    return dtype_in(operand->type.dtype, dtypes) ||
           REFUSE(compiler, err, "'%.*s' does not work on %s", TEXT_ARGS(user),
                  type_text(&operand->type).text);
}

bool check_elements(Compiler *compiler, const Shape *shape, Error *err) {
    double elements = 1;
    for (uint32_t axis = 0; axis < shape->rank; axis++) {
        elements *= shape->sizes[axis];
    }
    if (elements > MAX_VALUE_ELEMENTS) {
        error_set(err, ECSD_LIMIT, "a value may have %d elements, this one has %.0f",
                  MAX_VALUE_ELEMENTS, elements);
        return fail_at(compiler->position, err);
    }
    return true;
}

void operand_cast(Compiler *compiler, Operand *operand, EcsdDtype dtype) {
    operand->node = graph_cast(&compiler->graph, operand->node, dtype);
    operand->type.dtype = dtype;
    operand->type.weak = false;
}

bool operand_convert(Compiler *compiler, Operand *operand, EcsdDtype dtype, Error *err) {
    Node *node = operand->node;
    bool narrows = operand->type.weak && node->dtype == ECSD_INT64 &&
                   dtype_in(dtype, DTYPES_INTEGER) && dtype_lowest(dtype) != INT64_MIN;
    if (narrows && node->level == LEVEL_RUN) {
        RangeCheck check = {compiler_output(compiler, node), node->elements, dtype,
                            compiler->position};
        g_array_append_val(compiler->program->range_checks, check);
    }
    if (narrows && node->level == LEVEL_CONSTANT &&
        !check_fits((int64_t)node->bits, dtype, compiler->position, err)) {
        return false;
    }
    operand_cast(compiler, operand, dtype);
    return true;
}

void operand_broadcast(Compiler *compiler, Operand *operand, const Shape *shape) {
    const Shape *own = &operand->type.shape;
    uint32_t outer = operand_elements(operand);
    uint32_t inner = 1;
    for (uint32_t place = 1; place <= shape->rank; place++) {
        uint32_t size = shape->sizes[shape->rank - place];
        if (place <= own->rank && own->sizes[own->rank - place] == size) {
            outer /= size;
        } else {
            Stride part = {.group = inner * size, .width = inner};
            operand->node = graph_move(&compiler->graph, OP_REPEAT, part, outer,
                                       (Node *[MAX_OPERANDS]){operand->node});
        }
        inner *= size;
    }
    operand->type.shape = *shape;
}

bool operand_conform(Compiler *compiler, Operand *operand, const Type *type, Text place,
                     Error *err) {
    Shape both;
    // As in numpy, leading axes of size 1 do not count.
    if (!shape_broadcast(&operand->type.shape, &type->shape, &both) ||
        shape_elements(&both) != shape_elements(&type->shape) ||
        (operand->type.dtype == ECSD_STR) != (type->dtype == ECSD_STR)) {
        return REFUSE(compiler, err, "cannot store %s in '%.*s', which takes %s",
                      type_text(&operand->type).text, TEXT_ARGS(place), type_text(type).text);
    }
    if (!operand_convert(compiler, operand, type->dtype, err)) {
        return false;
    }
    operand_broadcast(compiler, operand, &both);
    operand->type = *type;
    return true;
}

static bool refuse_pair(Compiler *compiler, const Type *a, const Type *b, Text user, Error *err) {
    return REFUSE(compiler, err, "'%.*s' cannot combine %s and %s", TEXT_ARGS(user),
                  type_text(a).text, type_text(b).text);
}

bool operands_promoted(Compiler *compiler, const Operand *operands, size_t count, Text user,
                       Type *type, Error *err) {
    // Plain numbers join last, so that the order of the operands does not matter.
    Type strong = {.dtype = ECSD_BOOL};
    Type weak = {.dtype = ECSD_INT64, .weak = true};
    size_t weak_count = 0;
    bool text = operands[0].type.dtype == ECSD_STR;
    for (size_t i = 0; i < count; i++) {
        const Type *next = &operands[i].type;
        if ((next->dtype == ECSD_STR) != text) {
            return refuse_pair(compiler, &operands[0].type, next, user, err);
        }
        Type *kind = next->weak ? &weak : &strong;
        *kind = type_promote(kind, next);
        weak_count += next->weak;
    }
    *type = weak_count == count ? weak : weak_count == 0 ? strong : type_promote(&strong, &weak);
    return true;
}

bool operands_convert(Compiler *compiler, Operand *operands, size_t count, Type type, Error *err) {
    for (size_t i = 0; i < count; i++) {
        if (!operand_convert(compiler, &operands[i], type.dtype, err)) {
            return false;
        }
        operands[i].type.weak = type.weak;
    }
    return true;
}

bool operands_broadcast(Compiler *compiler, Operand *operands, size_t count, Text user,
                        Error *err) {
    Type all = operands[0].type;
    for (size_t i = 1; i < count; i++) {
        if (!shape_broadcast(&all.shape, &operands[i].type.shape, &all.shape)) {
            return refuse_pair(compiler, &all, &operands[i].type, user, err);
        }
    }
    if (!check_elements(compiler, &all.shape, err)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        operand_broadcast(compiler, &operands[i], &all.shape);
    }
    return true;
}

Operand operand_select(Compiler *compiler, Node *rows, Operand yes, Operand no) {
    Operand mask = operand_mask(rows);
    operand_broadcast(compiler, &mask, &yes.type.shape);
    return (Operand){graph_select(&compiler->graph, mask.node, yes.node, no.node), yes.type};
}
