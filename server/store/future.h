// Changing the future of a side, and checking it for cycles.
//
// Most links are checked by a search of a few steps. Once the searches of one tick have gone as far
// as there are entities, an exclusive relation gets an Ancestry for the rest of that tick, so that
// no way of relinking a deep hierarchy takes quadratic time.
#ifndef ECSD_STORE_FUTURE_H
#define ECSD_STORE_FUTURE_H

#include "server/store/side.h"

static inline void future_attach(Pool *pool, Side *future, const Component *component,
                                 uint32_t source, uint32_t target) {
    side_attach(pool, future, component, source, target);
    if (future->ancestry.nodes.pages != NULL) {
        ancestry_link(pool, &future->ancestry, source, target);
    }
}

static inline void future_detach(Pool *pool, Side *future, const Component *component,
                                 uint32_t source, uint32_t target) {
    side_detach(pool, future, component, source, target);
    if (future->ancestry.nodes.pages != NULL) {
        ancestry_cut(pool, &future->ancestry, source);
    }
}

// Entities that are staged to despawn count as gone.
bool future_would_loop(const World *world, Side *future, const Component *relation, uint32_t source,
                       uint32_t target);

#endif
