// Cuts a program's text into tokens, one at a time.
#ifndef ECSD_EXPR_LEXER_H
#define ECSD_EXPR_LEXER_H

#include "server/base/text.h"

// Lines and columns count from 1. Columns count characters, not bytes.
typedef struct Position {
    uint32_t line, column;
} Position;

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_NEWLINE,
    TOKEN_WORD,   // a keyword or a name
    TOKEN_QUOTED, // a name in backticks, which its text leaves out
    TOKEN_NUMBER,
    TOKEN_STRING, // its text leaves out the quotes, and keeps the escapes
    TOKEN_SYMBOL,
    TOKEN_UNCLOSED, // a quote with no partner on its line
} TokenKind;

typedef struct Token {
    TokenKind kind;
    Text text;
    Position position;
} Token;

// A copy of a Lexer can look ahead.
typedef struct Lexer {
    Text rest;
    Position position;
    size_t open_brackets; // inside ( ) and [ ], a line end is only white space
} Lexer;

Lexer lexer_start(Text source);

// A character that the language has no use for comes back as a symbol, for the parser to refuse.
Token lexer_next(Lexer *lexer);

// Places an error that is already set, unless it has a place. Always false.
static inline bool fail_at(Position position, Error *err) {
    if (err->line == 0) {
        err->line = position.line;
        err->column = position.column;
        error_prepend(err, "line %u, column %u: ", position.line, position.column);
    }
    return false;
}

#define FAIL_AT(position, err, ...)                                                                \
    (error_set(err, ECSD_BAD_EXPRESSION, __VA_ARGS__), fail_at(position, err), false)

#endif
