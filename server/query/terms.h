// Testing terms. Most are decided by a row's table. Flags, pairs and change filters are decided row
// by row, and only in the tables that the other terms let through.
#ifndef ECSD_QUERY_TERMS_H
#define ECSD_QUERY_TERMS_H

#include "server/query/match.h"
#include "server/store/row_set.h"

// Whether some rows of a table could match.
bool terms_accept_table(const Match *match, const Archetype *archetype);

// The rows, all in accepted tables, that pass the terms that are decided row by row.
Selection terms_filter_rows(const World *world, Arena *arena, const Match *match,
                            const Selection *selection);

// Sets a byte for each of a span's rows: whether it has a component of any storage, or a pair,
// either half of which may be a wildcard. A relation with no target means any of its pairs.
void rows_have_part(const World *world, Part part, Span span, uint8_t *has);

#endif
