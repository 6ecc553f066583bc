// Compiles a program's sections in order, and ties up what they leave: stores and masks.
#include <math.h>

#include "server/expr/compiler.h"

static const struct {
    const char *name;
    Opcode combine;
} REDUCERS[] = {
    [REDUCE_COUNT] = {"count", OP_ADD}, [REDUCE_SUM] = {"sum", OP_ADD},
    [REDUCE_MEAN] = {"mean", OP_ADD},   [REDUCE_MIN] = {"min", OP_MIN},
    [REDUCE_MAX] = {"max", OP_MAX},     [REDUCE_ANY] = {"any", OP_OR},
    [REDUCE_ALL] = {"all", OP_AND},
};

static Reducer find_reducer(const Syntax *syntax) {
    for (Reducer reducer = REDUCE_COUNT; reducer < G_N_ELEMENTS(REDUCERS); reducer++) {
        if (syntax->kind == SYNTAX_CALL &&
            text_equal(syntax->text, text_from(REDUCERS[reducer].name))) {
            bool fits = syntax->children == 0
                            ? reducer == REDUCE_COUNT
                            : syntax->children == 1 && syntax->first->label.size == 0;
            return fits ? reducer : REDUCE_NONE;
        }
    }
    return REDUCE_NONE;
}

static EcsdDtype accumulated_as(Reducer reducer, EcsdDtype dtype) {
    if (reducer == REDUCE_MIN || reducer == REDUCE_MAX) {
        return dtype;
    }
    if (reducer == REDUCE_ANY || reducer == REDUCE_ALL) {
        return ECSD_BOOL;
    }
    if (reducer == REDUCE_MEAN || dtype_in(dtype, DTYPES_FLOAT)) {
        return ECSD_FLOAT64;
    }
    return dtype_in(dtype, DTYPES_UNSIGNED) ? ECSD_UINT64 : ECSD_INT64;
}

// The value that leaves the other operand as it is. Casting an infinity saturates.
static Node *identity_of(Graph *graph, Opcode combine, EcsdDtype dtype) {
    if (dtype == ECSD_BOOL) {
        return graph_constant(graph, dtype, combine == OP_MIN || combine == OP_AND);
    }
    double value = combine == OP_MIN ? INFINITY : combine == OP_MAX ? -INFINITY : 0;
    return graph_cast(graph, graph_float(graph, value), dtype);
}

static bool reduction(Compiler *compiler, const Syntax *syntax, Result *result, Error *err) {
    *result = (Result){.reducer = find_reducer(syntax), .type = {.dtype = ECSD_INT64}};
    if (result->reducer == REDUCE_NONE) {
        return REFUSE(compiler, err,
                      "expected count(), or sum, min, max, mean, any, all or count of one value");
    }
    if (syntax->children == 0) {
        return true;
    }
    Operand value;
    if (!compile_expression(compiler, syntax->first, &value, err) ||
        !check_dtype(compiler, &value, DTYPES_NUMERIC, syntax->text, err)) {
        return false;
    }
    if (result->reducer == REDUCE_COUNT) {
        operand_cast(compiler, &value, ECSD_BOOL);
        result->reducer = REDUCE_SUM;
    }
    operand_cast(compiler, &value, accumulated_as(result->reducer, value.type.dtype));
    result->type = value.type;
    result->combine = REDUCERS[result->reducer].combine;
    result->identity = identity_of(&compiler->graph, result->combine, value.type.dtype)->bits;
    result->value = compiler_output(compiler, value.node);
    return true;
}

static void make_key(Compiler *compiler, Operand *value) {
    if (dtype_in(value->type.dtype, DTYPES_NUMBER)) {
        operand_cast(compiler, value, accumulated_as(REDUCE_SUM, value->type.dtype));
    }
    if (value->type.dtype == ECSD_FLOAT64) {
        Graph *graph = &compiler->graph;
        value->node = graph_map(graph, OP_ADD, value->node, graph_float(graph, 0));
    }
}

static bool compile_section(Compiler *compiler, const Section *section, GPtrArray *nodes,
                            Error *err) {
    Syntax *syntax = NULL;
    bool has_statements = section->kind == SECTION_STATEMENTS;
    if (!(has_statements ? parse_statements : parse_expression)(section->text, nodes, &syntax,
                                                                err)) {
        return false;
    }
    compiler->section = section->kind;
    compiler->position = syntax->position;
    g_hash_table_remove_all(compiler->bound_by_name);
    if (has_statements) {
        return compile_block(compiler, syntax, err);
    }
    if (section->kind == SECTION_FILTER) {
        bool ok = compile_condition(compiler, syntax, &compiler->filter, err);
        compiler->reached = compiler->filter;
        return ok;
    }
    Result result;
    if (section->kind != SECTION_REDUCTION) {
        Operand value;
        if (!compile_expression(compiler, syntax, &value, err)) {
            return false;
        }
        if (section->kind == SECTION_KEY) {
            make_key(compiler, &value);
        }
        result = (Result){.type = value.type, .value = operand_output(compiler, &value)};
    } else if (!reduction(compiler, syntax, &result, err)) {
        return false;
    }
    g_array_append_val(compiler->program->results, result);
    return true;
}

// Only now is it known which rows are passed over, so every mask is narrowed here.
static Output mask_output(Compiler *compiler, Node *rows) {
    Operand mask = operand_mask(graph_and_not(&compiler->graph, rows, compiler->passed_over));
    return node_is_constant(mask.node, true) ? EVERY_ROW : operand_output(compiler, &mask);
}

static void finish_field(Compiler *compiler, const Variable *variable) {
    Binding *binding = variable_binding(compiler, variable);
    Operand initial = {variable->initial, variable->value.type};
    Operand final = operand_select(compiler, compiler->passed_over, initial, variable->value);
    binding->written_rows = mask_output(compiler, variable->written_rows);
    if (final.type.dtype == ECSD_STR) {
        binding->new_cells = operand_output(compiler, &final);
        return;
    }
    Store store = {final.node, variable->initial};
    if (!node_is_shared_scalar(store.node)) {
        store.node = graph_per_row(&compiler->graph, store.node, operand_elements(&final));
    }
    g_array_append_val(compiler->stores, store);
}

// A value that is just a field's old column is copied, before anything overwrites that.
static Node *detach(Compiler *compiler, Node *node) {
    bool overwritten =
        node->op == OP_BINDING && program_binding(compiler->program, node->bits)->written;
    return overwritten ? graph_map(&compiler->graph, OP_COPY, node, NULL) : node;
}

static void finish(Compiler *compiler) {
    Program *program = compiler->program;
    Graph *graph = &compiler->graph;
    Node *selected = graph_and_not(graph, compiler->filter, compiler->passed_over);
    program->selected = mask_output(compiler, compiler->filter);
    for (size_t i = 0; i < program->results->len; i++) {
        Result *result = &g_array_index(program->results, Result, i);
        if (result->reducer > REDUCE_COUNT) {
            Operand value = {compiler->outputs->pdata[result->value], result->type};
            Operand identity = {graph_constant(graph, value.type.dtype, result->identity),
                                value.type};
            value = operand_select(compiler, selected, value, identity);
            compiler->outputs->pdata[result->value] =
                graph_per_row(graph, value.node, operand_elements(&value));
        }
    }
    for (size_t i = 0; i < program->effects->len; i++) {
        Effect *effect = &g_array_index(program->effects, Effect, i);
        effect->rows = mask_output(compiler, compiler->outputs->pdata[effect->rows]);
    }
    for (size_t i = 0; i < program->bindings->len; i++) {
        if (program_binding(program, i)->written) {
            finish_field(compiler, compiler->bound->pdata[i]);
        }
    }
    for (size_t i = 0; i < compiler->stores->len; i++) {
        Store *store = &g_array_index(compiler->stores, Store, i);
        store->node = detach(compiler, store->node);
    }
    for (size_t i = 0; i < compiler->outputs->len; i++) {
        compiler->outputs->pdata[i] = detach(compiler, compiler->outputs->pdata[i]);
    }
}

static void compiler_init(Compiler *compiler, const Kernels *kernels, const Resolver *resolver) {
    *compiler = (Compiler){
        .program = program_new(kernels),
        .resolver = resolver,
        .variables = g_ptr_array_new_with_free_func(g_free),
        .bound = g_ptr_array_new(),
        .locals = g_ptr_array_new(),
        .locals_by_name = g_hash_table_new(text_key_hash, text_key_equal),
        .bound_by_name = g_hash_table_new_full(text_key_hash, text_key_equal, g_free, NULL),
        .random_calls = g_ptr_array_new(),
        .stores = g_array_new(false, false, sizeof(Store)),
        .outputs = g_ptr_array_new(),
    };
    graph_init(&compiler->graph, kernels);
    compiler->reached = compiler->filter = graph_constant(&compiler->graph, ECSD_BOOL, true);
    compiler->passed_over = graph_constant(&compiler->graph, ECSD_BOOL, false);
}

static void compiler_clear(Compiler *compiler) {
    g_hash_table_unref(compiler->locals_by_name);
    g_hash_table_unref(compiler->bound_by_name);
    g_ptr_array_unref(compiler->variables);
    g_ptr_array_unref(compiler->bound);
    g_ptr_array_unref(compiler->locals);
    g_ptr_array_unref(compiler->random_calls);
    g_ptr_array_unref(compiler->outputs);
    g_array_unref(compiler->stores);
    graph_clear(&compiler->graph);
    program_release(compiler->program);
}

bool program_compile(const Kernels *kernels, const Section *sections, size_t count,
                     const Resolver *resolver, Program **program, Error *err) {
    Compiler compiler;
    compiler_init(&compiler, kernels, resolver);
    g_autoptr(GPtrArray) syntax_nodes = g_ptr_array_new_with_free_func(g_free);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = compile_section(&compiler, &sections[i], syntax_nodes, err);
        if (!ok && sections[i].kind != SECTION_STATEMENTS) {
            error_append(err, " (in '%.*s')", TEXT_ARGS(sections[i].text));
        }
    }
    if (ok) {
        finish(&compiler);
        ok = assemble(&compiler, err);
    }
    if (ok) {
        *program = program_retain(compiler.program);
    }
    compiler_clear(&compiler);
    return ok;
}
