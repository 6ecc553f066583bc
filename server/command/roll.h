// A roll is the ids of some rows as they were at one time, in order. It is a block that retains
// the rows' own id blocks, so making one, or comparing it with unmoved rows, copies and reads no
// id.
#ifndef ECSD_COMMAND_ROLL_H
#define ECSD_COMMAND_ROLL_H

#include "server/store/selection.h"

#define NO_PLACE UINT32_MAX

// The arena holds the result.
Block *roll_new(const World *world, Arena *arena, const Selection *selection);

size_t roll_count(const Block *roll);
bool roll_equal(const Block *a, const Block *b);

// All the ids side by side, in the arena.
bool roll_ids(Arena *arena, const Block *roll, const Entity **ids, Error *err);

// For each of `count` ids, its place in the roll or NO_PLACE. The array is in the arena.
bool roll_locate(Arena *arena, const Block *roll, const Entity *ids, size_t count,
                 uint32_t **places, Error *err);

#endif
