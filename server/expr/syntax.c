#include "server/expr/syntax.h"

typedef struct Parser {
    Lexer lexer;
    Token token; // the next one
    GPtrArray *nodes;
    size_t depth;
    Error *err;
} Parser;

// How tightly each operator binds, as in Python.
typedef enum Power {
    POWER_NONE,
    POWER_OR,
    POWER_AND,
    POWER_NOT,
    POWER_COMPARE,
    POWER_BIT_OR,
    POWER_BIT_XOR,
    POWER_BIT_AND,
    POWER_SHIFT,
    POWER_SUM,
    POWER_PRODUCT,
    POWER_SIGN,
    POWER_EXPONENT,
} Power;

static const struct {
    const char *symbol;
    Power power;
} INFIX[] = {
    {"or", POWER_OR},       {"and", POWER_AND},   {"==", POWER_COMPARE}, {"!=", POWER_COMPARE},
    {"<", POWER_COMPARE},   {">", POWER_COMPARE}, {"<=", POWER_COMPARE}, {">=", POWER_COMPARE},
    {"|", POWER_BIT_OR},    {"^", POWER_BIT_XOR}, {"&", POWER_BIT_AND},  {"<<", POWER_SHIFT},
    {">>", POWER_SHIFT},    {"+", POWER_SUM},     {"-", POWER_SUM},      {"*", POWER_PRODUCT},
    {"/", POWER_PRODUCT},   {"%", POWER_PRODUCT}, {"//", POWER_PRODUCT}, {"@", POWER_PRODUCT},
    {"**", POWER_EXPONENT},
};

static Token advance(Parser *parser) {
    Token token = parser->token;
    parser->token = lexer_next(&parser->lexer);
    return token;
}

static bool token_is(const Token *token, const char *text) {
    return (token->kind == TOKEN_WORD || token->kind == TOKEN_SYMBOL) &&
           text_equal(token->text, text_from(text));
}

static bool at(const Parser *parser, const char *text) {
    return token_is(&parser->token, text);
}

static bool at_name(const Parser *parser) {
    bool keyword = at(parser, "let") || at(parser, "if") || at(parser, "else") ||
                   at(parser, "and") || at(parser, "or") || at(parser, "not");
    return parser->token.kind == TOKEN_QUOTED || (parser->token.kind == TOKEN_WORD && !keyword);
}

static bool accept(Parser *parser, const char *text) {
    bool found = at(parser, text);
    if (found) {
        advance(parser);
    }
    return found;
}

static void skip_newlines(Parser *parser) {
    while (parser->token.kind == TOKEN_NEWLINE) {
        advance(parser);
    }
}

static bool unexpected(const Parser *parser, const char *wanted) {
    const Token *token = &parser->token;
    Error *err = parser->err;
    if (token->kind == TOKEN_UNCLOSED) {
        return FAIL_AT(token->position, err, "this quote is not closed on its line");
    }
    if (token->kind == TOKEN_END || token->kind == TOKEN_NEWLINE) {
        return FAIL_AT(token->position, err, "expected %s, got the end of the %s", wanted,
                       token->kind == TOKEN_END ? "text" : "line");
    }
    const char *hint = at(parser, "&&")   ? "; write 'and'"
                       : at(parser, "||") ? "; write 'or'"
                       : at(parser, "!")  ? "; write 'not'"
                       : at(parser, "=")  ? "; compare with '=='"
                                          : "";
    return FAIL_AT(token->position, err, "expected %s, got '%.*s'%s", wanted,
                   TEXT_ARGS(token->text), hint);
}

static bool expect(Parser *parser, const char *symbol) {
    return accept(parser, symbol) || unexpected(parser, (char[]){'\'', symbol[0], '\'', '\0'});
}

static bool check_nesting(const Parser *parser, size_t depth) {
    if (depth > MAX_PROGRAM_NESTING) {
        error_set(parser->err, ECSD_LIMIT, "a program may nest %d deep; name a part with 'let'",
                  MAX_PROGRAM_NESTING);
        return fail_at(parser->token.position, parser->err);
    }
    return true;
}

static Syntax *new_node(Parser *parser, SyntaxKind kind, Token token) {
    Syntax *node = g_new(Syntax, 1);
    *node = (Syntax){.kind = kind, .position = token.position, .text = token.text};
    g_ptr_array_add(parser->nodes, node);
    return node;
}

static bool adopt(Parser *parser, Syntax *parent, Syntax *child, Text label) {
    *(parent->last == NULL ? &parent->first : &parent->last->next) = child;
    parent->last = child;
    parent->children++;
    parent->height = MAX(parent->height, child->height + 1);
    child->label = label;
    return check_nesting(parser, parent->height);
}

// Replaces *node with a new node that has it as its first child.
static bool wrap(Parser *parser, Syntax **node, SyntaxKind kind, Token token) {
    Syntax *child = *node;
    *node = new_node(parser, kind, token);
    return adopt(parser, *node, child, TEXT(""));
}

// Parses an expression whose operators bind at least as tightly as `least`.
static bool expression(Parser *parser, Power least, Syntax **node);

static bool operand_of(Parser *parser, Syntax *parent, Power least, Text label) {
    Syntax *child = NULL;
    return expression(parser, least, &child) && adopt(parser, parent, child, label);
}

static bool item_of(Parser *parser, Syntax *parent) {
    return operand_of(parser, parent, POWER_OR, TEXT(""));
}

// Parses `item, item, ...` and the closing bracket.
static bool items_of(Parser *parser, Syntax *parent, bool (*item)(Parser *, Syntax *),
                     const char *closer) {
    while (!at(parser, closer)) {
        if (!item(parser, parent)) {
            return false;
        }
        if (!accept(parser, ",")) {
            break;
        }
    }
    return expect(parser, closer);
}

// The label is `name` or `Component.name`, if an `=` follows that.
static Text accept_label(Parser *parser) {
    Parser ahead = *parser;
    Text label = {parser->token.text.data, 0};
    do {
        if (!at_name(&ahead)) {
            return TEXT("");
        }
        Text name = advance(&ahead).text;
        label.size = (size_t)(name.data + name.size - label.data);
    } while (accept(&ahead, "."));
    if (!accept(&ahead, "=")) {
        return TEXT("");
    }
    *parser = ahead;
    return label;
}

static bool argument_of(Parser *parser, Syntax *call) {
    return operand_of(parser, call, POWER_OR, accept_label(parser));
}

static bool subscript_of(Parser *parser, Syntax *index) {
    Syntax *slice = new_node(parser, SYNTAX_SLICE, parser->token);
    if (!at(parser, ":") && !operand_of(parser, slice, POWER_OR, TEXT("from"))) {
        return false;
    }
    if (!accept(parser, ":") && slice->first != NULL) {
        return adopt(parser, index, slice->first, TEXT(""));
    }
    bool open = at(parser, ",") || at(parser, "]");
    return (open || operand_of(parser, slice, POWER_OR, TEXT("to"))) &&
           adopt(parser, index, slice, TEXT(""));
}

static bool atom(Parser *parser, Syntax **node) {
    TokenKind kind = parser->token.kind;
    if (kind == TOKEN_NUMBER || kind == TOKEN_STRING) {
        *node =
            new_node(parser, kind == TOKEN_NUMBER ? SYNTAX_NUMBER : SYNTAX_STRING, advance(parser));
        return true;
    }
    if (at_name(parser)) {
        Token name = advance(parser);
        bool called = accept(parser, "(");
        *node = new_node(parser, called ? SYNTAX_CALL : SYNTAX_NAME, name);
        return !called || items_of(parser, *node, argument_of, ")");
    }
    if (at(parser, "[")) {
        *node = new_node(parser, SYNTAX_LIST, advance(parser));
        return items_of(parser, *node, item_of, "]");
    }
    if (accept(parser, "(")) {
        return expression(parser, POWER_OR, node) && expect(parser, ")");
    }
    return unexpected(parser, "a value");
}

static bool postfix(Parser *parser, Syntax **node) {
    bool ok = atom(parser, node);
    while (ok && (at(parser, "[") || at(parser, "."))) {
        if (!accept(parser, ".")) {
            ok = wrap(parser, node, SYNTAX_INDEX, advance(parser)) &&
                 (!at(parser, "]") || unexpected(parser, "an index")) &&
                 items_of(parser, *node, subscript_of, "]");
        } else {
            ok = (at_name(parser) || unexpected(parser, "a field's name")) &&
                 wrap(parser, node, SYNTAX_NAME, advance(parser));
        }
    }
    return ok;
}

static bool prefix(Parser *parser, Power least, Syntax **node) {
    bool negation = least <= POWER_NOT && at(parser, "not");
    if (!negation && !at(parser, "-") && !at(parser, "+") && !at(parser, "~")) {
        return postfix(parser, node);
    }
    *node = new_node(parser, SYNTAX_CALL, advance(parser));
    return operand_of(parser, *node, negation ? POWER_NOT : POWER_SIGN, TEXT(""));
}

static Power infix_power(const Token *token) {
    for (size_t i = 0; i < G_N_ELEMENTS(INFIX); i++) {
        if (token_is(token, INFIX[i].symbol)) {
            return INFIX[i].power;
        }
    }
    return POWER_NONE;
}

static bool comparisons(Parser *parser, Syntax **node) {
    bool ok = wrap(parser, node, SYNTAX_COMPARE, parser->token);
    while (ok && infix_power(&parser->token) == POWER_COMPARE) {
        ok = operand_of(parser, *node, POWER_COMPARE + 1, advance(parser).text);
    }
    return ok;
}

static bool expression(Parser *parser, Power least, Syntax **node) {
    bool ok = check_nesting(parser, ++parser->depth) && prefix(parser, least, node);
    while (ok && infix_power(&parser->token) >= least) {
        Power power = infix_power(&parser->token);
        // `**` groups to the right, and its exponent may have a sign.
        Power right = power == POWER_EXPONENT ? POWER_SIGN : power + 1;
        ok = power == POWER_COMPARE ? comparisons(parser, node)
                                    : wrap(parser, node, SYNTAX_CALL, advance(parser)) &&
                                          operand_of(parser, *node, right, TEXT(""));
    }
    parser->depth--;
    return ok;
}

static bool statements(Parser *parser, Syntax **block);

static bool block_of(Parser *parser, Syntax *parent) {
    Syntax *block = NULL;
    skip_newlines(parser);
    bool ok = check_nesting(parser, ++parser->depth) && expect(parser, "{") &&
              statements(parser, &block) && expect(parser, "}");
    parser->depth--;
    return ok && adopt(parser, parent, block, TEXT(""));
}

// An `else` may stand on a later line than the `}` before it.
static bool accept_else(Parser *parser) {
    Parser ahead = *parser;
    skip_newlines(&ahead);
    if (!accept(&ahead, "else")) {
        return false;
    }
    *parser = ahead;
    return true;
}

static bool branches_of(Parser *parser, Syntax *node) {
    do {
        if (!item_of(parser, node) || !block_of(parser, node)) {
            return false;
        }
        if (!accept_else(parser)) {
            return true;
        }
    } while (accept(parser, "if"));
    return block_of(parser, node);
}

static bool statement(Parser *parser, Syntax **node) {
    if (at(parser, "if")) {
        *node = new_node(parser, SYNTAX_IF, advance(parser));
        return branches_of(parser, *node);
    }
    if (accept(parser, "let")) {
        if (!at_name(parser)) {
            return unexpected(parser, "a name");
        }
        *node = new_node(parser, SYNTAX_LET, advance(parser));
        return expect(parser, "=") && item_of(parser, *node);
    }
    if (!expression(parser, POWER_OR, node)) {
        return false;
    }
    Token token = parser->token;
    // The expression took every comparison, so what ends in `=` here assigns.
    if (token.kind != TOKEN_SYMBOL || token.text.data[token.text.size - 1] != '=') {
        return true;
    }
    advance(parser);
    token.text.size--;
    return wrap(parser, node, SYNTAX_ASSIGN, token) && item_of(parser, *node);
}

static bool at_block_end(const Parser *parser) {
    return parser->token.kind == TOKEN_END || at(parser, "}");
}

static bool at_separator(const Parser *parser) {
    return parser->token.kind == TOKEN_NEWLINE || at(parser, ";");
}

static bool statements(Parser *parser, Syntax **block) {
    *block = new_node(parser, SYNTAX_BLOCK, parser->token);
    while (!at_block_end(parser)) {
        if (at_separator(parser)) {
            advance(parser);
            continue;
        }
        Syntax *node = NULL;
        if (!statement(parser, &node) || !adopt(parser, *block, node, TEXT(""))) {
            return false;
        }
        if (node->kind != SYNTAX_IF && !at_separator(parser) && !at_block_end(parser)) {
            return unexpected(parser, "the end of the statement");
        }
    }
    return true;
}

static bool start(Parser *parser, Text source) {
    if (source.size > MAX_PROGRAM_BYTES) {
        return FAIL(parser->err, ECSD_LIMIT, "a program may have %d bytes, got %zu",
                    MAX_PROGRAM_BYTES, source.size);
    }
    if (!text_is_utf8(source)) {
        return FAIL(parser->err, ECSD_BAD_EXPRESSION, "a program must be UTF-8");
    }
    advance(parser);
    return true;
}

bool parse_statements(Text source, GPtrArray *nodes, Syntax **block, Error *err) {
    Parser parser = {.lexer = lexer_start(source), .nodes = nodes, .err = err};
    return start(&parser, source) && statements(&parser, block) &&
           (parser.token.kind == TOKEN_END || unexpected(&parser, "a statement"));
}

bool parse_expression(Text source, GPtrArray *nodes, Syntax **node, Error *err) {
    Parser parser = {.lexer = lexer_start(source), .nodes = nodes, .err = err};
    // A lone expression may run over several lines, as if it stood in brackets.
    parser.lexer.open_brackets = 1;
    return start(&parser, source) && expression(&parser, POWER_OR, node) &&
           (parser.token.kind == TOKEN_END || unexpected(&parser, "the end of the expression"));
}
