// Carrying out the command buffer. Row order is deterministic; in all else the result is that of
// applying the commands to one entity at a time, in arrival order.
#ifndef ECSD_STORE_APPLY_H
#define ECSD_STORE_APPLY_H

#include "server/store/world.h"

// Changes, one for each entity that a command touches.
typedef struct Applied {
    uint64_t applied;
    uint64_t skipped; // its entity died first
} Applied;

// Applies and clears all that is staged, adds to *counts, and advances the epoch if any row moved
// or any flag or pair changed. It cannot fail, and ignores the memory budget. It leaves the arena
// as it was.
void apply_staged(World *world, Arena *arena, Applied *counts);

#endif
