// One tick of a world. No command runs inside it, and it cannot fail.
#ifndef ECSD_SIM_TICK_H
#define ECSD_SIM_TICK_H

#include "server/store/apply.h"

typedef struct Engine Engine;

// Applies what is staged, runs the systems, applies what they staged, and advances the tick. Adds
// to *counts.
void world_tick(Engine *engine, World *world, Arena *arena, double dt, Applied *counts);

#endif
