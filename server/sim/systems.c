#include "server/sim/systems.h"

#include "server/base/check.h"
#include "server/base/limits.h"
#include "server/query/run.h"
#include "server/query/select.h"
#include "server/sim/cascade.h"
#include "server/sim/eval.h"
#include "server/sim/schedule.h"

// A program is charged once, however many copies of its world share it.
static void charge_for_program(const System *system, Hold hold) {
    Program *program = system->program;
    if (program != NULL && hold == RETAIN && program->system_holders++ == 0) {
        pool_charge(system->name->pool, program_bytes(program));
    } else if (program != NULL && hold == RELEASE && --program->system_holders == 0) {
        pool_refund(system->name->pool, program_bytes(program));
    }
}

static void hold_systems(void *data, size_t bytes, Hold hold) {
    for (System *system = data; system < (System *)data + bytes / sizeof *system; system++) {
        Cell *cells[] = {system->name, system->code, system->where, system->record.last_refusal};
        Block *blocks[] = {system->terms, system->before, system->after, system->params,
                           system->filter_params};
        charge_for_program(system, hold);
        cells_hold((void *)cells, sizeof cells, hold);
        blocks_hold((void *)blocks, sizeof blocks, hold);
        programs_hold((void *)&system->program, sizeof system->program, hold);
    }
}

// A copy of the world's systems that holds nothing, with room for one more.
static System *draft_systems(const World *world, Arena *arena) {
    System *systems = ARENA_NEW(arena, System, systems_count(world) + 1);
    for (size_t i = 0; i < systems_count(world); i++) {
        systems[i] = *system_get(world, i);
    }
    return systems;
}

static void commit_systems(World *world, const System *systems, size_t count) {
    Block *block = block_new(world->pool, count * sizeof *systems, hold_systems);
    hold_systems(memcpy(block_writable(&block), systems, block->bytes), block->bytes, RETAIN);
    block_release(world->systems);
    world->systems = block;
}

void system_set_match(System *system, Arena *arena, const Match *match) {
    Block *terms = block_new(arena->pool, match->term_count * sizeof(Term), NULL);
    system->match = *match;
    system->match.terms = memcpy(block_writable(&terms), match->terms, terms->bytes);
    system->match.params = (Map){0};
    system->terms = arena_take(arena, terms);
    if (match->where.data != NULL) {
        system->where = arena_new_cell(arena, match->where);
        system->match.where = cell_text(system->where);
    }
}

bool system_set_cascade(System *system, const World *world, Text name, Error *err) {
    const Component *relation = NULL;
    if (!schema_resolve(&world->schema, name, &relation, err)) {
        return false;
    }
    system->cascade = relation->id;
    return relation->is_acyclic ||
           FAIL(err, ECSD_BAD_VALUE, "'cascade' names an acyclic relation, and '%.*s' is none",
                TEXT_ARGS(name));
}

static bool uses_component(const System *system, ComponentId component) {
    bool uses = system->cascade != 0 && system->cascade == component;
    for (size_t i = 0; i < system->match.term_count; i++) {
        uses |= system->match.terms[i].component == component;
    }
    for (size_t i = 0; i < system->program->lookups->len; i++) {
        const Symbol *symbol = &g_array_index(system->program->lookups, Lookup, i).symbol;
        uses |= (symbol_is_field(symbol) || symbol->kind == SYMBOL_COMPONENT) &&
                symbol->owner == component;
    }
    return uses;
}

const System *system_find_using(const World *world, ComponentId component) {
    for (size_t i = 0; i < systems_count(world); i++) {
        if (uses_component(system_get(world, i), component)) {
            return system_get(world, i);
        }
    }
    return NULL;
}

bool system_resolve(const World *world, Text name, size_t *index, Error *err) {
    for (*index = 0; *index < systems_count(world); ++*index) {
        if (text_equal(cell_text(system_get(world, *index)->name), name)) {
            return true;
        }
    }
    error_set(err, ECSD_NOT_FOUND, "there is no system '%.*s'", TEXT_ARGS(name));
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < systems_count(world); i++) {
        suggestion_offer(&suggestion, cell_text(system_get(world, i)->name));
    }
    suggestion_append(&suggestion, err);
    return false;
}

static Scope scope_of(Engine *engine, World *world, Arena *arena, const System *system) {
    return (Scope){engine,
                   world,
                   arena,
                   .match = &system->match,
                   .params = system->params,
                   .filter_params = system->filter_params,
                   .pinned = system->program,
                   .cascade = system->cascade};
}

// Gives a system a program, which the arena holds, for its parameters and the globals as they are.
static bool compile_system(Engine *engine, World *world, Arena *arena, System *system, Error *err) {
    Scope scope = scope_of(engine, world, arena, system);
    scope.fields.named = match_components(arena, &system->match);
    Section sections[] = {{SECTION_FILTER, system->match.where},
                          {SECTION_STATEMENTS, cell_text(system->code)}};
    size_t skipped = system->where == NULL;
    // Opening a run over no rows checks the parameters' ranges now, since a tick cannot refuse
    // them.
    Run run;
    return scope_compile(&scope, NULL, sections + skipped, 2 - skipped, &system->program, err) &&
           run_open(&run, &scope, system->program, &(Selection){0}, err);
}

static bool check_names_exist(const World *world, const System *system, const Block *names,
                              Error *err) {
    for (size_t i = 0, index = 0; i < names->bytes / sizeof(Cell *); i++) {
        Text name = cell_text(((Cell *const *)block_data(names))[i]);
        // Naming itself is a loop, and is refused as one.
        if (!text_equal(name, cell_text(system->name)) &&
            !system_resolve(world, name, &index, err)) {
            return false;
        }
    }
    return true;
}

bool system_check_neighbors(const World *world, const System *system, Error *err) {
    return check_names_exist(world, system, system->before, err) &&
           check_names_exist(world, system, system->after, err);
}

static bool check_effects(Engine *engine, World *world, Arena *arena, const System *system,
                          Error *err) {
    Scope scope = scope_of(engine, world, arena, system);
    return eval_check_effects(&scope, system->program, err);
}

bool system_add(Engine *engine, World *world, Arena *arena, System system, bool is_new,
                Error *err) {
    size_t count = systems_count(world);
    Text name = cell_text(system.name);
    if (count == LIMIT_SYSTEMS) {
        return FAIL(err, ECSD_LIMIT, "a world has at most %d systems", LIMIT_SYSTEMS);
    }
    for (size_t i = 0; i < count; i++) {
        if (text_equal(cell_text(system_get(world, i)->name), name)) {
            return FAIL(err, ECSD_ALREADY_EXISTS, "system '%.*s' already exists", TEXT_ARGS(name));
        }
        system.serial = MAX(system.serial, system_get(world, i)->serial + 1);
    }
    // Its first run sees the changes since the last tick ended, unless its match says `since`.
    if (!system.match.period.is_open) {
        system.match.period = (Period){true, stamp_after_tick(world->tick)};
    }
    System *systems = draft_systems(world, arena);
    systems[count] = system;
    if (!compile_system(engine, world, arena, &systems[count], err) ||
        (is_new && !check_effects(engine, world, arena, &systems[count], err)) ||
        !schedule_systems(arena, systems, count + 1, err)) {
        return false;
    }
    commit_systems(world, systems, count + 1);
    return true;
}

bool system_replace(Engine *engine, World *world, Arena *arena, size_t index, System system,
                    Error *err) {
    if (!compile_system(engine, world, arena, &system, err)) {
        return false;
    }
    System *systems = draft_systems(world, arena);
    systems[index] = system;
    commit_systems(world, systems, systems_count(world));
    return true;
}

void system_remove(World *world, Arena *arena, size_t index) {
    size_t count = systems_count(world) - 1;
    System *systems = draft_systems(world, arena);
    systems[index] = systems[count];
    Error err;
    CHECK(schedule_systems(arena, systems, count, &err));
    commit_systems(world, systems, count);
}

bool system_compile_as(Engine *engine, World *world, Arena *arena, System *system, GArray *lookups,
                       Error *err) {
    system->program = ARENA_ZEROED(arena, Program, 1);
    system->program->lookups = lookups;
    return compile_system(engine, world, arena, system, err);
}

bool systems_replace(World *world, Arena *arena, System *systems, size_t count, Error *err) {
    if (!schedule_systems(arena, systems, count, err)) {
        return false;
    }
    commit_systems(world, systems, count);
    return true;
}

bool globals_replace(Engine *engine, World *world, Arena *arena, Block *globals, Error *err) {
    Block *old = world->globals;
    System *systems = draft_systems(world, arena);
    world->globals = globals;
    for (size_t i = 0; i < systems_count(world); i++) {
        if (!compile_system(engine, world, arena, &systems[i], err)) {
            error_prepend(
                err, "this would break system '%.*s': ", TEXT_ARGS(cell_text(systems[i].name)));
            world->globals = old;
            return false;
        }
    }
    block_retain(globals);
    block_release(old);
    commit_systems(world, systems, systems_count(world));
    return true;
}

static bool run_by_levels(Scope *scope, const Program *program, const Selection *selection,
                          size_t *count, Error *err) {
    Levels levels = cascade_levels(scope->world, scope->arena, selection, scope->cascade);
    bool ok = true;
    for (const uint32_t *start = levels.starts; start < levels.starts + levels.count; start++) {
        ArenaMark mark = arena_mark(scope->arena);
        Selection level =
            selection_of_rows(scope->arena, levels.rows + start[0], start[1] - start[0]);
        size_t in_level = 0;
        ok &= level.count == 0 || eval_program(scope, program, &level, &in_level, err);
        *count += in_level;
        arena_rewind(scope->arena, mark);
    }
    return ok;
}

static void run_system(Engine *engine, World *world, Arena *arena, System *system) {
    uint64_t started_ns = engine->clock_ns();
    Scope scope = scope_of(engine, world, arena, system);
    scope.is_in_tick = true;
    scope.draws = system->serial << 32; // so that no two systems share a key
    Selection selection = select_matching(world, arena, &system->match);
    SystemRecord *record = &system->record;
    system->match.period.start = stamp_now(world);
    size_t count = 0;
    Error err;
    if (!(system->cascade != 0 ? run_by_levels : eval_program)(&scope, system->program, &selection,
                                                               &count, &err)) {
        record->refusals++;
        cell_release(record->last_refusal);
        record->last_refusal = cell_new(world->pool, text_from(err.message));
    }
    record->runs++;
    record->last_count = count;
    record->last_ns = engine->clock_ns() - started_ns;
    record->total_ns += record->last_ns;
}

void systems_run(Engine *engine, World *world, Arena *arena) {
    for (size_t i = 0; i < systems_count(world); i++) {
        System *system = (System *)block_writable(&world->systems) + i;
        if (system_is_due(system, world)) {
            ArenaMark mark = arena_mark(arena);
            world->phase++;
            world->author = AUTHOR_SYSTEM | i;
            run_system(engine, world, arena, system);
            arena_rewind(arena, mark);
        }
    }
}
