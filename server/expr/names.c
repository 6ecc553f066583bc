// What names mean: locals first, then whatever the resolver knows, then the language's own.
#include <math.h>

#include "server/expr/compiler.h"

static const struct {
    const char *name;
    SymbolKind kind;
} BUILTINS[] = {{"dt", SYMBOL_DT}, {"tick", SYMBOL_TICK}, {"id", SYMBOL_ID}};

static const struct {
    const char *name;
    EcsdDtype dtype;
    double value;
} CONSTANTS[] = {
    {"true", ECSD_BOOL, 1},     {"false", ECSD_BOOL, 0},    {"True", ECSD_BOOL, 1},
    {"False", ECSD_BOOL, 0},    {"pi", ECSD_FLOAT64, G_PI}, {"inf", ECSD_FLOAT64, INFINITY},
    {"nan", ECSD_FLOAT64, NAN},
};

static Variable *new_variable(Compiler *compiler, Operand value) {
    Variable *variable = g_new0(Variable, 1);
    variable->value = value;
    g_ptr_array_add(compiler->variables, variable);
    return variable;
}

void declare_local(Compiler *compiler, Text name, Operand value) {
    Variable *local = new_variable(compiler, value);
    local->name = name;
    local->scope = compiler->reached;
    local->shadowed = g_hash_table_lookup(compiler->locals_by_name, &name);
    g_hash_table_insert(compiler->locals_by_name, &local->name, local);
    g_ptr_array_add(compiler->locals, local);
}

void forget_locals(Compiler *compiler, size_t keep) {
    while (compiler->locals->len > keep) {
        Variable *local = g_ptr_array_steal_index(compiler->locals, compiler->locals->len - 1);
        g_hash_table_insert(compiler->locals_by_name, &local->name, local->shadowed);
    }
}

Binding *variable_binding(const Compiler *compiler, const Variable *variable) {
    if (variable->initial == NULL) {
        return NULL;
    }
    return &g_array_index(compiler->program->bindings, Binding, variable->binding);
}

// Two names for one thing, such as `hp` and `Health.hp`, share a variable.
static Variable *bind(Compiler *compiler, const Symbol *symbol) {
    GArray *bindings = compiler->program->bindings;
    for (size_t i = 0; i < bindings->len; i++) {
        const Symbol *known = &program_binding(compiler->program, i)->symbol;
        if (known->kind == symbol->kind && known->owner == symbol->owner &&
            known->index == symbol->index) {
            return compiler->bound->pdata[i];
        }
    }
    Level level = symbol_is_column(symbol) ? LEVEL_ROW : LEVEL_RUN;
    const Type *type = symbol_is_fetcher(symbol) ? &(Type){.dtype = ECSD_UINT64} : &symbol->type;
    Node *node = graph_binding(&compiler->graph, bindings->len, type, level);
    Variable *variable = new_variable(compiler, (Operand){node, symbol->type});
    variable->binding = bindings->len;
    variable->initial = node;
    variable->written_rows = graph_constant(&compiler->graph, ECSD_BOOL, false);
    Binding binding = {.symbol = *symbol, .written_rows = EVERY_ROW};
    g_array_append_val(bindings, binding);
    g_ptr_array_add(compiler->bound, variable);
    return variable;
}

Variable *bind_builtin(Compiler *compiler, SymbolKind kind, uint32_t number) {
    static const Type types[] = {
        [SYMBOL_DT] = {.dtype = ECSD_FLOAT64, .weak = true},
        [SYMBOL_TICK] = {.dtype = ECSD_INT64},
        [SYMBOL_RANDOM_KEY] = {.dtype = ECSD_UINT64},
        [SYMBOL_TEXT] = {.dtype = ECSD_STR},
        [SYMBOL_ID] = {.dtype = ECSD_ENTITY},
        [SYMBOL_HAS] = {.dtype = ECSD_BOOL},
    };
    return bind(compiler, &(Symbol){.kind = kind, .owner = number, .type = types[kind]});
}

bool resolve_name(Compiler *compiler, Name name, Symbol *symbol, Suggestion *near, Error *err) {
    *symbol = (Symbol){0};
    name.section = compiler->section;
    if (!compiler->resolver->resolve(compiler->resolver->context, &name, symbol, near, err)) {
        return fail_at(compiler->position, err);
    }
    char *kept = program_allocate(compiler->program, name.text.size);
    name.text.data = memcpy(kept, name.text.data, name.text.size);
    Lookup lookup = {name, *symbol};
    g_array_append_val(compiler->program->lookups, lookup);
    return true;
}

bool resolve_component(Compiler *compiler, const Syntax *syntax, NameRole role, Symbol *symbol,
                       Error *err) {
    compiler->position = syntax->position;
    if (syntax->kind != SYNTAX_NAME || syntax->first != NULL || syntax->label.size > 0) {
        return REFUSE(compiler, err, "expected the name of a component");
    }
    return resolve_name(compiler, (Name){.role = role, .text = syntax->text}, symbol, NULL, err);
}

// Fails only as the resolver does.
static bool is_component(Compiler *compiler, const Syntax *syntax, bool *found, Error *err) {
    Symbol symbol = {0};
    Name name = {.role = NAME_QUALIFIER, .text = syntax->text};
    bool ok = syntax->kind != SYNTAX_NAME || resolve_name(compiler, name, &symbol, NULL, err);
    *found = symbol.kind == SYMBOL_COMPONENT;
    return ok;
}

// Parts `holder.Component.field`, where the first two may each be missing. The name lives as long
// as the program.
static bool split_name(Compiler *compiler, const Syntax *syntax, const Syntax **holder, Text *name,
                       Error *err) {
    bool is_qualified = false;
    *holder = syntax->first;
    *name = syntax->text;
    if (*holder != NULL && !is_component(compiler, *holder, &is_qualified, err)) {
        return false;
    }
    if (is_qualified) {
        Text component = (*holder)->text;
        char *joined = g_strdup_printf("%.*s.%.*s", (int)component.size, component.data,
                                       (int)name->size, name->data);
        g_ptr_array_add(compiler->program->owned, joined);
        *name = text_from(joined);
        compiler->position = (*holder)->position;
        *holder = (*holder)->first;
    }
    return true;
}

static void pass_over_unless(Compiler *compiler, Node *present) {
    Node *lacking = graph_and_not(&compiler->graph, compiler->reached, present);
    compiler->passed_over = graph_or(&compiler->graph, compiler->passed_over, lacking);
}

// What a fetcher gives for some entities, as a variable that cannot be assigned.
static Variable *fetch(Compiler *compiler, const Symbol *symbol, Node *ids) {
    Graph *graph = &compiler->graph;
    if (symbol->kind == SYMBOL_OTHERS_FIELD) {
        Node *has = bind_builtin(compiler, SYMBOL_OTHERS_HAS, symbol->owner)->initial;
        pass_over_unless(compiler, graph_fetch(graph, ids, has, &(Type){.dtype = ECSD_BOOL}));
    }
    Node *values = graph_fetch(graph, ids, bind(compiler, symbol)->initial, &symbol->type);
    return new_variable(compiler, (Operand){values, symbol->type});
}

static bool resolve_usable(Compiler *compiler, Name name, Symbol *symbol, Suggestion *near,
                           Error *err) {
    if (!resolve_name(compiler, name, symbol, near, err)) {
        return false;
    }
    if (symbol->type.dtype == ECSD_OBJECT) {
        return REFUSE(compiler, err, "'%.*s' is an object, which expressions cannot use",
                      TEXT_ARGS(name.text));
    }
    return check_elements(compiler, &symbol->type.shape, err);
}

static bool resolve_others(Compiler *compiler, const Syntax *holder, Text name, Variable **variable,
                           Error *err) {
    Operand entity;
    Symbol symbol;
    if (!compile_expression(compiler, holder, &entity, err)) {
        return false;
    }
    // An id that comes as a parameter is a plain integer.
    bool is_id =
        entity.type.dtype == ECSD_ENTITY || (entity.type.weak && entity.type.dtype == ECSD_INT64);
    if (!is_id || operand_elements(&entity) != 1) {
        return REFUSE(compiler, err, "expected a component or an entity before '.%.*s', got %s",
                      TEXT_ARGS(name), type_text(&entity.type).text);
    }
    if (!resolve_usable(compiler, (Name){.role = NAME_OTHERS_FIELD, .text = name}, &symbol, NULL,
                        err)) {
        return false;
    }
    *variable = fetch(compiler, &symbol, entity.node);
    return true;
}

static Variable *find_in_language(Compiler *compiler, Suggestion *near) {
    for (size_t i = 0; i < G_N_ELEMENTS(BUILTINS); i++) {
        if (text_equal(near->typed, text_from(BUILTINS[i].name))) {
            return bind_builtin(compiler, BUILTINS[i].kind, 0);
        }
        suggestion_offer(near, text_from(BUILTINS[i].name));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(CONSTANTS); i++) {
        if (text_equal(near->typed, text_from(CONSTANTS[i].name))) {
            Graph *graph = &compiler->graph;
            EcsdDtype dtype = CONSTANTS[i].dtype;
            Node *node = graph_cast(graph, graph_float(graph, CONSTANTS[i].value), dtype);
            Type type = {.dtype = dtype, .weak = dtype != ECSD_BOOL};
            return new_variable(compiler, (Operand){node, type});
        }
        suggestion_offer(near, text_from(CONSTANTS[i].name));
    }
    return NULL;
}

static bool resolve_outside(Compiler *compiler, Text name, Variable **variable, Error *err) {
    Symbol symbol;
    Suggestion near = {.typed = name};
    if (!resolve_usable(compiler, (Name){.role = NAME_VALUE, .text = name}, &symbol, &near, err)) {
        return false;
    }
    if (symbol_is_fetcher(&symbol)) {
        *variable = fetch(compiler, &symbol, bind_builtin(compiler, SYMBOL_ID, 0)->initial);
        return true;
    }
    bool known = symbol.kind != SYMBOL_UNKNOWN;
    *variable = known ? bind(compiler, &symbol) : find_in_language(compiler, &near);
    if (*variable != NULL) {
        g_hash_table_insert(compiler->bound_by_name, g_memdup2(&name, sizeof name), *variable);
        return true;
    }
    for (size_t i = 0; i < compiler->locals->len; i++) {
        suggestion_offer(&near, ((const Variable *)compiler->locals->pdata[i])->name);
    }
    error_set(err, ECSD_BAD_EXPRESSION, "there is no field, parameter or local '%.*s'",
              TEXT_ARGS(name));
    suggestion_append(&near, err);
    return fail_at(compiler->position, err);
}

bool resolve_variable(Compiler *compiler, const Syntax *syntax, Variable **variable, Error *err) {
    const Syntax *holder = NULL;
    Text name;
    compiler->position = syntax->position;
    if (!split_name(compiler, syntax, &holder, &name, err)) {
        return false;
    }
    if (holder != NULL) {
        return resolve_others(compiler, holder, name, variable, err);
    }
    *variable = g_hash_table_lookup(compiler->locals_by_name, &name);
    if (*variable == NULL) {
        *variable = g_hash_table_lookup(compiler->bound_by_name, &name);
    }
    if (*variable == NULL && !resolve_outside(compiler, name, variable, err)) {
        return false;
    }
    const Binding *binding = variable_binding(compiler, *variable);
    if (binding != NULL && binding->symbol.optional) {
        pass_over_unless(compiler,
                         bind_builtin(compiler, SYMBOL_HAS, binding->symbol.owner)->initial);
    }
    return true;
}
