#include "server/sim/tick.h"

#include "server/sim/systems.h"

void world_tick(Engine *engine, World *world, Arena *arena, double dt, Applied *counts) {
    world->dt = dt;
    apply_staged(world, arena, counts);
    systems_run(engine, world, arena);
    world->phase++;
    apply_staged(world, arena, counts);
    world->phase = 0;
    world->author = 0;
    world->tick++;
}
