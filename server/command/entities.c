// The structural commands. All are staged, and take effect at the next update.
#include "server/base/limits.h"
#include "server/command/commands.h"
#include "server/command/values.h"
#include "server/store/stage.h"

#define STRUCTURAL (COMMAND_IN_WORLD | COMMAND_WRITES | COMMAND_BATCHABLE)

typedef struct SpawnArgs {
    Text world;
    List components;
    Integer count;
    Text name;
    const Message *prefab;
    ValuesArgs values;
} SpawnArgs;

// The prefab's components count as named, after the ones that really are.
static bool decode_prefab(Call *call, const Message *prefab, Spawn *spawn, FieldScope *scope,
                          Error *err) {
    Subject subject;
    if (!subject_resolve(call, &(SubjectArgs){.entity = prefab}, FOR_DATA, &subject, err)) {
        error_prepend(err, "the prefab: ");
        return false;
    }
    spawn->prefab = entity_at(subject.selection.ids, 0);
    scope->own = subject.scope.own;
    return true;
}

static bool decode_parts(Call *call, const SpawnArgs *args, Spawn *spawn, FieldScope *scope,
                         Error *err) {
    List terms = args->components;
    if (terms.items == NULL && args->prefab == NULL) {
        return FAIL(err, ECSD_BAD_REQUEST,
                    "spawn: parameter 'components' is required, unless 'prefab' is given");
    }
    Part *parts = ARENA_NEW(call->arena, Part, terms.count);
    ComponentId *ids = ARENA_NEW(call->arena, ComponentId, terms.count);
    spawn->parts = parts;
    spawn->part_count = terms.count;
    scope->named.ids = ids;
    for (size_t i = 0; i < terms.count; i++) {
        if (!part_decode(call->world, &terms.items[i], &parts[i], err)) {
            return false;
        }
        if (parts[i].component != ANY_RELATION) {
            ids[scope->named.count++] = parts[i].component;
        }
    }
    return args->prefab == NULL || decode_prefab(call, args->prefab, spawn, scope, err);
}

static void return_ids(Call *call, const StagedCommand *spawned) {
    msgpack_packer *packer = call_result(call);
    size_t bytes = spawned != NULL ? spawned->count * sizeof(Entity) : 0;
    msgpack_pack_map(packer, 1);
    pack_string(packer, "entities");
    msgpack_pack_bin(packer, bytes);
    if (spawned != NULL) {
        outbox_share(call->outbox, spawned->ids, staged_ids(spawned), bytes);
    }
}

static bool spawn(Call *call, void *arguments, Error *err) {
    const SpawnArgs *args = arguments;
    size_t count = args->count.given ? args->count.value : 1;
    if (count > LIMIT_SPAWN_COUNT) {
        return FAIL(err, ECSD_LIMIT, "one spawn makes at most %zu entities", LIMIT_SPAWN_COUNT);
    }
    FieldScope scope = {0};
    Spawn request = {.count = count, .name = args->name};
    const StagedCommand *spawned = NULL;
    if (!decode_parts(call, args, &request, &scope, err) ||
        !values_decode(call, &args->values, &scope, count, &request.values, err) ||
        !stage_spawn(call->world, call->arena, &request, &spawned, err)) {
        return false;
    }
    if (args->count.given) {
        return_ids(call, spawned);
    } else {
        msgpack_pack_map(call_result(call), 1);
        pack_number_entry(call_result(call), "entity", staged_ids(spawned)[0]);
    }
    return true;
}

const Command COMMAND_SPAWN = {
    .name = COMMAND_NAME("spawn"),
    .summary = "Stage new entities, and return their ids at once.",
    .returns = "{entity}, or with count {entities: bin}",
    .flags = STRUCTURAL | COMMAND_GROWS,
    .params = PARAMS(
        WORLD_PARAM,
        PARAM(SpawnArgs, components, PARAM_LIST, OPTIONAL,
              "The components and pairs that they start with. Required without a prefab."),
        PARAM(SpawnArgs, count, PARAM_INTEGER, OPTIONAL,
              "How many. With it the result is {entities}; without, {entity}."),
        VALUES_PARAMS(SpawnArgs),
        PARAM(SpawnArgs, name, PARAM_TEXT, OPTIONAL, "A name for the one entity."),
        PARAM(SpawnArgs, prefab, PARAM_ENTITY, OPTIONAL,
              "An entity whose components, values and children each new one gets copies of.")),
    .args_bytes = sizeof(SpawnArgs),
    .run = spawn,
};

typedef struct EditArgs {
    Text world;
    SubjectArgs subject;
    const Message *component;
    TargetArgs pairs;
    ValuesArgs values;
    Truth replace;
    Truth lenient;
    Integer epoch;
} EditArgs;

#define LENIENT_PARAM                                                                              \
    PARAM(EditArgs, lenient, PARAM_BOOL, OPTIONAL,                                                 \
          "Pass over listed entities that this does not apply to, as a match does.")

static bool run_edit(Call *call, const EditArgs *args, Operation operation, Error *err) {
    Edit edit = {
        .operation = operation, .replace = args->replace.value, .is_lenient = args->lenient.value};
    Part part = {0};
    Subject subject;
    if ((args->component != NULL && !part_decode(call->world, args->component, &part, err)) ||
        !subject_resolve(call, &args->subject, FOR_STRUCTURE, &subject, err) ||
        !subject_decode_targets(call, &subject, &args->pairs, args->epoch, &edit.targets, err)) {
        return false;
    }
    if (part.component == ANY_RELATION) {
        return FAIL(err, ECSD_BAD_REQUEST,
                    "name the relation: a wildcard cannot stand for it here");
    }
    if (part.target != 0 && edit.targets.ids != NULL) {
        return FAIL(err, ECSD_BAD_REQUEST, "'component' has a target already, so give no other");
    }
    edit.component = part.component;
    edit.targets.ids = part.target != 0 ? &part.target : edit.targets.ids;
    FieldScope scope = {.named = {&edit.component, 1}};
    size_t count = 0;
    if (!subject_decode_values(call, &subject, &args->values, &scope, args->epoch, &edit.values,
                               err) ||
        !stage_edit(call->world, call->arena, &subject.selection, &edit, &count, err)) {
        return false;
    }
    call_return_count(call, count);
    return true;
}

static bool despawn(Call *call, void *args, Error *err) {
    return run_edit(call, args, OPERATION_DESPAWN, err);
}

const Command COMMAND_DESPAWN = {
    .name = COMMAND_NAME("despawn"),
    .summary = "Stage the end of entities.",
    .returns = "{count}",
    .flags = STRUCTURAL,
    .params = PARAMS(WORLD_PARAM, SUBJECT_PARAMS(EditArgs)),
    .args_bytes = sizeof(EditArgs),
    .run = despawn,
};

static bool clear(Call *call, void *args, Error *err) {
    return run_edit(call, args, OPERATION_CLEAR, err);
}

const Command COMMAND_CLEAR = {
    .name = COMMAND_NAME("clear"),
    .summary = "Stage the removal of all components from entities, which stay alive.",
    .returns = "{count}",
    .flags = STRUCTURAL,
    .params = PARAMS(WORLD_PARAM, SUBJECT_PARAMS(EditArgs)),
    .args_bytes = sizeof(EditArgs),
    .run = clear,
};

static bool add_component(Call *call, void *args, Error *err) {
    return run_edit(call, args, OPERATION_ADD, err);
}

const Command COMMAND_ADD_COMPONENT = {
    .name = COMMAND_NAME("add_component"),
    .summary = "Stage a component, with its values, for entities.",
    .returns = "{count}",
    .flags = STRUCTURAL | COMMAND_GROWS,
    .params = PARAMS(WORLD_PARAM, SUBJECT_PARAMS(EditArgs),
                     PARAM(EditArgs, component, PARAM_TERM, REQUIRED, "The component to add."),
                     TARGET_PARAMS(EditArgs), VALUES_PARAMS(EditArgs),
                     PARAM(EditArgs, replace, PARAM_BOOL, OPTIONAL,
                           "Give the new values to entities that already have the component."),
                     LENIENT_PARAM, EPOCH_PARAM(EditArgs)),
    .args_bytes = sizeof(EditArgs),
    .run = add_component,
};

static bool remove_component(Call *call, void *args, Error *err) {
    return run_edit(call, args, OPERATION_REMOVE, err);
}

const Command COMMAND_REMOVE_COMPONENT = {
    .name = COMMAND_NAME("remove_component"),
    .summary = "Stage the removal of a component from entities.",
    .returns = "{count}",
    .flags = STRUCTURAL,
    .params =
        PARAMS(WORLD_PARAM, SUBJECT_PARAMS(EditArgs),
               PARAM(EditArgs, component, PARAM_TERM, REQUIRED,
                     "The component to remove. A relation with no target loses all its pairs."),
               TARGET_PARAMS(EditArgs), LENIENT_PARAM, EPOCH_PARAM(EditArgs)),
    .args_bytes = sizeof(EditArgs),
    .run = remove_component,
};
