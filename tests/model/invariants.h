// What must hold inside the store between any two commands.
#ifndef ECSD_MODEL_INVARIANTS_H
#define ECSD_MODEL_INVARIANTS_H

#include "server/store/world.h"

void invariants_check(const World *world);

#endif
