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
    ValuesArgs values;
} SpawnArgs;

static bool decode_components(const Call *call, List terms, ComponentList *components, Error *err) {
    ComponentId *ids = ARENA_NEW(call->arena, ComponentId, terms.count);
    *components = (ComponentList){ids, terms.count};
    for (size_t i = 0; i < terms.count; i++) {
        Term term;
        if (!term_decode(call->world, &terms.items[i], &term, err)) {
            return false;
        }
        ids[i] = term.component;
    }
    return true;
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
    Values values;
    const StagedCommand *spawned = NULL;
    if (!decode_components(call, args->components, &scope.named, err) ||
        !values_decode(call, &args->values, &scope, count, &values, err) ||
        !stage_spawn(call->world, call->arena, scope.named, count, values, &spawned, err)) {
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
        PARAM(SpawnArgs, components, PARAM_LIST, REQUIRED, "The components that they start with."),
        PARAM(SpawnArgs, count, PARAM_INTEGER, OPTIONAL,
              "How many. With it the result is {entities}; without, {entity}."),
        VALUES_PARAMS(SpawnArgs)),
    .args_bytes = sizeof(SpawnArgs),
    .run = spawn,
};

typedef struct EditArgs {
    Text world;
    SubjectArgs subject;
    const Message *component;
    ValuesArgs values;
    Truth replace;
    Integer epoch;
} EditArgs;

static bool run_edit(Call *call, const EditArgs *args, Operation operation, Error *err) {
    Edit edit = {.operation = operation, .replace = args->replace.value};
    Term term = {0};
    Subject subject;
    if ((args->component != NULL && !term_decode(call->world, args->component, &term, err)) ||
        !subject_resolve(call, &args->subject, FOR_STRUCTURE, &subject, err)) {
        return false;
    }
    edit.component = term.component;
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
                     VALUES_PARAMS(EditArgs),
                     PARAM(EditArgs, replace, PARAM_BOOL, OPTIONAL,
                           "Give the new values to entities that already have the component."),
                     EPOCH_PARAM(EditArgs)),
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
    .params = PARAMS(WORLD_PARAM, SUBJECT_PARAMS(EditArgs),
                     PARAM(EditArgs, component, PARAM_TERM, REQUIRED, "The component to remove.")),
    .args_bytes = sizeof(EditArgs),
    .run = remove_component,
};
