// Checkpoints are named states of a world. Each retains the world as it was, so it costs only the
// blocks that have been written since. Zeroed memory is an empty set.
#ifndef ECSD_SIM_CHECKPOINTS_H
#define ECSD_SIM_CHECKPOINTS_H

#include <glib.h>

#include "server/store/world.h"

typedef struct Checkpoint {
    Cell *name;
    World world;
} Checkpoint;

typedef struct Checkpoints {
    GArray *items; // of Checkpoint, oldest first; or NULL
} Checkpoints;

static inline size_t checkpoints_count(const Checkpoints *checkpoints) {
    return checkpoints->items != NULL ? checkpoints->items->len : 0;
}

// The pointer dies with the next change to the set.
static inline const Checkpoint *checkpoint_get(const Checkpoints *checkpoints, size_t index) {
    return &g_array_index(checkpoints->items, Checkpoint, index);
}

// Fails with `not_found`.
bool checkpoint_resolve(const Checkpoints *checkpoints, Text name, size_t *index, Error *err);

// Retains the world, in place of any checkpoint of that name.
bool checkpoints_put(Checkpoints *checkpoints, Text name, const World *world, Error *err);

void checkpoints_remove(Checkpoints *checkpoints, size_t index);
void checkpoints_clear(Checkpoints *checkpoints);

#endif
