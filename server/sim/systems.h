// A System is a match and a program that run in every tick. A world's systems are one block, in the
// order in which they run, so they are shared, copied and undone with the rest of it.
#ifndef ECSD_SIM_SYSTEMS_H
#define ECSD_SIM_SYSTEMS_H

#include "server/query/scope.h"

// Measurements. They are no part of the world's state.
typedef struct SystemRecord {
    uint64_t runs, last_count;
    uint64_t last_ns, total_ns;
    uint64_t refusals;  // the runs in which a limit kept an effect from being staged
    Cell *last_refusal; // or NULL
} SystemRecord;

typedef struct System {
    Cell *name, *code;
    Match match; // it points into the next two, and its period starts at the last run
    Cell *where; // or NULL
    Block *terms;
    Block *before, *after; // of Cell *: names of systems, which may since have been removed
    Block *params, *filter_params;
    Program *program;
    uint64_t every;      // it runs in the ticks whose number is a multiple of this
    uint64_t serial;     // larger than that of every system that was there before it
    ComponentId cascade; // the relation whose targets it runs for before their sources, or 0
    bool is_enabled;
    SystemRecord record;
} System;

static inline size_t systems_count(const World *world) {
    return world->systems != NULL ? world->systems->bytes / sizeof(System) : 0;
}

static inline const System *system_get(const World *world, size_t index) {
    return (const System *)block_data(world->systems) + index;
}

// Gives a system a copy of a match, apart from its `params`, which the arena holds.
void system_set_match(System *system, Arena *arena, const Match *match);

// Fails unless the name is an acyclic relation's.
bool system_set_cascade(System *system, const World *world, Text name, Error *err);

// The first system that names a component, or NULL.
const System *system_find_using(const World *world, ComponentId component);

// Packs its definition, the fields that it reads and writes, and its record.
void system_pack(msgpack_packer *packer, const World *world, const System *system);

// Packs what `add_system` would take to make it, without the names of systems that were removed.
void system_pack_definition(msgpack_packer *packer, const World *world, const System *system);

// The Lookups of its program whose names would mean something else in a new system, each name once.
// The caller frees the array.
GPtrArray *system_list_doubts(const World *world, const System *system);

// Reads `names` as Lookups, for the `program` of a system that is about to be added.
bool system_decode_names(const World *world, Map names, GArray *lookups, Error *err);

// Fails with `not_found` unless its `before` and `after` name systems of the world, or itself.
bool system_check_neighbors(const World *world, const System *system, Error *err);

// Fails with `not_found`.
bool system_resolve(const World *world, Text name, size_t *index, Error *err);

// Each of these lands whole or changes nothing. They retain what a system points to, and give it
// its program and its serial.
// Only if it `is_new` must its effects be possible now: an imported one may have outlived its
// prefab.
bool system_add(Engine *engine, World *world, Arena *arena, System system, bool is_new, Error *err);
bool system_replace(Engine *engine, World *world, Arena *arena, size_t index, System system,
                    Error *err);
void system_remove(World *world, Arena *arena, size_t index);

// For reading systems back. The first gives one a program, which the arena holds, in which names
// mean what these earlier answers (of Lookup) say. The second retains them all, with their serials.
bool system_compile_as(Engine *engine, World *world, Arena *arena, System *system, GArray *lookups,
                       Error *err);
bool systems_replace(World *world, Arena *arena, System *systems, size_t count, Error *err);

// Retains new globals in place of the old, unless that would break a system.
bool globals_replace(Engine *engine, World *world, Arena *arena, Block *globals, Error *err);

static inline bool system_is_due(const System *system, const World *world) {
    return system->is_enabled && world->tick % system->every == 0;
}

// Runs the systems that are due in this tick, and leaves the arena as it was.
void systems_run(Engine *engine, World *world, Arena *arena);

#endif
