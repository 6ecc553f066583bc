#include "server/sim/admission.h"

#include "server/query/select.h"
#include "server/sim/systems.h"
#include "server/store/stage.h"

// For each entity, an effect takes at most this much besides its values: ids, slots and links.
#define EFFECT_ROW_BYTES 128
// Values are captured, staged and stored.
#define EFFECT_VALUE_COPIES 4

// The shared columns that a system writes. `counted` has those that others write too.
static size_t system_copy_bytes(const World *world, Arena *arena, const System *system,
                                GHashTable *counted) {
    Selection rows = select_matching(world, arena, &system->match);
    size_t bytes = 0;
    for (size_t i = 0; i < system->program->bindings->len; i++) {
        const Binding *binding = program_binding(system->program, i);
        for (size_t c = 0; binding->written && c < rows.chunk_count; c++) {
            const Chunk *chunk = chunk_get(world, rows.chunks[c]);
            uint32_t column =
                archetype_find_column(chunk->archetype, symbol_field(world, &binding->symbol));
            if (column != NO_COLUMN && chunk_shares_column(world, rows.chunks[c], column) &&
                g_hash_table_add(counted, chunk->columns[column])) {
                bytes += chunk->columns[column]->bytes;
            }
        }
    }
    return bytes;
}

static size_t systems_copy_bytes(const World *world, Arena *arena) {
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
    size_t bytes = 0;
    for (size_t i = 0; i < systems_count(world); i++) {
        if (system_is_due(system_get(world, i), world)) {
            ArenaMark mark = arena_mark(arena);
            bytes += system_copy_bytes(world, arena, system_get(world, i), counted);
            arena_rewind(arena, mark);
        }
    }
    return bytes;
}

static bool may_move_rows(const World *world) {
    bool may_move = world->staged.command_count > 0;
    for (size_t i = 0; i < systems_count(world); i++) {
        const System *system = system_get(world, i);
        may_move |= system_is_due(system, world) && system->program->effects->len > 0;
    }
    return may_move;
}

static bool shares_rows(const World *world) {
    for (uint32_t i = 0; i < world->tables.listed; i++) {
        TableId id = table_listed(world, i)->table;
        const Table *table = table_get(world, id);
        for (uint32_t position = 0; position < table->chunk_count; position++) {
            for (uint32_t column = 0; column < table_archetype(world, id)->column_count; column++) {
                if (chunk_shares_column(world, table_chunk(table, position), column)) {
                    return true;
                }
            }
        }
    }
    return false;
}

static bool admit_written_copies(const World *world, Arena *arena, Error *err) {
    size_t bytes = systems_copy_bytes(world, arena);
    return bytes == 0 || pool_admit(world->pool, DEMAND_GROWTH, bytes, err);
}

bool tick_admit_copies(const World *world, Arena *arena, Error *err) {
    Pool *pool = world->pool;
    if (pool_has_room(pool, DEMAND_GROWTH, pool->used_bytes)) {
        return true;
    }
    // Despawns must go on in a full daemon, so moves are refused only once it is past its budget.
    if (pool_is_overdrawn(pool) && may_move_rows(world) && shares_rows(world)) {
        pool_refuse(pool, DEMAND_SCRATCH, 0, err);
    } else {
        // A refusal reclaims all it can, and those who let go may have been the only sharers.
        for (int attempt = 0; attempt < 2; attempt++) {
            if (admit_written_copies(world, arena, err)) {
                return true;
            }
        }
    }
    error_append(err, "; the tick would copy what the world shares with forks or checkpoints, so "
                      "drop some");
    return false;
}

static double effect_row_bytes(const World *world, Arena *arena, const Effect *effect) {
    if (effect->kind == EFFECT_DESPAWN || effect->kind == EFFECT_REMOVE) {
        return 2 * sizeof(RowRef);
    }
    size_t entities = 1;
    size_t bytes = effect->prefab != 0 ? prefab_weigh(world, arena, effect->prefab, &entities) : 0;
    for (size_t i = 0; i < effect->component_count; i++) {
        bytes += schema_get(&world->schema, effect->components[i])->bytes;
    }
    return (double)(bytes * EFFECT_VALUE_COPIES + entities * EFFECT_ROW_BYTES);
}

// What the effects would take if every entity reached every one.
static double most_effect_bytes(const World *world, Arena *arena) {
    ArenaMark mark = arena_mark(arena);
    double row_bytes = 0;
    for (size_t i = 0; i < systems_count(world); i++) {
        const System *system = system_get(world, i);
        for (size_t e = 0; system_is_due(system, world) && e < system->program->effects->len; e++) {
            row_bytes += effect_row_bytes(world, arena, program_effect(system->program, e));
        }
    }
    arena_rewind(arena, mark);
    return row_bytes * (double)(world->population + world->staged.unborn);
}

static bool blame_refused_system(const World *before, const World *after, Error *err) {
    size_t i = 0;
    while (i + 1 < systems_count(before) &&
           system_get(after, i)->record.refusals == system_get(before, i)->record.refusals) {
        i++;
    }
    return FAIL(
        err, ECSD_LIMIT,
        "not enough memory: what system '%.*s' would stage does not fit in --max-memory, so "
        "free memory or switch it off",
        TEXT_ARGS(cell_text(system_get(before, i)->name)));
}

// Runs the systems on a copy of the world, under the budget. The copy's own cost is left out.
static bool rehearse(Engine *engine, const World *world, Arena *arena, double dt, Error *err) {
    Pool *pool = world->pool;
    size_t limit_bytes = pool->limit_bytes;
    size_t used_bytes = pool->used_bytes;
    uint64_t refusals = pool->refusals;
    World copy = world_retain(world);
    copy.dt = dt;
    apply_staged(&copy, arena, &(Applied){0});
    size_t copy_bytes =
        MAX(pool->used_bytes, used_bytes) - used_bytes + systems_copy_bytes(&copy, arena);
    pool->limit_bytes += copy_bytes + copy_bytes / 7;
    systems_run(engine, &copy, arena);
    pool->limit_bytes = limit_bytes;
    bool fits = pool->refusals == refusals || blame_refused_system(world, &copy, err);
    world_release(&copy);
    return fits;
}

static const System *find_growing_system(const World *world) {
    for (size_t i = 0; i < systems_count(world); i++) {
        const System *system = system_get(world, i);
        for (size_t e = 0; system->is_enabled && e < system->program->effects->len; e++) {
            EffectKind kind = program_effect(system->program, e)->kind;
            if (kind == EFFECT_ADD || kind == EFFECT_SPAWN) {
                return system;
            }
        }
    }
    return NULL;
}

bool tick_admit_growth(Engine *engine, const World *world, Arena *arena, double dt, Error *err) {
    Pool *pool = world->pool;
    const System *growing = find_growing_system(world);
    if (growing != NULL && !pool_admit(pool, DEMAND_GROWTH, 0, err)) {
        error_append(err, "; system '%.*s' adds to the world, so free memory or switch it off",
                     TEXT_ARGS(cell_text(growing->name)));
        return false;
    }
    double most_bytes = most_effect_bytes(world, arena);
    Demand demand = growing != NULL ? DEMAND_GROWTH : DEMAND_SCRATCH;
    return (most_bytes < (double)SIZE_MAX && pool_has_room(pool, demand, (size_t)most_bytes)) ||
           rehearse(engine, world, arena, dt, err);
}
