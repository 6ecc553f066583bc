// Compiles assignments, branches and effects.
#include "server/expr/compiler.h"

static const char *const EFFECT_NAMES[] = {
    [EFFECT_DESPAWN] = "despawn",
    [EFFECT_REMOVE] = "remove",
    [EFFECT_ADD] = "add",
    [EFFECT_SPAWN] = "spawn",
};

// Stores a value that has the target's type, in all rows.
static bool store(Compiler *compiler, const Syntax *target, Variable *variable, Operand value,
                  Error *err) {
    if (target->kind == SYNTAX_NAME) {
        variable->value = value;
        return true;
    }
    Operand whole;
    return compile_expression(compiler, target->first, &whole, err) &&
           index_write(compiler, &whole, target->first->next, value, err) &&
           store(compiler, target->first, variable, whole, err);
}

// The field or local that a target such as `position[1]` is part of.
static bool resolve_target(Compiler *compiler, const Syntax **target, Variable **variable,
                           Error *err) {
    while ((*target)->kind == SYNTAX_INDEX) {
        *target = (*target)->first;
    }
    if ((*target)->kind != SYNTAX_NAME) {
        return REFUSE(compiler, err, "only a field or a local, or a part of one, can be assigned");
    }
    if (!resolve_variable(compiler, *target, variable, err)) {
        return false;
    }
    const Binding *binding = variable_binding(compiler, *variable);
    if ((*variable)->scope == NULL && (binding == NULL || binding->symbol.kind != SYMBOL_FIELD)) {
        return REFUSE(
            compiler, err,
            "'%.*s' cannot be assigned; only locals and the fields in the entity's own row can",
            TEXT_ARGS((*target)->text));
    }
    return true;
}

// A local takes the type of what it is given. Inside a branch it must hold the old value too.
static bool assign_local(Compiler *compiler, Variable *local, Operand value, Error *err) {
    Operand both[] = {value, local->value};
    Type type;
    if (local->scope == compiler->reached) {
        local->value = value;
        return true;
    }
    if (!operands_promoted(compiler, both, 2, TEXT("="), &type, err) ||
        !operands_convert(compiler, both, 2, type, err) ||
        !operands_broadcast(compiler, both, 2, TEXT("="), err)) {
        return false;
    }
    local->value = operand_select(compiler, compiler->reached, both[0], both[1]);
    return true;
}

static bool assignment(Compiler *compiler, const Syntax *syntax, Error *err) {
    const Syntax *target = syntax->first;
    const Syntax *name = target;
    Variable *variable = NULL;
    Operand old;
    Operand value;
    if (!resolve_target(compiler, &name, &variable, err) ||
        !compile_expression(compiler, target, &old, err) ||
        !compile_expression(compiler, target->next, &value, err)) {
        return false;
    }
    compiler->position = syntax->position;
    if (syntax->text.size > 0 &&
        !apply_function(compiler, syntax->text, (Operand[]){old, value}, 2, NULL, &value, err)) {
        return false;
    }
    Binding *field = variable_binding(compiler, variable);
    if (field == NULL && target == name) {
        return assign_local(compiler, variable, value, err);
    }
    if (field != NULL) {
        field->written = true;
        variable->written_rows =
            graph_or(&compiler->graph, variable->written_rows, compiler->reached);
    } else if (old.type.weak && !type_equal(&old.type, &value.type)) {
        // `let v = [0, 0]; v[0] = 0.5` must not truncate.
        Type type = type_promote(&old.type, &value.type);
        if (dtype_in(value.type.dtype, DTYPES_NUMERIC) &&
            (!operands_convert(compiler, &variable->value, 1, type, err) ||
             !compile_expression(compiler, target, &old, err))) {
            return false;
        }
    }
    return operand_conform(compiler, &value, &old.type, name->text, err) &&
           store(compiler, target, variable,
                 operand_select(compiler, compiler->reached, value, old), err);
}

static bool branches(Compiler *compiler, const Syntax *syntax, Error *err) {
    Graph *graph = &compiler->graph;
    Node *outer = compiler->reached;
    const Syntax *next = syntax->first;
    for (; next != NULL && next->kind != SYNTAX_BLOCK; next = next->next->next) {
        Node *undecided = compiler->reached;
        Node *holds = NULL;
        if (!compile_condition(compiler, next, &holds, err)) {
            return false;
        }
        compiler->reached = graph_and(graph, undecided, holds);
        if (!compile_block(compiler, next->next, err)) {
            return false;
        }
        compiler->reached = graph_and_not(graph, undecided, holds);
    }
    bool ok = next == NULL || compile_block(compiler, next, err);
    compiler->reached = outer;
    return ok;
}

static bool effect_component(Compiler *compiler, const Syntax *syntax, Effect *effect, Error *err) {
    Symbol symbol;
    bool takes_prefab = effect->kind == EFFECT_SPAWN && effect->prefab == 0;
    if (!resolve_component(compiler, syntax, takes_prefab ? NAME_TEMPLATE : NAME_COMPONENT, &symbol,
                           err)) {
        return false;
    }
    if (symbol.kind == SYMBOL_PREFAB) {
        effect->prefab = symbol_prefab(&symbol);
        return true;
    }
    uint32_t component = symbol.owner;
    for (size_t i = 0; i < effect->component_count; i++) {
        if (effect->components[i] == component) {
            return REFUSE(compiler, err, "'%.*s' is named twice", TEXT_ARGS(syntax->text));
        }
    }
    effect->components[effect->component_count++] = component;
    return true;
}

static bool effect_value(Compiler *compiler, const Syntax *syntax, Effect *effect, Error *err) {
    Name name = {.role = NAME_NEW_FIELD,
                 .text = syntax->label,
                 .within = effect->components,
                 .within_count = effect->component_count};
    Symbol field;
    Operand value;
    compiler->position = syntax->position;
    if (name.text.size == 0) {
        return REFUSE(compiler, err, "expected 'field = value'; the components come first");
    }
    if (!resolve_name(compiler, name, &field, NULL, err)) {
        return false;
    }
    if (field.type.dtype == ECSD_OBJECT) {
        return REFUSE(compiler, err, "'%.*s' is an object, which expressions cannot make",
                      TEXT_ARGS(name.text));
    }
    for (size_t i = 0; i < effect->value_count; i++) {
        const Symbol *given = &effect->values[i].field;
        if (given->kind == field.kind && given->owner == field.owner &&
            given->index == field.index) {
            return REFUSE(compiler, err, "'%.*s' is given twice", TEXT_ARGS(name.text));
        }
    }
    if (!compile_expression(compiler, syntax, &value, err) ||
        !operand_conform(compiler, &value, &field.type, name.text, err)) {
        return false;
    }
    effect->values[effect->value_count++] = (EffectValue){field, operand_output(compiler, &value)};
    return true;
}

static bool check_effect_arguments(const Effect *effect, const Syntax *more, Error *err) {
    static const char *const wanted[] = {
        [EFFECT_DESPAWN] = "no arguments",
        [EFFECT_REMOVE] = "one component, and perhaps a target",
        [EFFECT_ADD] = "one component, and then values for its fields",
    };
    bool fits = more == NULL || effect->kind == EFFECT_ADD ||
                (effect->kind == EFFECT_REMOVE && more->next == NULL &&
                 text_equal(more->label, TEXT("target")));
    return effect->kind == EFFECT_SPAWN ||
           (effect->component_count == (effect->kind != EFFECT_DESPAWN) && fits) ||
           FAIL_AT(effect->position, err, "'%s' takes %s", EFFECT_NAMES[effect->kind],
                   wanted[effect->kind]);
}

static bool stage(Compiler *compiler, const Syntax *call, EffectKind kind, Error *err) {
    Program *program = compiler->program;
    Effect effect = {
        .kind = kind,
        .position = call->position,
        .rows = compiler_output(compiler, compiler->reached),

        .components = program_allocate(program, call->children * sizeof(uint32_t)),
        .values = program_allocate(program, call->children * sizeof(EffectValue)),
    };
    const Syntax *next = call->first;
    for (; next != NULL && next->label.size == 0 && kind != EFFECT_DESPAWN; next = next->next) {
        if (!effect_component(compiler, next, &effect, err)) {
            return false;
        }
    }
    if (!check_effect_arguments(&effect, next, err)) {
        return false;
    }
    for (; next != NULL; next = next->next) {
        if (!effect_value(compiler, next, &effect, err)) {
            return false;
        }
    }
    g_array_append_val(program->effects, effect);
    return true;
}

static bool statement(Compiler *compiler, const Syntax *syntax, Error *err) {
    Operand value;
    compiler->position = syntax->position;
    if (syntax->kind == SYNTAX_ASSIGN) {
        return assignment(compiler, syntax, err);
    }
    if (syntax->kind == SYNTAX_IF) {
        return branches(compiler, syntax, err);
    }
    if (syntax->kind == SYNTAX_LET) {
        if (!compile_expression(compiler, syntax->first, &value, err)) {
            return false;
        }
        declare_local(compiler, syntax->text, value);
        return true;
    }
    for (EffectKind kind = 0; kind < G_N_ELEMENTS(EFFECT_NAMES); kind++) {
        if (syntax->kind == SYNTAX_CALL &&
            text_equal(syntax->text, text_from(EFFECT_NAMES[kind]))) {
            return stage(compiler, syntax, kind, err);
        }
    }
    return compile_expression(compiler, syntax, &value, err) &&
           REFUSE(compiler, err,
                  "this value is not used; a statement assigns, or stages an effect");
}

bool compile_block(Compiler *compiler, const Syntax *block, Error *err) {
    size_t outer_locals = compiler->locals->len;
    for (const Syntax *next = block->first; next != NULL; next = next->next) {
        if (!statement(compiler, next, err)) {
            return false;
        }
    }
    forget_locals(compiler, outer_locals);
    return true;
}
