// The syntax tree and its parser. An operator is a call, named by its symbol.
#ifndef ECSD_EXPR_SYNTAX_H
#define ECSD_EXPR_SYNTAX_H

#include <glib.h>

#include "server/expr/lexer.h"

enum {
    MAX_PROGRAM_BYTES = 64 * 1024,
    MAX_PROGRAM_NESTING = 256, // brackets and blocks, and operators in an unbroken run
};

typedef enum SyntaxKind {
    SYNTAX_NUMBER,  // text: as typed
    SYNTAX_STRING,  // text: as typed, between the quotes
    SYNTAX_NAME,    // text; a child if it is written `child.text`
    SYNTAX_CALL,    // text; children: the arguments, each with a label if it is written `label = x`
    SYNTAX_COMPARE, // children: the operands, each but the first labelled with its operator
    SYNTAX_LIST,    // children: the items
    SYNTAX_INDEX,   // children: the value, then a subscript for each axis
    SYNTAX_SLICE,   // children: the bounds that are given, labelled "from" and "to"
    SYNTAX_LET,     // text: the name; child: the value
    SYNTAX_ASSIGN,  // text: the operator before `=`, if any; children: the target and the value
    SYNTAX_IF,      // children: a condition and a block for each branch, then any `else` block
    SYNTAX_BLOCK,   // children: the statements
} SyntaxKind;

typedef struct Syntax {
    SyntaxKind kind;
    Position position;
    Text text, label; // both point into the source
    struct Syntax *first, *last, *next;
    uint32_t children, height;
} Syntax;

// Parse a block of statements, or one expression. The nodes are added to `nodes`, which must free
// them with g_free.
bool parse_statements(Text source, GPtrArray *nodes, Syntax **block, Error *err);
bool parse_expression(Text source, GPtrArray *nodes, Syntax **node, Error *err);

#endif
