#include "server/store/future.h"

#include "server/store/staging.h"

static bool is_doomed_number(const void *context, uint32_t number) {
    const World *world = context;
    return staging_is_doomed(world, entity_of_number(&world->entities, number));
}

// The future may have loops through doomed entities, so their links are left out.
static void build_ancestry(const World *world, Side *future) {
    for (uint32_t number = 0; number < world->entities.numbers.bound; number++) {
        LinkId link = links_first(&future->links, SOURCE, number);
        if (link != 0 && !is_doomed_number(world, number)) {
            ancestry_start_with(world->pool, &future->ancestry, number,
                                link_get(&future->links, link)->ends[TARGET]);
        }
    }
}

bool future_would_loop(const World *world, Side *future, const Component *relation, uint32_t source,
                       uint32_t target) {
    if (future->ancestry.nodes.pages != NULL && source != target &&
        !ancestry_is_above(world->pool, &future->ancestry, source, target)) {
        return false;
    }
    LoopSearch search = {world->staged.despawns > 0 ? is_doomed_number : NULL, world,
                         future->searched_steps};
    if (links_would_loop(&future->links, source, target, &search)) {
        return true;
    }
    future->searched_steps = search.steps;
    if (future->ancestry.nodes.pages != NULL) {
        // It has a path through an entity that was doomed since it was built.
        paged_clear(&future->ancestry.nodes);
        future->searched_steps = 0;
    } else if (relation->is_exclusive && search.steps > world->entities.numbers.bound) {
        build_ancestry(world, future);
    }
    return false;
}
