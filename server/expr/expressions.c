// Compiles the syntax that has a value.
#include <errno.h>

#include "server/expr/compiler.h"

enum {
    MAX_RANDOM_ELEMENTS = 64,
};

// Too large for int64, an integer is a uint64; the parser leaves its sign to an operator.
static bool number(Compiler *compiler, Text text, Operand *value, Error *err) {
    g_autoptr(GString) digits = g_string_new_len(text.data, (gssize)text.size);
    g_string_replace(digits, "_", "", 0);
    g_string_ascii_down(digits);
    bool hexadecimal = g_str_has_prefix(digits->str, "0x");
    bool is_float = !hexadecimal && strpbrk(digits->str, ".e") != NULL;
    char *end = NULL;
    errno = 0;
    if (is_float) {
        *value = (Operand){graph_float(&compiler->graph, g_ascii_strtod(digits->str, &end)),
                           {.dtype = ECSD_FLOAT64, .weak = true}};
    } else {
        uint64_t bits = g_ascii_strtoull(digits->str, &end, hexadecimal ? 16 : 10);
        if (errno == ERANGE) {
            return REFUSE(compiler, err, "%.*s does not fit in 64 bits", TEXT_ARGS(text));
        }
        *value = operand_integer(compiler, (int64_t)bits);
        if (bits > INT64_MAX) {
            operand_cast(compiler, value, ECSD_UINT64);
        }
    }
    return *end == '\0' || REFUSE(compiler, err, "'%.*s' is not a number", TEXT_ARGS(text));
}

static bool string(Compiler *compiler, Text text, Operand *value, Error *err) {
    static const char escapes[] = "ntr\\'\"";
    static const char meanings[] = "\n\t\r\\'\"";
    char *bytes = program_allocate(compiler->program, text.size);
    Text meant = {bytes, 0};
    for (size_t i = 0; i < text.size; i++) {
        char next = text.data[i];
        if (next == '\\') {
            const char *escape = memchr(escapes, text.data[++i], sizeof escapes - 1);
            if (escape == NULL) {
                return REFUSE(compiler, err, "a backslash must be followed by one of %s", escapes);
            }
            next = meanings[escape - escapes];
        }
        bytes[meant.size++] = next;
    }
    *value = bind_builtin(compiler, SYMBOL_TEXT, compiler->program->texts->len)->value;
    g_array_append_val(compiler->program->texts, meant);
    return true;
}

static bool list(Compiler *compiler, const Syntax *syntax, Operand *value, Error *err) {
    if (syntax->children == 0) {
        return REFUSE(compiler, err, "a list needs at least one item");
    }
    g_autofree Operand *items = g_new(Operand, syntax->children);
    size_t count = 0;
    for (const Syntax *item = syntax->first; item != NULL; item = item->next) {
        if (!compile_expression(compiler, item, &items[count++], err)) {
            return false;
        }
    }
    return axis_stack(compiler, items, count, value, err);
}

// `a < b < c` is `a < b and b < c`.
static bool comparison(Compiler *compiler, const Syntax *syntax, Operand *value, Error *err) {
    Operand left;
    if (!compile_expression(compiler, syntax->first, &left, err)) {
        return false;
    }
    for (const Syntax *next = syntax->first->next; next != NULL; next = next->next) {
        Operand right;
        Operand holds;
        if (!compile_expression(compiler, next, &right, err) ||
            !apply_function(compiler, next->label, (Operand[]){left, right}, 2, NULL, &holds,
                            err)) {
            return false;
        }
        if (next == syntax->first->next) {
            *value = holds;
        } else if (!apply_function(compiler, TEXT("and"), (Operand[]){*value, holds}, 2, NULL,
                                   value, err)) {
            return false;
        }
        left = right;
    }
    return true;
}

static bool has(Compiler *compiler, const Syntax *call, Operand *value, Error *err) {
    Symbol component;
    if (call->children != 1) {
        return REFUSE(compiler, err, "'has' takes the name of one component");
    }
    if (!resolve_component(compiler, call->first, NAME_COMPONENT, &component, err)) {
        return false;
    }
    Variable *variable = bind_builtin(compiler, SYMBOL_HAS, component.owner);
    variable_binding(compiler, variable)->tested = true;
    *value = variable->value;
    return true;
}

// Each element of each call in the text has a stream of its own, in which an entity's id picks the
// number. So a result depends on neither the order of the rows nor the thread that computes it.
static bool random_numbers(Compiler *compiler, const Syntax *call, Operand *value, Error *err) {
    int64_t count = 1;
    if (call->children == 1 && !compile_constant(compiler, call->first, &count, err)) {
        return false;
    }
    if (call->children > 1 || count < 1 || count > MAX_RANDOM_ELEMENTS) {
        return REFUSE(compiler, err, "'random' takes nothing, or a length from 1 to %d",
                      MAX_RANDOM_ELEMENTS);
    }
    // The target of `v[int32(random() * 3)] += 1` is compiled twice, and must be one element.
    unsigned site = 0;
    if (!g_ptr_array_find(compiler->random_calls, call, &site)) {
        site = compiler->random_calls->len;
        g_ptr_array_add(compiler->random_calls, (void *)call);
    }
    compiler->program->uses_random = true;
    Graph *graph = &compiler->graph;
    Node *key = bind_builtin(compiler, SYMBOL_RANDOM_KEY, 0)->initial;
    Node *id = bind_builtin(compiler, SYMBOL_ID, 0)->initial;
    Operand items[MAX_RANDOM_ELEMENTS];
    for (int64_t i = 0; i < count; i++) {
        Node *stream = graph_constant(graph, ECSD_UINT64, site * MAX_RANDOM_ELEMENTS + (uint64_t)i);
        items[i] =
            (Operand){graph_map(graph, OP_RANDOM, id, graph_map(graph, OP_STREAM, key, stream)),
                      {.dtype = ECSD_FLOAT64, .weak = true}};
    }
    *value = items[0];
    return call->children == 0 || axis_stack(compiler, items, (size_t)count, value, err);
}

// The rows that need argument `index`. All are computed, but in `has(Health) and hp < 10` a row
// with no Health must not be passed over for lacking `hp`.
static Node *rows_needing(Compiler *compiler, Text function, const Operand *first, size_t index) {
    bool chooses = text_equal(function, TEXT("where"));
    bool if_true = text_equal(function, TEXT("and")) || (chooses && index == 1);
    bool if_false = text_equal(function, TEXT("or")) || (chooses && index == 2);
    if (index == 0 || (!if_true && !if_false) || first->type.dtype != ECSD_BOOL ||
        operand_elements(first) != 1) {
        return compiler->reached;
    }
    return (if_true ? graph_and : graph_and_not)(&compiler->graph, compiler->reached, first->node);
}

static bool call(Compiler *compiler, const Syntax *syntax, Operand *value, Error *err) {
    if (text_equal(syntax->text, TEXT("has"))) {
        return has(compiler, syntax, value, err);
    }
    if (text_equal(syntax->text, TEXT("random"))) {
        return random_numbers(compiler, syntax, value, err);
    }
    // No function takes more, so any others are only counted, for the message.
    Operand arguments[MAX_OPERANDS + 1] = {0};
    size_t count = 0;
    int64_t axis = 0;
    bool has_axis = false;
    Node *reached = compiler->reached;
    for (const Syntax *next = syntax->first; next != NULL; next = next->next) {
        bool ok = false;
        if (next->label.size == 0) {
            compiler->reached = rows_needing(compiler, syntax->text, arguments, count);
            ok = compile_expression(compiler, next, &arguments[MIN(count, MAX_OPERANDS)], err);
            count++;
            compiler->reached = reached;
        } else if (text_equal(next->label, TEXT("axis")) && !has_axis) {
            has_axis = true;
            ok = compile_constant(compiler, next, &axis, err);
        } else {
            ok = FAIL_AT(next->position, err, "'%.*s' does not take '%.*s ='",
                         TEXT_ARGS(syntax->text), TEXT_ARGS(next->label));
        }
        if (!ok) {
            return false;
        }
    }
    return apply_function(compiler, syntax->text, arguments, count, has_axis ? &axis : NULL, value,
                          err);
}

static bool compile_by_kind(Compiler *compiler, const Syntax *syntax, Operand *value, Error *err) {
    Variable *variable = NULL;
    switch (syntax->kind) {
    case SYNTAX_NUMBER:
        return number(compiler, syntax->text, value, err);
    case SYNTAX_STRING:
        return string(compiler, syntax->text, value, err);
    case SYNTAX_LIST:
        return list(compiler, syntax, value, err);
    case SYNTAX_COMPARE:
        return comparison(compiler, syntax, value, err);
    case SYNTAX_CALL:
        return call(compiler, syntax, value, err);
    case SYNTAX_INDEX:
        return compile_expression(compiler, syntax->first, value, err) &&
               index_read(compiler, *value, syntax->first->next, value, err);
    default:
        if (!resolve_variable(compiler, syntax, &variable, err)) {
            return false;
        }
        *value = variable->value;
        return true;
    }
}

bool compile_expression(Compiler *compiler, const Syntax *syntax, Operand *value, Error *err) {
    if (compiler->graph.nodes->len > MAX_PROGRAM_OPERATIONS) {
        error_set(err, ECSD_LIMIT, "a program may have %d operations", MAX_PROGRAM_OPERATIONS);
        return fail_at(syntax->position, err);
    }
    Position outer = compiler->position;
    compiler->position = syntax->position;
    bool ok = compile_by_kind(compiler, syntax, value, err);
    compiler->position = outer;
    return ok;
}

bool compile_condition(Compiler *compiler, const Syntax *syntax, Node **mask, Error *err) {
    Operand value = {0};
    if (!compile_expression(compiler, syntax, &value, err)) {
        return false;
    }
    if (value.type.dtype != ECSD_BOOL || operand_elements(&value) != 1) {
        return FAIL_AT(syntax->position, err, "a condition must be one bool, got %s%s",
                       type_text(&value.type).text,
                       value.type.dtype == ECSD_BOOL ? "; use any() or all()" : "");
    }
    *mask = value.node;
    return true;
}

bool compile_constant(Compiler *compiler, const Syntax *syntax, int64_t *value, Error *err) {
    Operand operand = operand_integer(compiler, 0);
    if (!compile_expression(compiler, syntax, &operand, err)) {
        return false;
    }
    if (operand.node->op != OP_CONSTANT || !dtype_in(operand.type.dtype, DTYPES_INTEGER) ||
        operand.type.shape.rank != 0) {
        return FAIL_AT(syntax->position, err, "expected an integer that is written in the program");
    }
    *value = (int64_t)graph_cast(&compiler->graph, operand.node, ECSD_INT64)->bits;
    return true;
}
