#include "server/sim/tick.h"

void world_tick(World *world, Arena *arena, Applied *counts) {
    apply_staged(world, arena, counts);
    world->tick++;
}
