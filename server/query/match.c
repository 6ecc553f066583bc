#include "server/query/match.h"

#include "server/base/limits.h"
#include "server/base/params.h"

typedef struct MatchParts {
    List with, without, optional, any;
    Text where;
    Map params;
} MatchParts;

static const Params MATCH_PARAMS = PARAMS(PARAM(MatchParts, with, PARAM_LIST, OPTIONAL, ""),
                                          PARAM(MatchParts, without, PARAM_LIST, OPTIONAL, ""),
                                          PARAM(MatchParts, optional, PARAM_LIST, OPTIONAL, ""),
                                          PARAM(MatchParts, any, PARAM_LIST, OPTIONAL, ""));

static void append_term(Match *match, Arena *arena, Term term) {
    // The array doubles whenever its length reaches a power of two.
    size_t count = match->term_count;
    if (count == 0 || (count >= 8 && (count & (count - 1)) == 0)) {
        Term *terms = ARENA_NEW(arena, Term, count == 0 ? 8 : 2 * count);
        for (size_t i = 0; i < count; i++) {
            terms[i] = match->terms[i];
        }
        match->terms = terms;
    }
    match->terms[match->term_count++] = term;
}

bool match_add_term(Match *match, Arena *arena, Term term, Error *err) {
    if (match->term_count == LIMIT_MATCH_TERMS) {
        return FAIL(err, ECSD_LIMIT, "a match has at most %d terms", LIMIT_MATCH_TERMS);
    }
    append_term(match, arena, term);
    return true;
}

bool term_decode(const World *world, const Message *message, Term *term, Error *err) {
    Text name;
    const Component *component = NULL;
    if (!message_text(message, &name)) {
        return FAIL(err, ECSD_BAD_REQUEST, "expected a component's name, got %s",
                    message_summary(message).text);
    }
    if (!schema_resolve(&world->schema, name, &component, err)) {
        return false;
    }
    *term = (Term){.component = component->id};
    return true;
}

static bool add_terms(const World *world, Arena *arena, List list, TermRole role, Match *match,
                      Error *err) {
    for (size_t i = 0; i < list.count; i++) {
        Term term;
        if (!term_decode(world, &list.items[i], &term, err)) {
            return false;
        }
        term.role = role;
        term.ends_choice = role == TERM_ANY && i + 1 == list.count;
        if (!match_add_term(match, arena, term, err)) {
            return false;
        }
    }
    return true;
}

static bool decode_map(const World *world, Arena *arena, const Message *message, Match *match,
                       Error *err) {
    MatchParts parts = {0};
    if (!params_decode_message(&MATCH_PARAMS, message, "a match that is not text", &parts, err) ||
        !add_terms(world, arena, parts.with, TERM_WITH, match, err) ||
        !add_terms(world, arena, parts.without, TERM_WITHOUT, match, err) ||
        !add_terms(world, arena, parts.optional, TERM_OPTIONAL, match, err)) {
        return false;
    }
    for (size_t i = 0; i < parts.any.count; i++) {
        List choice;
        if (!message_list(&parts.any.items[i], &choice) || choice.count == 0) {
            return FAIL(err, ECSD_BAD_REQUEST,
                        "'any' holds lists of one or more alternatives, such as [[\"A\", \"B\"]]; "
                        "got %s in it",
                        message_summary(&parts.any.items[i]).text);
        }
        if (!add_terms(world, arena, choice, TERM_ANY, match, err)) {
            return false;
        }
    }
    match->where = parts.where;
    match->params = parts.params;
    return true;
}

static void hide_unless_named(Match *match, Arena *arena, ComponentId tag) {
    for (size_t i = 0; i < match->term_count; i++) {
        if (match->terms[i].component == tag) {
            return;
        }
    }
    append_term(match, arena, (Term){.role = TERM_WITHOUT, .component = tag});
}

bool match_decode(const World *world, Arena *arena, const Message *message, Match *match,
                  Error *err) {
    *match = (Match){0};
    Text text;
    if (message_text(message, &text) ? !match_parse_text(world, arena, text, match, err)
                                     : !decode_map(world, arena, message, match, err)) {
        return false;
    }
    hide_unless_named(match, arena, COMPONENT_DISABLED);
    hide_unless_named(match, arena, COMPONENT_PREFAB);
    return true;
}

ComponentList match_components(Arena *arena, const Match *match) {
    ComponentId *ids = ARENA_NEW(arena, ComponentId, match->term_count);
    size_t count = 0;
    for (size_t i = 0; i < match->term_count; i++) {
        if (match->terms[i].role != TERM_WITHOUT) {
            ids[count++] = match->terms[i].component;
        }
    }
    return (ComponentList){ids, count};
}

bool match_is_optional(const Match *match, ComponentId component) {
    for (size_t i = 0; i < match->term_count; i++) {
        const Term *term = &match->terms[i];
        if (term->component == component &&
            (term->role == TERM_OPTIONAL || term->role == TERM_ANY)) {
            return true;
        }
    }
    return false;
}
