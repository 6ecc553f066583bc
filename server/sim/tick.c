#include "server/sim/tick.h"

#include "server/sim/systems.h"

void world_tick(Engine *engine, World *world, Arena *arena, double dt, Applied *counts) {
    world->dt = dt;
    apply_staged(world, arena, counts);
    // The tick was admitted whole, and a replay must do the same under any budget.
    size_t limit_bytes = world->pool->limit_bytes;
    world->pool->limit_bytes = SIZE_MAX;
    systems_run(engine, world, arena);
    world->pool->limit_bytes = limit_bytes;
    world->phase++;
    apply_staged(world, arena, counts);
    world->phase = 0;
    world->author = 0;
    world->tick++;
}
