// The order in which systems run.
#ifndef ECSD_SIM_SCHEDULE_H
#define ECSD_SIM_SCHEDULE_H

#include "server/sim/systems.h"

// Sorts systems into the order added, except that one which must run before another moves up to
// just ahead of it. Fails with `cycle`, naming the loop.
bool schedule_systems(Arena *arena, System *systems, size_t count, Error *err);

#endif
