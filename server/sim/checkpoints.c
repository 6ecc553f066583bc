#include "server/sim/checkpoints.h"

#include "server/base/limits.h"

// The count, if there is none of that name.
static size_t find(const Checkpoints *checkpoints, Text name) {
    size_t index = 0;
    while (index < checkpoints_count(checkpoints) &&
           !text_equal(cell_text(checkpoint_get(checkpoints, index)->name), name)) {
        index++;
    }
    return index;
}

bool checkpoint_resolve(const Checkpoints *checkpoints, Text name, size_t *index, Error *err) {
    *index = find(checkpoints, name);
    if (*index < checkpoints_count(checkpoints)) {
        return true;
    }
    error_set(err, ECSD_NOT_FOUND, "there is no checkpoint '%.*s'", TEXT_ARGS(name));
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < checkpoints_count(checkpoints); i++) {
        suggestion_offer(&suggestion, cell_text(checkpoint_get(checkpoints, i)->name));
    }
    suggestion_append(&suggestion, err);
    return false;
}

static void release_checkpoint(void *item) {
    Checkpoint *checkpoint = item;
    cell_release(checkpoint->name);
    world_release(&checkpoint->world);
}

bool checkpoints_put(Checkpoints *checkpoints, Text name, const World *world, Error *err) {
    size_t index = find(checkpoints, name);
    if (!name_check("a checkpoint's name", name, err)) {
        return false;
    }
    if (index == LIMIT_CHECKPOINTS) {
        return FAIL(err, ECSD_LIMIT,
                    "a world has at most %d checkpoints; drop one with 'drop_checkpoint'",
                    LIMIT_CHECKPOINTS);
    }
    Checkpoint checkpoint = {cell_new(world->pool, name), world_retain(world)};
    if (index < checkpoints_count(checkpoints)) {
        checkpoints_remove(checkpoints, index);
    } else if (checkpoints->items == NULL) {
        checkpoints->items = g_array_new(FALSE, FALSE, sizeof checkpoint);
        g_array_set_clear_func(checkpoints->items, release_checkpoint);
    }
    g_array_append_val(checkpoints->items, checkpoint);
    return true;
}

void checkpoints_remove(Checkpoints *checkpoints, size_t index) {
    g_array_remove_index(checkpoints->items, (guint)index);
}

void checkpoints_clear(Checkpoints *checkpoints) {
    g_clear_pointer(&checkpoints->items, g_array_unref);
}
