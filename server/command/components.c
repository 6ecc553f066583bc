// Adding components to a world's schema, and taking them out.
#include "server/command/components.h"

#include <inttypes.h>

#include "server/command/commands.h"
#include "server/query/select.h"
#include "server/query/spatial_index.h"
#include "server/sim/systems.h"
#include "server/store/apply.h"
#include "server/store/names.h"
#include "server/store/stage.h"

typedef struct RegisterArgs {
    Text world;
    List components;
} RegisterArgs;

static bool register_components(Call *call, void *arguments, Error *err) {
    const RegisterArgs *args = arguments;
    return world_register(call->world, call->arena, args->components, err);
}

const Command COMMAND_REGISTER = {
    .name = COMMAND_NAME("register"),
    .summary = "Define components. Repeating a definition does nothing.",
    .returns = "nil",
    .flags = COMMAND_IN_WORLD | COMMAND_WRITES | COMMAND_GROWS | COMMAND_BATCHABLE,
    .params = PARAMS(WORLD_PARAM,
                     PARAM(RegisterArgs, components, PARAM_LIST, REQUIRED,
                           "Definitions: {name, fields?: [{name, dtype, shape?, default?, meta?}], "
                           "storage?, track?, relation?}.")),
    .args_bytes = sizeof(RegisterArgs),
    .run = register_components,
};

typedef struct UnregisterArgs {
    Text world;
    Text component;
    Text holders;
} UnregisterArgs;

bool component_check_changeable(const World *world, const Component *component, Error *err) {
    if (component->id < BUILT_IN_COMPONENTS) {
        return FAIL(err, ECSD_BAD_REQUEST, "'%.*s' is built in", COMPONENT_ARGS(component));
    }
    if (world->staged.command_count > 0) {
        return FAIL(err, ECSD_PENDING,
                    "%" PRIu64
                    " changes are staged, and may use '%.*s'; call 'update' first, in one "
                    "batch with this if others are staging",
                    world->staged.changes, COMPONENT_ARGS(component));
    }
    return true;
}

static bool check_unused(const World *world, const Component *component, Error *err) {
    const System *user = system_find_using(world, component->id);
    if (user != NULL) {
        return FAIL(err, ECSD_BAD_REQUEST, "system '%.*s' uses '%.*s'; remove it first",
                    TEXT_ARGS(cell_text(user->name)), COMPONENT_ARGS(component));
    }
    return true;
}

static bool unregister(Call *call, void *arguments, Error *err) {
    static const char *const POLICIES[] = {"remove", "despawn", NULL};
    const UnregisterArgs *args = arguments;
    World *world = call->world;
    const Component *component = NULL;
    int despawns = 0;
    if (!params_choose("holders", args->holders, POLICIES, &despawns, err) ||
        !schema_resolve(&world->schema, args->component, &component, err) ||
        !check_unused(world, component, err) ||
        !component_check_changeable(world, component, err)) {
        return false;
    }
    Selection holders = select_holders(world, call->arena, component->id);
    Edit edit = {despawns ? OPERATION_DESPAWN : OPERATION_REMOVE, .component = component->id};
    size_t count = 0;
    if (!stage_edit(world, call->arena, &holders, &edit, &count, err)) {
        return false;
    }
    apply_staged(world, call->arena, &(Applied){0});
    for (uint32_t i = 0; i < component->field_count; i++) {
        spatial_index_drop(world, &component->fields[i]);
    }
    side_drop(world->pool, &world->sides, component->id);
    schema_unregister(world->pool, &world->schema, component->id);
    world->epoch++;
    call_return_count(call, count);
    return true;
}

const Command COMMAND_UNREGISTER = {
    .name = COMMAND_NAME("unregister"),
    .summary = "Delete a component from the schema and from every entity, now.",
    .returns = "{count}",
    .flags = COMMAND_IN_WORLD | COMMAND_WRITES | COMMAND_BATCHABLE,
    .params = PARAMS(WORLD_PARAM,
                     PARAM(UnregisterArgs, component, PARAM_TEXT, REQUIRED, "The component."),
                     PARAM(UnregisterArgs, holders, PARAM_TEXT, OPTIONAL,
                           "What happens to the entities that have it: they lose it (\"remove\", "
                           "the default), or \"despawn\".")),
    .args_bytes = sizeof(UnregisterArgs),
    .run = unregister,
};
