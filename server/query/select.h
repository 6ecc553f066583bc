// Turning a match into rows. Tables come in the order in which they got their first row, and rows
// in their table's order, so the order stays the same within an epoch.
#ifndef ECSD_QUERY_SELECT_H
#define ECSD_QUERY_SELECT_H

#include "server/query/match.h"
#include "server/store/selection.h"

// The living rows that the match's terms accept. A table that does not match is never read.
Selection select_matching(const World *world, Arena *arena, const Match *match);

// Those of `candidates` that the match's terms accept, in the same order. Pending entities match
// nothing.
Selection select_among(const World *world, Arena *arena, const Match *match,
                       const Selection *candidates);

#endif
