// The text form of a match:
//
//   match  = [clause {"," clause}] ["where" expression]
//   clause = "!" term | "?" term | term {"|" term} | filter
//   term   = name | "(" name "," name ")"              a name may be "*", or in quotes
//   filter = ("added" | "changed" | "removed") "(" term ")" | "since" "(" tick ")"
//          | "near" "(" field "," point "," radius ")" | "within" "(" field "," point "," point ")"
//
// Each piece is turned into the value that the map form would have, and decoded as that.
#include "server/query/match_builder.h"

#include <glib.h>

#include "server/base/params.h"

typedef struct Parser {
    MatchBuilder *builder;
    Text text;
    size_t at;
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

static bool expect(Parser *parser, char symbol, Error *err) {
    return take_symbol(parser, symbol) || refuse(parser, (char[]){'\'', symbol, '\'', '\0'}, err);
}

static Message text_message(Text text) {
    return (Message){MSGPACK_OBJECT_STR, {.str = {(uint32_t)text.size, text.data}}};
}

static bool parse_name(Parser *parser, Message *name, Error *err) {
    Text word = peek_word(parser);
    if (word.size > 0 && !is_after_clauses(parser)) {
        parser->at += word.size;
    } else if (take_symbol(parser, '*')) {
        word = TEXT("*");
    } else if (take_symbol(parser, '"') || take_symbol(parser, '\'')) {
        const char *end = memchr(word.data + 1, word.data[0], parser->text.size - parser->at);
        if (end == NULL) {
            return refuse(parser, "a name and its closing quote", err);
        }
        word = (Text){word.data + 1, (size_t)(end - word.data - 1)};
        parser->at += word.size + 1;
    } else {
        return refuse(parser, "a name", err);
    }
    *name = text_message(word);
    return true;
}

// Adds the term. *role becomes TERM_ANY if it is the first of several alternatives.
static bool parse_term(Parser *parser, TermRole *role, bool *goes_on, Error *err) {
    skip_spaces(parser);
    Parser start = *parser;
    Message halves[2];
    Message term = {MSGPACK_OBJECT_ARRAY, {.array = {2, halves}}};
    if (take_symbol(parser, '(')
            ? !parse_name(parser, &halves[0], err) || !expect(parser, ',', err) ||
                  !parse_name(parser, &halves[1], err) || !expect(parser, ')', err)
            : !parse_name(parser, &term, err)) {
        return false;
    }
    *goes_on = (*role == TERM_WITH || *role == TERM_ANY) && take_symbol(parser, '|');
    *role = *goes_on ? TERM_ANY : *role;
    Part part;
    return (part_decode(parser->builder->world, &term, &part, err) &&
            match_add_term(parser->builder, *role, part, *role == TERM_ANY && !*goes_on, err)) ||
           locate(&start, err);
}

static bool parse_number(Parser *parser, Message *number, Error *err) {
    skip_spaces(parser);
    char digits[64] = "";
    memcpy(digits, parser->text.data + parser->at,
           MIN(sizeof digits - 1, parser->text.size - parser->at));
    char *end = NULL;
    *number = (Message){MSGPACK_OBJECT_FLOAT64, {.f64 = g_ascii_strtod(digits, &end)}};
    parser->at += (size_t)(end - digits);
    return end > digits || refuse(parser, "a number", err);
}

// A number, or a list of them.
static bool parse_numbers(Parser *parser, const Message **value, Error *err) {
    Message *values = ARENA_NEW(parser->builder->arena, Message, 1 + AXES);
    *value = values;
    if (!take_symbol(parser, '[')) {
        return parse_number(parser, values, err);
    }
    uint32_t count = 0;
    do {
        if (!parse_number(parser, &values[++count], err)) {
            return false;
        }
    } while (count < AXES && take_symbol(parser, ','));
    values[0] = (Message){MSGPACK_OBJECT_ARRAY, {.array = {count, values + 1}}};
    return expect(parser, ']', err);
}

static bool parse_region(Parser *parser, RegionArgs *region, Error *err) {
    if (region->field.data != NULL) {
        error_set(err, ECSD_BAD_REQUEST, "a match has at most one 'near' and one 'within'");
        return locate(parser, err);
    }
    region->field = peek_word(parser);
    parser->at += region->field.size;
    if (take_symbol(parser, '.')) {
        parser->at += peek_word(parser).size;
        region->field.size = (size_t)(parser->text.data + parser->at - region->field.data);
    }
    return (region->field.size > 0 || refuse(parser, "a field's name", err)) &&
           expect(parser, ',', err) && parse_numbers(parser, &region->first, err) &&
           expect(parser, ',', err) && parse_numbers(parser, &region->second, err);
}

static bool parse_since(Parser *parser, Error *err) {
    Parser start = *parser;
    Message number;
    uint64_t tick = 0;
    if (!parse_number(parser, &number, err) || !message_unsigned(&number, &tick)) {
        return refuse(&start, "a tick's number", err);
    }
    parser->builder->match->period = (Period){true, stamp_after_tick(tick)};
    return true;
}

// The part of a filter between its brackets.
static bool parse_filter(Parser *parser, Text name, Error *err) {
    static const char *const FILTERS[] = {"added", "changed", "removed", "since",
                                          "near",  "within",  NULL};
    enum {
        SINCE = STAMP_KINDS,
        NEAR,
        WITHIN
    };
    int filter = 0;
    if (!params_choose("filter", name, FILTERS, &filter, err)) {
        return locate(parser, err);
    }
    switch (filter) {
    case SINCE:
        return parse_since(parser, err);
    case NEAR:
        return parse_region(parser, &parser->builder->near, err);
    case WITHIN:
        return parse_region(parser, &parser->builder->within, err);
    default:
        return parse_term(parser, &(TermRole){(TermRole)(TERM_ADDED + filter)}, &(bool){false},
                          err);
    }
}

static bool parse_clause(Parser *parser, Error *err) {
    Text word = peek_word(parser);
    Parser after_word = {parser->builder, parser->text, parser->at + word.size};
    if (word.size > 0 && !is_after_clauses(parser) && take_symbol(&after_word, '(')) {
        *parser = after_word;
        return parse_filter(parser, word, err) && expect(parser, ')', err);
    }
    TermRole role = take_symbol(parser, '!')   ? TERM_WITHOUT
                    : take_symbol(parser, '?') ? TERM_OPTIONAL
                                               : TERM_WITH;
    for (bool goes_on = true; goes_on;) {
        if (!parse_term(parser, &role, &goes_on, err)) {
            return false;
        }
    }
    return true;
}

bool match_parse_text(MatchBuilder *builder, Text text, Error *err) {
    if (!text_is_utf8(text)) {
        return FAIL(err, ECSD_BAD_REQUEST, "a match must be UTF-8");
    }
    Parser parser = {builder, text, 0};
    for (bool goes_on = !is_after_clauses(&parser); goes_on; goes_on = take_symbol(&parser, ',')) {
        if (!parse_clause(&parser, err)) {
            return false;
        }
    }
    skip_spaces(&parser);
    if (text_equal(peek_word(&parser), TEXT("where"))) {
        parser.at += strlen("where");
        skip_spaces(&parser);
        builder->match->where = (Text){text.data + parser.at, text.size - parser.at};
        return true;
    }
    return parser.at == text.size || refuse(&parser, "',', 'where' or the end", err);
}
