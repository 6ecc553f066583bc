// One tick of a world. No command runs inside it, and it cannot fail.
#ifndef ECSD_SIM_TICK_H
#define ECSD_SIM_TICK_H

#include "server/store/apply.h"

// Applies what is staged and advances the tick. Adds to *counts.
void world_tick(World *world, Arena *arena, Applied *counts);

#endif
