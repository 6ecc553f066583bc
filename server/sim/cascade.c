#include "server/sim/cascade.h"

#include <glib.h>

#include "server/store/side.h"

// An entity whose targets are still being measured.
typedef struct Climb {
    uint32_t number;
    LinkId link; // the next to follow
    uint32_t height;
} Climb;

typedef struct Heights {
    const Links *links;
    uint32_t *known; // by entity number: its level plus one, or 0
    Climb *path;
} Heights;

static uint32_t level_of(const Heights *heights, uint32_t number) {
    Climb *top = heights->path;
    *top = (Climb){number, links_first(heights->links, SOURCE, number), 1};
    while (heights->known[number] == 0) {
        if (top->link == 0) {
            heights->known[top->number] = top->height;
            top -= top != heights->path;
            continue;
        }
        const Link *link = link_get(heights->links, top->link);
        uint32_t target = link->ends[TARGET];
        if (heights->known[target] == 0) {
            *++top = (Climb){target, links_first(heights->links, SOURCE, target), 1};
        } else {
            top->height = MAX(top->height, heights->known[target] + 1);
            top->link = link->next[SOURCE];
        }
    }
    return heights->known[number] - 1;
}

Levels cascade_levels(const World *world, Arena *arena, const Selection *selection,
                      ComponentId relation) {
    const Links *links = &side_get(&world->sides, relation)->links;
    Heights heights = {links, ARENA_ZEROED(arena, uint32_t, world->entities.numbers.bound),
                       ARENA_NEW(arena, Climb, (size_t)links_count(links) + 1)};
    uint32_t *levels = ARENA_NEW(arena, uint32_t, selection->count);
    uint32_t count = 0;
    for (size_t s = 0, next = 0; s < selection->span_count; s++) {
        Entity buffer[CHUNK_ROWS];
        const Entity *ids = span_ids(world, selection->spans[s], buffer);
        for (uint32_t i = 0; i < selection->spans[s].count; i++, next++) {
            levels[next] = level_of(&heights, entity_number(&world->entities, ids[i]));
            count = MAX(count, levels[next] + 1);
        }
    }
    // A counting sort. Each start moves up to the next as its rows are placed, so they begin one
    // place further on.
    uint32_t *starts = ARENA_ZEROED(arena, uint32_t, (size_t)count + 2);
    for (size_t i = 0; i < selection->count; i++) {
        starts[levels[i] + 2]++;
    }
    for (uint32_t level = 2; level < count + 2; level++) {
        starts[level] += starts[level - 1];
    }
    RowRef *rows = ARENA_NEW(arena, RowRef, selection->count);
    for (size_t s = 0, next = 0; s < selection->span_count; s++) {
        for (uint32_t i = 0; i < selection->spans[s].count; i++) {
            rows[starts[levels[next++] + 1]++] = span_row(selection->spans[s], i);
        }
    }
    return (Levels){rows, starts, count};
}
