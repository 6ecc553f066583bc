// Staging structural commands. Each is checked whole, against the committed state plus what is
// staged, so that applying it cannot fail. A refused command changes nothing and uses no id.
//
// An entity to which a command does not apply is an error if the selection is by id, and otherwise
// is passed over. *count is the entities that were not. Values are copied.
#ifndef ECSD_STORE_STAGE_H
#define ECSD_STORE_STAGE_H

#include "server/store/selection.h"
#include "server/store/staged.h"

// `components` is in any order. *command is the staged command, whose ids are the new entities', or
// NULL if `count` is 0; it dies with the next change to the world.
bool stage_spawn(World *world, Arena *arena, ComponentList components, size_t count, Values values,
                 const StagedCommand **command, Error *err);

typedef struct Edit {
    Operation operation;   // any but OPERATION_SPAWN
    ComponentId component; // to add or remove
    Values values;         // to add: a column has one for each selected row, passed over or not
    bool replace;          // to add to entities that have the component, as a write
} Edit;

bool stage_edit(World *world, Arena *arena, const Selection *selection, const Edit *edit,
                size_t *count, Error *err);

// For the two above: values for each field of `components`, in that order, from `given` or else the
// defaults. Fails with `missing_field`, or `unknown_field` for a value that belongs to none.
bool stage_complete_values(const Schema *schema, Arena *arena, ComponentList components,
                           Values given, Values *complete, Error *err);

// For the two above: fails with `limit` unless the world has room for the tables that it has made,
// and for `count` more rows in chunks of `chunk_rows`.
bool stage_check_room(const World *world, size_t count, uint32_t chunk_rows, Error *err);

#endif
