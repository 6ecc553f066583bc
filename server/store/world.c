#include "server/store/world.h"

#include "server/store/staged.h"
#include "server/store/table.h"

void world_init(World *world, Pool *pool, uint32_t first_slot, uint32_t last_slot) {
    *world = (World){.pool = pool, .dt = DEFAULT_DT};
    schema_init(pool, &world->schema);
    entity_index_init(&world->entities, first_slot, last_slot);
}

void world_hold(const World *world, Hold hold) {
    block_hold(world->systems, hold);
    block_hold(world->globals, hold);
    staged_hold(&world->staged, hold);
    block_hold(world->spatial_indexes, hold);
    paged_hold(&world->names.cells, hold);
    paged_hold(&world->names.by_name.buckets, hold);
    paged_hold(&world->sides, hold);
    tables_hold(&world->tables, hold);
    entity_index_hold(&world->entities, hold);
    schema_hold(&world->schema, hold);
}

World world_retain(const World *world) {
    world_hold(world, RETAIN);
    World copy = *world;
    copy.sink = NULL;
    return copy;
}

size_t world_weigh(const World *world, uint64_t version) {
    world->pool->scale.version = version;
    world->pool->scale.bytes = 0;
    world_hold(world, WEIGH);
    return world->pool->scale.bytes;
}

void world_replace(World *world, World state) {
    state.sink = world->sink;
    world_release(world);
    *world = state;
}

static void hold_world_in_block(void *data, size_t bytes, Hold hold) {
    (void)bytes;
    world_hold(data, hold);
}

World *world_retain_in(Arena *arena, const World *world) {
    World *copy = arena_allocate_holder(arena, sizeof *copy, hold_world_in_block);
    *copy = world_retain(world);
    return copy;
}
