// An entity may have a name, which is unique in its world from the moment it is given, and is freed
// when the entity dies. A name never starts with a digit, so it cannot be taken for an id, and
// never equals a component's.
#ifndef ECSD_STORE_NAMES_H
#define ECSD_STORE_NAMES_H

#include "server/store/world.h"

// NULL if the entity, which lives or is pending, has none.
static inline const Cell *name_find(const World *world, Entity entity) {
    return *PAGED_READ(Cell *, &world->names.cells, entity_number(&world->entities, entity));
}

// 0 if no entity has the name.
Entity entity_find_named(const World *world, Text name);

// Fails with `not_found`, suggesting a near name.
bool name_refuse_unknown(const World *world, Text name, Error *err);

// Reads an entity given as a name or as decimal digits. Fails with `not_found` for an unknown name;
// an id need not be alive.
bool entity_resolve_text(const World *world, Text text, Entity *entity, Error *err);

// The same for an id or a name in a request.
bool entity_decode(const World *world, const Message *message, Entity *entity, Error *err);

// Reads a list of those, or a bin of ids. *ids may be unaligned.
bool entities_decode(const World *world, Arena *arena, const Message *message, const void **ids,
                     size_t *count, Error *err);

// Checks that `name` may be given to `entity`, which is 0 for one that is not spawned yet.
bool name_admit(const World *world, Text name, Entity entity, Error *err);

// Replaces an entity's name by one that was admitted, or by none if it is empty.
void name_set(World *world, Entity entity, Text name);

// schema_register, refusing a component that would have an entity's name.
bool world_register(World *world, Arena *arena, List definitions, Error *err);

#endif
