// What the decoders of the two forms of a match share. Nothing else includes it.
#ifndef ECSD_QUERY_MATCH_BUILDER_H
#define ECSD_QUERY_MATCH_BUILDER_H

#include "server/query/match.h"

// A region as it was written. Its field resolves once all the terms are known.
typedef struct RegionArgs {
    Text field;
    const Message *first, *second; // the center and the radius, or two corners
} RegionArgs;

typedef struct MatchBuilder {
    const World *world;
    Arena *arena;
    Match *match;
    RegionArgs near, within;
    bool takes_dead_targets;
} MatchBuilder;

// Fails with `limit`, or if a change filter's component is not tracked.
bool match_add_term(MatchBuilder *builder, TermRole role, Part part, bool ends_choice, Error *err);

bool match_parse_text(MatchBuilder *builder, Text text, Error *err);

#endif
