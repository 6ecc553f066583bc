// A tick that has started always finishes, and does the same whatever the memory budget, so that a
// replay does too. So all that it could add to memory is judged here, before it starts.
#ifndef ECSD_SIM_ADMISSION_H
#define ECSD_SIM_ADMISSION_H

#include "server/sim/tick.h"

// Fails with `limit` if there is no room for what the systems will add in the next tick.
bool tick_admit_growth(Engine *engine, const World *world, Arena *arena, double dt, Error *err);

// For a world that shares memory with forks or checkpoints, which unlike readers and history cannot
// be made to give it up. Fails with `limit` if there is no room for the copies.
bool tick_admit_copies(const World *world, Arena *arena, Error *err);

#endif
