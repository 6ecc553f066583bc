// Ordering rows so that the targets of an acyclic relation come before their sources.
#ifndef ECSD_SIM_CASCADE_H
#define ECSD_SIM_CASCADE_H

#include "server/store/selection.h"

// An entity's level is the length of its longest chain of pairs, selected or not. Level N has the
// rows from starts[N] to starts[N + 1], in the selection's order, and may have none.
typedef struct Levels {
    const RowRef *rows;
    const uint32_t *starts;
    uint32_t count;
} Levels;

// It takes linear time at any depth. The result is in the arena.
Levels cascade_levels(const World *world, Arena *arena, const Selection *selection,
                      ComponentId relation);

#endif
