// The text form of a match:
//
//   match  = [clause {"," clause}] ["where" expression]
//   clause = "!" term | "?" term | term {"|" term}
#include "server/query/match.h"

#include <glib.h>

typedef struct Parser {
    const World *world;
    Arena *arena;
    Text text;
    size_t at;
    Match *match;
} Parser;

static void skip_spaces(Parser *parser) {
    while (parser->at < parser->text.size && g_ascii_isspace(parser->text.data[parser->at])) {
        parser->at++;
    }
}

static bool take_symbol(Parser *parser, char symbol) {
    skip_spaces(parser);
    bool is_next = parser->at < parser->text.size && parser->text.data[parser->at] == symbol;
    parser->at += is_next;
    return is_next;
}

static Text peek_word(Parser *parser) {
    skip_spaces(parser);
    Text word = {parser->text.data + parser->at, 0};
    while (parser->at + word.size < parser->text.size && text_is_name_byte(word.data[word.size])) {
        word.size++;
    }
    return word;
}

static bool is_after_clauses(Parser *parser) {
    return text_equal(peek_word(parser), TEXT("where")) || parser->at == parser->text.size;
}

// Adds the parser's place to an error.
static bool locate(const Parser *parser, Error *err) {
    err->line = err->column = 1;
    for (const char *at = parser->text.data; at < parser->text.data + parser->at;
         at = g_utf8_next_char(at)) {
        err->line += *at == '\n';
        err->column = *at == '\n' ? 1 : err->column + 1;
    }
    error_prepend(err, "in the match, at line %u, column %u: ", err->line, err->column);
    return false;
}

static bool refuse(const Parser *parser, const char *expected, Error *err) {
    Text rest = {parser->text.data + parser->at, MIN(parser->text.size - parser->at, 20)};
    if (rest.size == 0) {
        error_set(err, ECSD_BAD_REQUEST, "expected %s, but the text ends", expected);
    } else {
        error_set(err, ECSD_BAD_REQUEST, "expected %s, got '%.*s'", expected, TEXT_ARGS(rest));
    }
    return locate(parser, err);
}

static bool parse_term(Parser *parser, Term *term, Error *err) {
    Text name = peek_word(parser);
    const Component *component = NULL;
    if (name.size == 0 || is_after_clauses(parser)) {
        return refuse(parser, "a component's name", err);
    }
    if (!schema_resolve(&parser->world->schema, name, &component, err)) {
        return locate(parser, err);
    }
    parser->at += name.size;
    *term = (Term){.component = component->id};
    return true;
}

static bool parse_clause(Parser *parser, Error *err) {
    TermRole role = take_symbol(parser, '!')   ? TERM_WITHOUT
                    : take_symbol(parser, '?') ? TERM_OPTIONAL
                                               : TERM_WITH;
    for (bool goes_on = true; goes_on;) {
        Term term = {0};
        if (!parse_term(parser, &term, err)) {
            return false;
        }
        goes_on = (role == TERM_WITH || role == TERM_ANY) && take_symbol(parser, '|');
        role = goes_on ? TERM_ANY : role;
        term.role = role;
        term.ends_choice = role == TERM_ANY && !goes_on;
        if (!match_add_term(parser->match, parser->arena, term, err)) {
            return false;
        }
    }
    return true;
}

bool match_parse_text(const World *world, Arena *arena, Text text, Match *match, Error *err) {
    if (!text_is_utf8(text)) {
        return FAIL(err, ECSD_BAD_REQUEST, "a match must be UTF-8");
    }
    Parser parser = {world, arena, text, 0, match};
    for (bool goes_on = !is_after_clauses(&parser); goes_on; goes_on = take_symbol(&parser, ',')) {
        if (!parse_clause(&parser, err)) {
            return false;
        }
    }
    skip_spaces(&parser);
    return parser.at == text.size || refuse(&parser, "',' or the end", err);
}
