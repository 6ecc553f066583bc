// Staging structural commands. Each is checked whole, against the committed state plus what is
// staged, so that applying it cannot fail. A refused command changes nothing and uses no id.
// Values are copied.
#ifndef ECSD_STORE_STAGE_H
#define ECSD_STORE_STAGE_H

#include "server/store/selection.h"
#include "server/store/side.h"
#include "server/store/staged.h"

typedef struct Spawn {
    const Part *parts; // in any order
    size_t part_count;
    size_t count;
    Values values;
    Entity prefab; // whose components and children are copied; or 0
    Text name;     // for a count of 1; `data` is NULL for none
} Spawn;

// *staged is the command whose ids are the new entities', or NULL if the count is 0. It dies with
// the next change to the world.
bool stage_spawn(World *world, Arena *arena, const Spawn *spawn, const StagedCommand **staged,
                 Error *err);

typedef struct Edit {
    Operation operation;   // any but OPERATION_SPAWN
    ComponentId component; // to add or remove
    Targets targets;       // of a relation's pairs; with none, a removal takes them all
    Values values;         // to add: a column has one for each selected row, passed over or not
    bool replace;          // to add to entities that have the component, as a write
    bool is_lenient;       // to pass over entities even if the selection is by id
} Edit;

// An entity to which the edit does not apply is an error if the selection is by id, and otherwise
// is passed over. *count is the entities that were not.
bool stage_edit(World *world, Arena *arena, const Selection *selection, const Edit *edit,
                size_t *count, Error *err);

// Values for each field of `components`, in that order, from `given` (the last, if it has several)
// or else the defaults. Fails with `missing_field`, or `unknown_field` for a value that belongs to
// none.
bool stage_complete_values(const Schema *schema, Arena *arena, ComponentList components,
                           Values given, Values *complete, Error *err);

// About the bytes of values in one copy of a prefab, and in *entities how many it has. If it cannot
// be read, they are 0 and unchanged.
size_t prefab_weigh(const World *world, Arena *arena, Entity prefab, size_t *entities);

#endif
