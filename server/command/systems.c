// Commands for systems, and for the globals that all of a world's programs can read.
#include "server/sim/systems.h"

#include "server/base/limits.h"
#include "server/command/commands.h"

#define IN_WORLD_WRITE (COMMAND_IN_WORLD | COMMAND_WRITES | COMMAND_BATCHABLE)

// What can be changed while a system runs.
typedef struct Settings {
    Map params;
    Integer every;
    Truth enabled;
} Settings;

#define SETTINGS_PARAMS(Args)                                                                      \
    PARAM_AT("params", offsetof(Args, settings.params), PARAM_MAP, OPTIONAL,                       \
             "{name: value} for the program. Those that are not named stay; nil removes one."),    \
        PARAM_AT("every", offsetof(Args, settings.every), PARAM_INTEGER, OPTIONAL,                 \
                 "Run in the ticks whose number is a multiple of this. At first 1."),              \
        PARAM_AT("enabled", offsetof(Args, settings.enabled), PARAM_BOOL, OPTIONAL,                \
                 "Whether it runs. At first true.")

// The new values are allocated already, so the budget need only have room for no more.
static bool change_kept_arguments(const Call *call, Block **arguments, Map changes, Error *err) {
    return arguments_change(call->arena, arguments, changes, err) &&
           pool_admit(call->world->pool, DEMAND_GROWTH, 0, err);
}

static bool apply_settings(const Call *call, const Settings *settings, System *system, Error *err) {
    if (settings->every.given && settings->every.value == 0) {
        return FAIL(err, ECSD_BAD_REQUEST, "'every' is at least 1");
    }
    system->every = settings->every.given ? settings->every.value : system->every;
    system->is_enabled = settings->enabled.given ? settings->enabled.value : system->is_enabled;
    return settings->params.count == 0 ||
           change_kept_arguments(call, &system->params, settings->params, err);
}

typedef struct AddArgs {
    Text world;
    Text name;
    const Message *match;
    Text code;
    List before, after;
    Text cascade;
    Map names;
    Settings settings;
} AddArgs;

static bool decode_system_names(Arena *arena, List names, Block **block, Error *err) {

    if (names.count > LIMIT_SYSTEMS) {
        return FAIL(err, ECSD_LIMIT, "a world has at most %d systems", LIMIT_SYSTEMS);
    }
    Block *cells = block_new(arena->pool, names.count * sizeof(Cell *), cells_hold);
    Cell **next = block_writable(&cells);
    *block = arena_take(arena, cells);
    for (size_t i = 0; i < names.count; i++) {
        Text name;
        if (!message_text(&names.items[i], &name)) {
            return FAIL(err, ECSD_BAD_REQUEST, "'before' and 'after' list systems' names, got %s",
                        message_summary(&names.items[i]).text);
        }
        next[i] = cell_new(arena->pool, name);
    }
    return true;
}

static bool add_system(Call *call, void *arguments, Error *err) {
    const AddArgs *args = arguments;
    Arena *arena = call->arena;
    g_autoptr(GArray) meanings = g_array_new(FALSE, FALSE, sizeof(Lookup));
    System system = {.program = &(Program){.lookups = meanings}, .every = 1, .is_enabled = true};
    Match match;
    if (!name_check("a system's name", args->name, err) ||
        !(call->is_importing ? match_decode_kept : match_decode)(call->world, arena, args->match,
                                                                 &match, err) ||
        !decode_system_names(arena, args->before, &system.before, err) ||
        !decode_system_names(arena, args->after, &system.after, err) ||
        (args->cascade.data != NULL &&
         !system_set_cascade(&system, call->world, args->cascade, err)) ||
        !system_decode_names(call->world, args->names, meanings, err) ||
        !apply_settings(call, &args->settings, &system, err) ||
        !change_kept_arguments(call, &system.filter_params, match.params, err)) {
        return false;
    }
    system.name = arena_new_cell(arena, args->name);
    system.code = arena_new_cell(arena, args->code);
    system_set_match(&system, arena, &match);
    return (call->is_importing || system_check_neighbors(call->world, &system, err)) &&
           system_add(call->host->engine, call->world, arena, system, !call->is_importing, err);
}

const Command COMMAND_ADD_SYSTEM = {
    .name = COMMAND_NAME("add_system"),
    .summary = "Add a program that runs in every tick, for the entities that match.",
    .returns = "nil",
    .flags = IN_WORLD_WRITE | COMMAND_GROWS,
    .params = PARAMS(
        WORLD_PARAM, PARAM(AddArgs, name, PARAM_TEXT, REQUIRED, "A name that no system has."),
        PARAM(AddArgs, match, PARAM_MATCH, REQUIRED, "The entities that it runs for."),
        PARAM(AddArgs, code, PARAM_TEXT, REQUIRED,
              "Statements, such as \"position += velocity * dt\"."),
        PARAM(AddArgs, before, PARAM_LIST, OPTIONAL, "The systems that must run after this one."),
        PARAM(AddArgs, after, PARAM_LIST, OPTIONAL, "The systems that must run before this one."),
        PARAM(AddArgs, cascade, PARAM_TEXT, OPTIONAL,
              "An acyclic relation, such as ChildOf: run for parents before their children."),
        PARAM(AddArgs, names, PARAM_MAP, OPTIONAL,
              "{name: field}: what bare names mean, where several components have them; nil for no "
              "field."),
        SETTINGS_PARAMS(AddArgs)),
    .args_bytes = sizeof(AddArgs),
    .run = add_system,
};

typedef struct NamedArgs {
    Text world;
    Text name;
    Settings settings;
} NamedArgs;

static bool configure_system(Call *call, void *arguments, Error *err) {
    const NamedArgs *args = arguments;
    size_t index = 0;
    if (!system_resolve(call->world, args->name, &index, err)) {
        return false;
    }
    System system = *system_get(call->world, index);
    // A parameter that was given in the match is changed there too.
    for (size_t i = 0; i < args->settings.params.count; i++) {
        Map change = {&args->settings.params.entries[i], 1};
        Text name;
        if (message_text(&change.entries->key, &name) &&
            arguments_find(system.filter_params, name) != NULL &&
            !arguments_change(call->arena, &system.filter_params, change, err)) {
            return false;
        }
    }
    return apply_settings(call, &args->settings, &system, err) &&
           system_replace(call->host->engine, call->world, call->arena, index, system, err);
}

const Command COMMAND_CONFIGURE_SYSTEM = {
    .name = COMMAND_NAME("configure_system"),
    .summary = "Change a system's parameters or rate, or switch it off or on.",
    .returns = "nil",
    .flags = IN_WORLD_WRITE,
    .params = PARAMS(WORLD_PARAM, PARAM(NamedArgs, name, PARAM_TEXT, REQUIRED, "The system."),
                     SETTINGS_PARAMS(NamedArgs)),
    .args_bytes = sizeof(NamedArgs),
    .run = configure_system,
};

static bool remove_system(Call *call, void *arguments, Error *err) {
    const NamedArgs *args = arguments;
    size_t index = 0;
    if (!system_resolve(call->world, args->name, &index, err)) {
        return false;
    }
    system_remove(call->world, call->arena, index);
    return true;
}

const Command COMMAND_REMOVE_SYSTEM = {
    .name = COMMAND_NAME("remove_system"),
    .summary = "Remove a system.",
    .returns = "nil",
    .flags = IN_WORLD_WRITE,
    .params = PARAMS(WORLD_PARAM, PARAM(NamedArgs, name, PARAM_TEXT, REQUIRED, "The system.")),
    .args_bytes = sizeof(NamedArgs),
    .run = remove_system,
};

static bool list_systems(Call *call, void *arguments, Error *err) {
    (void)arguments;
    msgpack_packer *packer = call_result(call);
    msgpack_pack_array(packer, systems_count(call->world));
    for (size_t i = 0; i < systems_count(call->world); i++) {
        system_pack(packer, call->world, system_get(call->world, i));
        if (!call_admit_reply(call, 0, err)) {
            return false;
        }
    }
    return true;
}

const Command COMMAND_LIST_SYSTEMS = {
    .name = COMMAND_NAME("list_systems"),
    .summary = "List the systems in the order that they run, with their fields and their times.",
    .returns = "[{name, match, code, params, before, after, every, cascade?, enabled, reads, "
               "writes, runs, last_count, last_ns, total_ns, refusals, last_refusal?}]",
    .flags = COMMAND_IN_WORLD | COMMAND_BATCHABLE | COMMAND_READS_PAST,
    .params = PARAMS(WORLD_PARAM),
    .args_bytes = sizeof(WorldArgs),
    .run = list_systems,
};

typedef struct GlobalsArgs {
    Text world;
    Map values;
} GlobalsArgs;

static bool set_globals(Call *call, void *arguments, Error *err) {
    const GlobalsArgs *args = arguments;
    Block *globals = call->world->globals;
    return change_kept_arguments(call, &globals, args->values, err) &&
           globals_replace(call->host->engine, call->world, call->arena, globals, err);
}

const Command COMMAND_SET_GLOBALS = {
    .name = COMMAND_NAME("set_globals"),
    .summary = "Set values that every program in the world can read by name.",
    .returns = "nil",
    .flags = IN_WORLD_WRITE | COMMAND_GROWS,
    .params = PARAMS(WORLD_PARAM,
                     PARAM(GlobalsArgs, values, PARAM_MAP, REQUIRED,
                           "{name: value}. Those that are not named stay; nil removes one.")),
    .args_bytes = sizeof(GlobalsArgs),
    .run = set_globals,
};

static bool get_globals(Call *call, void *arguments, Error *err) {
    (void)arguments;
    arguments_pack(call_result(call), call->world->globals);
    return call_admit_reply(call, 0, err);
}

const Command COMMAND_GET_GLOBALS = {
    .name = COMMAND_NAME("get_globals"),
    .summary = "Read the world's globals, in the form that set_globals takes.",
    .returns = "{name: value}",
    .flags = COMMAND_IN_WORLD | COMMAND_BATCHABLE | COMMAND_READS_PAST,
    .params = PARAMS(WORLD_PARAM),
    .args_bytes = sizeof(WorldArgs),
    .run = get_globals,
};
