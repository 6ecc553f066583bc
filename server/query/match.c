#include "server/query/match_builder.h"

#include "server/base/limits.h"
#include "server/base/params.h"

typedef struct MatchParts {
    List with, without, optional, any;
    List added, changed, removed;
    Integer since;
    Map near, within;
    Text where;
    Map params;
} MatchParts;

static const Params MATCH_PARAMS = PARAMS(PARAM(MatchParts, with, PARAM_LIST, OPTIONAL, ""),
                                          PARAM(MatchParts, without, PARAM_LIST, OPTIONAL, ""),
                                          PARAM(MatchParts, optional, PARAM_LIST, OPTIONAL, ""),
                                          PARAM(MatchParts, any, PARAM_LIST, OPTIONAL, ""),
                                          PARAM(MatchParts, where, PARAM_TEXT, OPTIONAL, ""),
                                          PARAM(MatchParts, params, PARAM_MAP, OPTIONAL, ""),
                                          PARAM(MatchParts, added, PARAM_LIST, OPTIONAL, ""),
                                          PARAM(MatchParts, changed, PARAM_LIST, OPTIONAL, ""),
                                          PARAM(MatchParts, removed, PARAM_LIST, OPTIONAL, ""),
                                          PARAM(MatchParts, since, PARAM_INTEGER, OPTIONAL, ""),
                                          PARAM(MatchParts, near, PARAM_MAP, OPTIONAL, ""),
                                          PARAM(MatchParts, within, PARAM_MAP, OPTIONAL, ""));

static const Params NEAR_PARAMS =
    PARAMS(PARAM(RegionArgs, field, PARAM_TEXT, REQUIRED, ""),
           PARAM_AT("center", offsetof(RegionArgs, first), PARAM_ANY, REQUIRED, ""),
           PARAM_AT("radius", offsetof(RegionArgs, second), PARAM_ANY, REQUIRED, ""));

static const Params WITHIN_PARAMS =
    PARAMS(PARAM(RegionArgs, field, PARAM_TEXT, REQUIRED, ""),
           PARAM_AT("min", offsetof(RegionArgs, first), PARAM_ANY, REQUIRED, ""),
           PARAM_AT("max", offsetof(RegionArgs, second), PARAM_ANY, REQUIRED, ""));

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

static Term term_of(const World *world, TermRole role, Part part) {
    bool is_in_tables = part.component != ANY_RELATION &&
                        schema_get(&world->schema, part.component)->storage == STORAGE_TABLE;
    return (Term){role, part.component, part.target,
                  .is_by_row = !is_in_tables || role >= TERM_ADDED};
}

static void imply(MatchBuilder *builder, TermRole role, ComponentId component) {
    Term term = term_of(builder->world, role, (Part){component, 0});
    term.is_implied = true;
    append_term(builder->match, builder->arena, term);
}

static bool check_tracked(const World *world, Part part, Error *err) {
    if (part.target != 0) {
        return FAIL(err, ECSD_BAD_REQUEST,
                    "'added', 'changed' and 'removed' take components' names, not pairs");
    }
    const Component *component = schema_get(&world->schema, part.component);
    return component->is_tracked ||
           FAIL(err, ECSD_BAD_REQUEST,
                "changes to '%.*s' are not tracked; register it with 'track: true'",
                COMPONENT_ARGS(component));
}

bool match_add_term(MatchBuilder *builder, TermRole role, Part part, bool ends_choice, Error *err) {
    if (builder->match->term_count >= LIMIT_MATCH_TERMS) {
        return FAIL(err, ECSD_LIMIT, "a match has at most %d terms", LIMIT_MATCH_TERMS);
    }
    if (role >= TERM_ADDED && !check_tracked(builder->world, part, err)) {
        return false;
    }
    Term term = term_of(builder->world, role, part);
    term.ends_choice = ends_choice;
    append_term(builder->match, builder->arena, term);
    if (role == TERM_ADDED || role == TERM_CHANGED) {
        imply(builder, TERM_WITH, part.component);
    }
    return true;
}

static bool add_terms(MatchBuilder *builder, List list, TermRole role, Error *err) {
    for (size_t i = 0; i < list.count; i++) {
        Part part;
        bool is_taken = part_decode(builder->world, &list.items[i], &part, err) ||
                        (builder->takes_dead_targets && err->code == ECSD_UNKNOWN_ENTITY);
        if (!is_taken ||
            !match_add_term(builder, role, part, role == TERM_ANY && i + 1 == list.count, err)) {
            return false;
        }
    }
    return true;
}

static bool add_choices(MatchBuilder *builder, List choices, Error *err) {
    for (size_t i = 0; i < choices.count; i++) {
        List choice;
        if (!message_list(&choices.items[i], &choice) || choice.count == 0) {
            return FAIL(err, ECSD_BAD_REQUEST,
                        "'any' holds lists of one or more alternatives, such as [[\"A\", \"B\"]]; "
                        "got %s in it",
                        message_summary(&choices.items[i]).text);
        }
        if (!add_terms(builder, choice, TERM_ANY, err)) {
            return false;
        }
    }
    return true;
}

static bool decode_region_args(const Params *params, const char *name, Map map, RegionArgs *args,
                               Error *err) {
    if (map.entries != NULL && !params_decode(params, map, args, err)) {
        error_prepend(err, "in '%s': ", name);
        return false;
    }
    return true;
}

static bool decode_map(MatchBuilder *builder, const Message *message, Error *err) {
    MatchParts parts = {0};
    if (!params_decode_message(&MATCH_PARAMS, message, "a match that is not text", &parts, err)) {
        return false;
    }
    builder->match->where = parts.where;
    builder->match->params = parts.params;
    builder->match->period = (Period){parts.since.given, stamp_after_tick(parts.since.value)};
    return add_terms(builder, parts.with, TERM_WITH, err) &&
           add_terms(builder, parts.without, TERM_WITHOUT, err) &&
           add_terms(builder, parts.optional, TERM_OPTIONAL, err) &&
           add_choices(builder, parts.any, err) &&
           add_terms(builder, parts.added, TERM_ADDED, err) &&
           add_terms(builder, parts.changed, TERM_CHANGED, err) &&
           add_terms(builder, parts.removed, TERM_REMOVED, err) &&
           decode_region_args(&NEAR_PARAMS, "near", parts.near, &builder->near, err) &&
           decode_region_args(&WITHIN_PARAMS, "within", parts.within, &builder->within, err);
}

static bool add_region(MatchBuilder *builder, const RegionArgs *args, bool is_ball, Error *err) {
    Match *match = builder->match;
    if (args->field.data == NULL) {
        return true;
    }
    FieldScope scope = {.named = match_components(builder->arena, match)};
    const Field *field = NULL;
    if (!schema_resolve_field(&builder->world->schema, &scope, args->field, &field, err) ||
        !region_decode(field, is_ball, args->first, args->second,
                       &match->regions[match->region_count++], err)) {
        return false;
    }
    imply(builder, TERM_WITH, field->component);
    return true;
}

static void hide_unless_named(MatchBuilder *builder, ComponentId tag) {
    for (size_t i = 0; i < builder->match->term_count; i++) {
        if (builder->match->terms[i].component == tag) {
            return;
        }
    }
    imply(builder, TERM_WITHOUT, tag);
}

static bool build_match(MatchBuilder builder, const Message *message, Error *err) {
    *builder.match = (Match){0};
    Text text;
    if (!(message_text(message, &text) ? match_parse_text(&builder, text, err)
                                       : decode_map(&builder, message, err)) ||
        !add_region(&builder, &builder.near, true, err) ||
        !add_region(&builder, &builder.within, false, err)) {
        return false;
    }
    hide_unless_named(&builder, COMPONENT_DISABLED);
    hide_unless_named(&builder, COMPONENT_PREFAB);
    return true;
}

bool match_decode(const World *world, Arena *arena, const Message *message, Match *match,
                  Error *err) {
    return build_match((MatchBuilder){world, arena, .match = match}, message, err);
}

bool match_decode_kept(const World *world, Arena *arena, const Message *message, Match *match,
                       Error *err) {
    return build_match((MatchBuilder){world, arena, match, .takes_dead_targets = true}, message,
                       err);
}

ComponentList match_components(Arena *arena, const Match *match) {
    ComponentId *ids = ARENA_NEW(arena, ComponentId, match->term_count);
    size_t count = 0;
    for (const Term *term = match->terms; term < match->terms + match->term_count; term++) {
        if (term->role != TERM_WITHOUT && term->role < TERM_ADDED &&
            term->component != ANY_RELATION) {
            ids[count++] = term->component;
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

Entity match_find_target(const Match *match, ComponentId relation) {
    Entity target = 0;
    for (size_t i = 0; i < match->term_count; i++) {
        const Term *term = &match->terms[i];
        if (term->component == relation && term->role != TERM_WITHOUT &&
            term_has_one_target(term)) {
            if (target != 0 && target != term->target) {
                return 0;
            }
            target = term->target;
        }
    }
    return target;
}

bool match_depends_on_data(const Match *match) {
    for (size_t i = 0; i < match->term_count; i++) {
        if (match->terms[i].role >= TERM_ADDED) {
            return true;
        }
    }
    return match->region_count > 0 || match->where.size > 0;
}
