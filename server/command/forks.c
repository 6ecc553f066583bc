// Keeping a world's state and going back to it. Each retains the world, and copies nothing.
#include "server/command/commands.h"
#include "server/command/durable.h"
#include "server/command/receipts.h"
#include "server/command/worlds.h"
#include "server/sim/diff.h"

typedef struct ForkArgs {
    Text world;
    Text to;
    Text lifetime;
} ForkArgs;

static bool fork_world(Call *call, void *arguments, Error *err) {
    const ForkArgs *args = arguments;
    Lifetime lifetime = call->hosted->lifetime;
    if (args->lifetime.data != NULL &&
        !host_choose_lifetime(call->host, args->lifetime, &lifetime, err)) {
        return false;
    }
    if (!call_admit_description(call, err)) {
        return false;
    }
    session_await_world(call->session, call->hosted);
    Image image = {args->to, call->hosted->settings, .world = world_retain(call->world)};
    HostedWorld *original = call->hosted;
    if (!call_add_world(call, image, lifetime, err)) {
        return false;
    }
    original->is_forked = call->hosted->is_forked = true;
    call_return_world(call);
    return true;
}

const Command COMMAND_FORK_WORLD = {
    .name = COMMAND_NAME("fork_world"),
    .summary = "Make a copy of a world that shares its memory until either is written.",
    .returns = "as describe_world, for the copy",
    .flags = COMMAND_IN_WORLD | COMMAND_WRITES | COMMAND_LOGS_ITSELF | COMMAND_GROWS |
             COMMAND_ADMIN | COMMAND_READS_PAST,
    .params = PARAMS(WORLD_PARAM, PARAM(ForkArgs, to, PARAM_TEXT, REQUIRED, "The copy's name."),
                     PARAM(ForkArgs, lifetime, PARAM_TEXT, OPTIONAL,
                           "As for create_world. Default: that of the world.")),
    .args_bytes = sizeof(ForkArgs),
    .run = fork_world,
};

static void return_moment(Call *call) {
    msgpack_packer *packer = call_result(call);
    msgpack_pack_map(packer, 2);
    pack_number_entry(packer, "tick", call->world->tick);
    pack_number_entry(packer, "epoch", call->world->epoch);
}

typedef struct CheckpointArgs {
    Text world;
    Text name;
    Integer tick;
} CheckpointArgs;

static bool checkpoint(Call *call, void *arguments, Error *err) {
    const CheckpointArgs *args = arguments;
    if (!pool_admit(call->world->pool, DEMAND_GROWTH, sizeof(Checkpoint), err) ||
        !checkpoints_put(&call->hosted->checkpoints, args->name, call->world, err)) {
        return false;
    }
    return_moment(call);
    return true;
}

const Command COMMAND_CHECKPOINT = {
    .name = COMMAND_NAME("checkpoint"),
    .summary = "Keep the world as it is now, under a name.",
    .returns = "{tick, epoch}",
    .flags = COMMAND_IN_WORLD | COMMAND_WRITES | COMMAND_GROWS,
    .params = PARAMS(WORLD_PARAM, PARAM(CheckpointArgs, name, PARAM_TEXT, REQUIRED,
                                        "Its name. It replaces a checkpoint of that name.")),
    .args_bytes = sizeof(CheckpointArgs),
    .run = checkpoint,
};

static bool drop_checkpoint(Call *call, void *arguments, Error *err) {
    const CheckpointArgs *args = arguments;
    size_t index = 0;
    if (!checkpoint_resolve(&call->hosted->checkpoints, args->name, &index, err)) {
        return false;
    }
    checkpoints_remove(&call->hosted->checkpoints, index);
    return true;
}

const Command COMMAND_DROP_CHECKPOINT = {
    .name = COMMAND_NAME("drop_checkpoint"),
    .summary = "Forget a checkpoint.",
    .returns = "nil",
    .flags = COMMAND_IN_WORLD | COMMAND_WRITES,
    .params = PARAMS(WORLD_PARAM, PARAM(CheckpointArgs, name, PARAM_TEXT, REQUIRED, "Its name.")),
    .args_bytes = sizeof(CheckpointArgs),
    .run = drop_checkpoint,
};

static bool restore_checkpoint(Call *call, void *arguments, Error *err) {
    const CheckpointArgs *args = arguments;
    HostedWorld *hosted = call->hosted;
    size_t index = 0;
    if (!checkpoint_resolve(&hosted->checkpoints, args->name, &index, err)) {
        return false;
    }
    hosted_take_state(hosted, world_retain(&checkpoint_get(&hosted->checkpoints, index)->world));
    hosted_restart_history(hosted);
    return true;
}

// The history is not stored, so no entry could replay this.
static bool restore_tick(Call *call, uint64_t tick, Error *err) {
    HostedWorld *hosted = call->hosted;
    const World *past = NULL;
    if (!history_resolve(&hosted->history, tick, &past, err) ||
        !call_replace_state(call, world_retain(past), err)) {
        return false;
    }
    hosted_record_history(hosted);
    return true;
}

static bool restore(Call *call, void *arguments, Error *err) {
    const CheckpointArgs *args = arguments;
    if (args->tick.given == (args->name.data != NULL)) {
        return FAIL(err, ECSD_BAD_REQUEST, "give a checkpoint's 'name' or a 'tick' of the history");
    }
    if (args->tick.given ? !restore_tick(call, args->tick.value, err)
                         : !call_run_logged(call, restore_checkpoint, arguments, err)) {
        return false;
    }
    return_moment(call);
    return true;
}

const Command COMMAND_RESTORE = {
    .name = COMMAND_NAME("restore"),
    .summary = "Put the world back to a checkpoint, or to a tick of its history.",
    .returns = "{tick, epoch}",
    .flags = COMMAND_IN_WORLD | COMMAND_WRITES | COMMAND_LOGS_ITSELF,
    .params =
        PARAMS(WORLD_PARAM,
               PARAM(CheckpointArgs, name, PARAM_TEXT, OPTIONAL, "The checkpoint, which stays."),
               PARAM(CheckpointArgs, tick, PARAM_INTEGER, OPTIONAL,
                     "Or a tick that the history has. The later ones are forgotten.")),
    .args_bytes = sizeof(CheckpointArgs),
    .run = restore,
};

typedef struct DiffArgs {
    Text world;
    const Message *from, *to;
} DiffArgs;

static bool resolve_moment(const Call *call, const Message *moment, const World **world,
                           Error *err) {
    const Checkpoints *checkpoints = &call->hosted->checkpoints;
    uint64_t tick = 0;
    size_t index = 0;
    Text name;
    *world = call->world;
    if (moment == NULL || moment->type == MSGPACK_OBJECT_NIL) {
        return true;
    }
    if (message_unsigned(moment, &tick)) {
        return history_resolve(&call->hosted->history, tick, world, err);
    }
    if (!message_text(moment, &name)) {
        return FAIL(err, ECSD_BAD_REQUEST, "expected a tick or a checkpoint's name, got %s",
                    message_summary(moment).text);
    }
    if (!checkpoint_resolve(checkpoints, name, &index, err)) {
        return false;
    }
    *world = &checkpoint_get(checkpoints, index)->world;
    return true;
}

static bool diff(Call *call, void *arguments, Error *err) {
    const DiffArgs *args = arguments;
    const World *before = NULL, *after = NULL;
    // Admission comes first, since it may drop history.
    if (!call_admit_reply(call, 2 * call->world->population * sizeof(Entity), err) ||
        !resolve_moment(call, args->from, &before, err) ||
        !resolve_moment(call, args->to, &after, err)) {
        return false;
    }
    msgpack_packer *packer = call_result(call);
    msgpack_pack_map(packer, 2 + DIFF_ENTRIES);
    pack_number_entry(packer, "from", before->tick);
    pack_number_entry(packer, "to", after->tick);
    diff_pack(packer, before, after);
    return true;
}

const Command COMMAND_DIFF = {
    .name = COMMAND_NAME("diff"),
    .summary = "List the entities that differ between two ticks of the history, or checkpoints.",
    .returns = "{from, to, spawned: bin, despawned: bin, added: {component: bin}, removed: "
               "{component: bin}, changed: {field: bin}}",
    .flags = COMMAND_IN_WORLD | COMMAND_BATCHABLE,
    .params = PARAMS(
        WORLD_PARAM, PARAM(DiffArgs, from, PARAM_ANY, REQUIRED, "A tick, or a checkpoint's name."),
        PARAM(DiffArgs, to, PARAM_ANY, OPTIONAL, "Another. Default: the world as it is.")),
    .args_bytes = sizeof(DiffArgs),
    .run = diff,
};

static bool digest(Call *call, void *arguments, Error *err) {
    (void)arguments;
    (void)err;
    pack_string(call_result(call), world_digest(call->world, call->arena).text);
    return true;
}

const Command COMMAND_DIGEST = {
    .name = COMMAND_NAME("digest"),
    .summary = "Hash a world's state. Worlds with equal digests have the same future.",
    .returns = "32 hexadecimal digits",
    .flags = COMMAND_IN_WORLD | COMMAND_BATCHABLE | COMMAND_READS_PAST,
    .params = PARAMS(WORLD_PARAM),
    .args_bytes = sizeof(WorldArgs),
    .run = digest,
};
