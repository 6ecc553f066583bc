// The command buffer: the structural commands that wait for the next tick. Each was checked when it
// arrived, lists only the entities to which it applies, and owns copies of its values.
#ifndef ECSD_STORE_STAGED_H
#define ECSD_STORE_STAGED_H

#include "server/store/table.h"

typedef enum Operation {
    OPERATION_SPAWN,
    OPERATION_DESPAWN,
    OPERATION_CLEAR,
    OPERATION_ADD,
    OPERATION_REMOVE,
} Operation;

extern const char *const OPERATION_NAMES[];

typedef struct StagedValues {
    Block *data;
    bool each;
} StagedValues;

typedef struct StagedCommand {
    Operation operation;
    ComponentId component; // that is added or removed
    TableId table;         // in which a spawn's rows are
    bool has_repeats;      // an entity is listed more than once
    bool is_part_of_spawn; // a flag or pair given at birth, which is not counted as a change
    size_t count;
    Entity only_id; // if `count` is 1
    Block *ids;     // otherwise
    Block *values;  // of StagedValues: one for each field of an added component
    Entity target;  // of all the pairs; 0 or ANY_TARGET to remove every pair
    Block *targets; // or one for each
    Author author;  // no part of the world's state
} StagedCommand;

void staged_hold(const Staged *staged, Hold hold);

// Frees what only staging needs, so that the tick does not have to copy what it shares.
void staged_forget_fates(Staged *staged);

// Forgets all commands and fates.
void staged_clear(Staged *staged);

static inline const StagedCommand *staged_command(const World *world, size_t index) {
    return PAGED_READ(StagedCommand, &world->staged.commands, index);
}

static inline const Entity *staged_ids(const StagedCommand *command) {
    return command->ids != NULL ? block_data(command->ids) : &command->only_id;
}

static inline Entity staged_target(const StagedCommand *command, size_t index) {
    return command->targets != NULL ? entity_at(block_data(command->targets), index)
                                    : command->target;
}

// What it adds or removes, or NULL.
static inline const Component *staged_find_component(const World *world,
                                                     const StagedCommand *command) {
    bool has_one = command->operation == OPERATION_ADD || command->operation == OPERATION_REMOVE;
    return has_one ? schema_get(&world->schema, command->component) : NULL;
}

// An add's values for one field of its component.
static inline FieldValues staged_values(const StagedCommand *command, const Field *field) {
    const StagedValues *staged = (const StagedValues *)block_data(command->values) + field->index;
    return (FieldValues){field, block_data(staged->data), .each = staged->each};
}

// Adds a command for `count` entities, at least one. The caller fills in *ids and the rest.
StagedCommand *staged_push(World *world, Operation operation, size_t count, Entity **ids);

// Makes the last command, which adds a flag or a pair, part of its entities' spawn.
void staged_join_spawn(World *world);

// Gives an add its block of StagedValues, zeroed.
StagedValues *staged_add_values(World *world, StagedCommand *command, size_t field_count);

// Counts against the budget, until the next tick, memory that the tick will allocate.
void staged_reserve(World *world, size_t bytes);

#endif
