// Turning a match into rows. Tables come in the order in which they got their first row, and rows
// in their table's order, so the order stays the same within an epoch.
#ifndef ECSD_QUERY_SELECT_H
#define ECSD_QUERY_SELECT_H

#include "server/query/match.h"
#include "server/store/selection.h"

// The living rows that the match, apart from its `where`, accepts. A table that does not match is
// never read.
Selection select_matching(const World *world, Arena *arena, const Match *match);

// Those of `candidates` that the match, apart from its `where`, accepts, in the same order. Pending
// entities match nothing.
Selection select_among(const World *world, Arena *arena, const Match *match,
                       const Selection *candidates);

// Every living entity that has a component, the hidden ones too.
Selection select_holders(const World *world, Arena *arena, ComponentId component);

#endif
