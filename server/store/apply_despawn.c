// A despawn goes in two steps. First each entity, and then those that its death takes, breadth
// first and without recursion, loses all that it has beside the tables. Then their rows go
// together.
#include "server/store/applier.h"

#include "server/store/names.h"
#include "server/store/stamps.h"

// A side that may hold something of a dying entity.
typedef struct BusySide {
    const Component *component;
    Side *side;
} BusySide;

typedef struct Reaper {
    Applier *applier;
    World *world;
    BusySide *sides;
    size_t side_count;
    Block *victims; // of Entity
    size_t victim_count;
} Reaper;

static bool is_busy(const World *world, ComponentId component) {
    return side_has_attachments(side_get(&world->sides, component)) ||
           schema_get(&world->schema, component)->is_tracked;
}

bool despawn_has_consequences(const World *world) {
    for (uint32_t i = 0; i < world->schema.with_sides.count; i++) {
        if (is_busy(world, stack_at(&world->schema.with_sides, i))) {
            return true;
        }
    }
    return world->names.by_name.count > 0;
}

static void find_busy_sides(Reaper *reaper) {
    World *world = reaper->world;
    reaper->sides = ARENA_NEW(reaper->applier->arena, BusySide, world->schema.with_sides.count);
    for (uint32_t i = 0; i < world->schema.with_sides.count; i++) {
        const Component *component =
            schema_get(&world->schema, stack_at(&world->schema.with_sides, i));
        if (is_busy(world, component->id)) {
            reaper->sides[reaper->side_count++] =
                (BusySide){component, side_writable(world->pool, &world->sides, component)};
        }
    }
}

static inline void condemn(Reaper *reaper, Entity entity, uint32_t number) {
    Pool *pool = reaper->world->pool;
    bits_set(pool, &reaper->applier->dying, number, true);
    if ((reaper->victim_count + 1) * sizeof entity > reaper->victims->bytes) {
        block_resize(&reaper->victims, 2 * reaper->victims->bytes);
    }
    ((Entity *)(reaper->victims + 1))[reaper->victim_count++] = entity;
}

// A source that is dying keeps its pair until its own turn, so that its despawn can report it.
static void release_sources(Reaper *reaper, const BusySide *busy, Entity target, uint32_t number) {
    World *world = reaper->world;
    const Links *links = &busy->side->links;
    for (LinkId id = links_first(links, TARGET, number); id != 0;) {
        const Link *link = link_get(links, id);
        uint32_t source = link->ends[SOURCE];
        id = link->next[TARGET];
        if (bits_get(&reaper->applier->dying, source)) {
            continue;
        }
        Entity entity = entity_of_number(&world->entities, source);
        Part pair = {busy->component->id, target};
        if (busy->component->despawns_sources) {
            step_report(world, (ApplyStep){STEP_CASCADE, .entity = entity, .part = pair});
            condemn(reaper, entity, source);
            reaper->applier->has_cascaded = true;
        } else {
            change_report_entity(world, CHANGE_REMOVING, pair, entity);
            side_detach(world->pool, busy->side, busy->component, source, number);
        }
    }
}

static void strip(Reaper *reaper, Entity entity) {
    World *world = reaper->world;
    uint32_t number = entity_number(&world->entities, entity);
    if (world->sink != NULL) {
        change_report_entity(world, CHANGE_DESPAWNING, (Part){0}, entity);
    }
    if (name_find(world, entity) != NULL) {
        name_set(world, entity, (Text){0});
    }
    for (const BusySide *busy = reaper->sides; busy < reaper->sides + reaper->side_count; busy++) {
        while (side_has(busy->side, busy->component, number, ANY_NUMBER)) {
            side_detach(world->pool, busy->side, busy->component, number, ANY_NUMBER);
        }
        release_sources(reaper, busy, entity, number);
        if (busy->component->is_tracked) {
            stamps_forget(world->pool, busy->side, number);
        }
    }
}

void apply_despawn(Applier *applier, const Entity *ids, size_t count, Applied *counts) {
    World *world = applier->world;
    ArenaMark mark = arena_mark(applier->arena);
    Reaper reaper = {applier, world,
                     .victims = block_new(world->pool, count * sizeof(Entity), NULL)};
    find_busy_sides(&reaper);
    for (size_t i = 0, stripped = 0; i < count; i++) {
        // No slot is reused within a tick, so the bit also tells of the entities that are gone.
        uint32_t number = entity_number(&world->entities, ids[i]);
        if (bits_get(&applier->dying, number)) {
            counts->skipped++;
            continue;
        }
        counts->applied++;
        condemn(&reaper, ids[i], number);
        while (stripped < reaper.victim_count) {
            strip(&reaper, entity_at(block_data(reaper.victims), stripped++));
        }
    }
    apply_row_removal(applier, block_data(reaper.victims), reaper.victim_count);
    block_release(reaper.victims);
    arena_rewind(applier->arena, mark);
}
