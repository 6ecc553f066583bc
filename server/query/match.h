// A Match picks entities by what they have, what has happened to them, and where they are. Apart
// from its filter it is plain data in which every name is resolved, so a system or a subscription
// can keep a copy.
#ifndef ECSD_QUERY_MATCH_H
#define ECSD_QUERY_MATCH_H

#include "server/query/region.h"
#include "server/store/stamps.h"

typedef enum TermRole {
    TERM_WITH,
    TERM_WITHOUT,
    TERM_OPTIONAL,
    TERM_ANY, // one of a run of alternatives, of which an entity needs at least one
    // Change filters, in the order of StampKind.
    TERM_ADDED,
    TERM_CHANGED,
    TERM_REMOVED,
} TermRole;

typedef struct Term {
    TermRole role;
    ComponentId component; // or ANY_RELATION
    Entity target;         // of a pair, or ANY_TARGET; 0 for a plain component
    bool ends_choice;      // the last of a run of TERM_ANY
    bool is_by_row;        // a row's table does not decide it
    bool is_implied;       // by a region or a change filter, and not written by the client
} Term;

static inline Part term_part(const Term *term) {
    return (Part){term->component, term->target};
}

static inline bool term_has_one_target(const Term *term) {
    return term->component != ANY_RELATION && term->target != 0 && term->target != ANY_TARGET;
}

typedef struct Match {
    Term *terms; // with a TERM_WITHOUT for each hiding tag that the client did not name
    size_t term_count;
    Period period; // of the change filters
    Region regions[2];
    size_t region_count;
    Text where; // its `data` is NULL if there is no filter
    Map params;
} Match;

// Reads a match in either form, a map or text. It lives in the arena and points into `message`.
bool match_decode(const World *world, Arena *arena, const Message *message, Match *match,
                  Error *err);

// The same for a match that a system has kept, whose pairs' targets may have died since.
bool match_decode_kept(const World *world, Arena *arena, const Message *message, Match *match,
                       Error *err);

// Resolves a term as a request writes it: a component, a pair, or an entity as a tag. A target is
// alive or pending, or a wildcard.
bool part_decode(const World *world, const Message *message, Part *part, Error *err);

// The second half of a pair.
bool target_decode(const World *world, const Message *message, Entity *target, Error *err);

// The components whose fields the match offers: those of every term but the TERM_WITHOUT ones.
ComponentList match_components(Arena *arena, const Match *match);

// Whether a matching entity may lack the component although the match names it.
bool match_is_optional(const Match *match, ComponentId component);

// The target of the match's one pair of a relation, or 0 if it does not name exactly one.
Entity match_find_target(const Match *match, ComponentId relation);

// Whether what the match selects can change within an epoch.
bool match_depends_on_data(const Match *match);

// Packs a match as a map that match_decode takes, but for `since` and `params`. The map has room
// for `extra_entries` more, which the caller packs next.
void match_pack(msgpack_packer *packer, const World *world, const Match *match,
                size_t extra_entries);

#endif
