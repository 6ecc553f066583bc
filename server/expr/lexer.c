#include "server/expr/lexer.h"

#include <glib.h>

// Longest first. Any other symbol is one byte.
static const char *const LONG_SYMBOLS[] = {
    "**=", "//=", "<<=", ">>=", "**", "//", "<<", ">>", "==", "!=", "<=", ">=",
    "+=",  "-=",  "*=",  "/=",  "%=", "&=", "|=", "^=", "@=", "&&", "||",
};

static char peek(const Lexer *lexer, size_t ahead) {
    if (ahead >= lexer->rest.size) {
        return '\0';
    }
    return lexer->rest.data[ahead];
}

static bool starts_with(const Lexer *lexer, Text prefix) {
    return lexer->rest.size >= prefix.size &&
           text_equal((Text){lexer->rest.data, prefix.size}, prefix);
}

static Text consume(Lexer *lexer, size_t size) {
    Text taken = {lexer->rest.data, size};
    for (size_t i = 0; i < size; i++) {
        if (taken.data[i] == '\n') {
            lexer->position = (Position){lexer->position.line + 1, 1};
        } else if ((taken.data[i] & 0xc0) != 0x80) {
            lexer->position.column++;
        }
    }
    lexer->rest = (Text){taken.data + size, lexer->rest.size - size};
    return taken;
}

Lexer lexer_start(Text source) {
    Lexer lexer = {.rest = source};
    Text byte_order_mark = TEXT("\xef\xbb\xbf");
    if (starts_with(&lexer, byte_order_mark)) {
        consume(&lexer, byte_order_mark.size);
    }
    lexer.position = (Position){1, 1};
    return lexer;
}

static void skip_space(Lexer *lexer) {
    bool in_comment = false;
    while (lexer->rest.size > 0) {
        char next = peek(lexer, 0);
        if (next == '\n' && lexer->open_brackets == 0) {
            return;
        }
        in_comment = next == '#' || (in_comment && next != '\n');
        if (!in_comment && !g_ascii_isspace(next)) {
            return;
        }
        consume(lexer, 1);
    }
}

static size_t word_size(const Lexer *lexer) {
    size_t size = 0;
    while (text_is_name_byte(peek(lexer, size))) {
        size++;
    }
    return size;
}

// Takes in any letters that follow, so that `1.5f` is refused as one bad number.
static size_t number_size(const Lexer *lexer) {
    bool hexadecimal = g_ascii_tolower(peek(lexer, 1)) == 'x';
    for (size_t size = 1;; size++) {
        char next = peek(lexer, size);
        bool in_exponent = !hexadecimal && g_ascii_tolower(peek(lexer, size - 1)) == 'e';
        if (!text_is_name_byte(next) && next != '.' &&
            !(in_exponent && (next == '+' || next == '-'))) {
            return size;
        }
    }
}

static TokenKind read_quoted(Lexer *lexer, Text *text) {
    char quote = peek(lexer, 0);
    size_t size = 1;
    while (size < lexer->rest.size && peek(lexer, size) != quote && peek(lexer, size) != '\n') {
        size += peek(lexer, size) == '\\' ? 2 : 1;
    }
    if (peek(lexer, size) != quote) {
        *text = consume(lexer, 1);
        return TOKEN_UNCLOSED;
    }
    *text = (Text){consume(lexer, size + 1).data + 1, size - 1};
    return quote == '`' ? TOKEN_QUOTED : TOKEN_STRING;
}

static Text read_symbol(Lexer *lexer) {
    for (size_t i = 0; i < G_N_ELEMENTS(LONG_SYMBOLS); i++) {
        if (starts_with(lexer, text_from(LONG_SYMBOLS[i]))) {
            return consume(lexer, strlen(LONG_SYMBOLS[i]));
        }
    }
    char symbol = peek(lexer, 0);
    if (symbol == '(' || symbol == '[') {
        lexer->open_brackets++;
    } else if ((symbol == ')' || symbol == ']') && lexer->open_brackets > 0) {
        lexer->open_brackets--;
    }
    return consume(lexer, 1);
}

Token lexer_next(Lexer *lexer) {
    skip_space(lexer);
    Position position = lexer->position;
    char first = peek(lexer, 0);
    if (lexer->rest.size == 0) {
        return (Token){TOKEN_END, lexer->rest, position};
    }
    if (first == '\n') {
        return (Token){TOKEN_NEWLINE, consume(lexer, 1), position};
    }
    if (g_ascii_isdigit(first) || (first == '.' && g_ascii_isdigit(peek(lexer, 1)))) {
        return (Token){TOKEN_NUMBER, consume(lexer, number_size(lexer)), position};
    }
    if (text_is_name_byte(first)) {
        return (Token){TOKEN_WORD, consume(lexer, word_size(lexer)), position};
    }
    if (first == '"' || first == '\'' || first == '`') {
        Token token = {.position = position};
        token.kind = read_quoted(lexer, &token.text);
        return token;
    }
    return (Token){TOKEN_SYMBOL, read_symbol(lexer), position};
}
