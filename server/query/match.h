// A Match picks entities by the components that they have. Its terms are plain data in which every
// name is resolved, so a system or a subscription can keep a copy of them.
#ifndef ECSD_QUERY_MATCH_H
#define ECSD_QUERY_MATCH_H

#include "server/store/world.h"

typedef enum TermRole {
    TERM_WITH,
    TERM_WITHOUT,
    TERM_OPTIONAL,
    TERM_ANY, // one of a run of alternatives, of which an entity needs at least one
} TermRole;

typedef struct Term {
    TermRole role;
    ComponentId component;
    Entity target;    // of a pair; 0 for a plain component
    bool ends_choice; // the last of a run of TERM_ANY
} Term;

typedef struct Match {
    Term *terms; // with a TERM_WITHOUT for each hiding tag that the client did not name
    size_t term_count;
    Text where; // empty if there is no filter
    Map params;
} Match;

// Reads a match in either form, a map or text. It lives in the arena and points into `message`.
bool match_decode(const World *world, Arena *arena, const Message *message, Match *match,
                  Error *err);

// Resolves a term as a request writes it. The role is left TERM_WITH.
bool term_decode(const World *world, const Message *message, Term *term, Error *err);

// The components whose fields the match offers: those of every term but the TERM_WITHOUT ones.
ComponentList match_components(Arena *arena, const Match *match);

// Whether a matching entity may lack the component although the match names it.
bool match_is_optional(const Match *match, ComponentId component);

// For the decoders of both forms: appends a term, or fails with `limit`.
bool match_add_term(Match *match, Arena *arena, Term term, Error *err);
bool match_parse_text(const World *world, Arena *arena, Text text, Match *match, Error *err);

#endif
