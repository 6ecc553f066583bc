// Quick answers about a world and an entity that take into account what is staged.
#include "server/command/commands.h"
#include "server/command/subject.h"
#include "server/store/staging.h"

static bool status(Call *call, void *arguments, Error *err) {
    (void)arguments;
    (void)err;
    const World *world = call->world;
    msgpack_packer *packer = call_result(call);
    msgpack_pack_map(packer, 4);
    pack_number_entry(packer, "tick", world->tick);
    pack_number_entry(packer, "epoch", world->epoch);
    pack_number_entry(packer, "entities", world->population);
    pack_number_entry(packer, "projected",
                      world->population + world->staged.unborn - world->staged.despawns);
    return true;
}

const Command COMMAND_STATUS = {
    .name = COMMAND_NAME("status"),
    .summary = "Read a world's tick and its entities: now, and with what is staged (`projected`).",
    .returns = "{tick, epoch, entities, projected}",
    .flags = COMMAND_IN_WORLD | COMMAND_BATCHABLE | COMMAND_READS_PAST,
    .params = PARAMS(WORLD_PARAM),
    .args_bytes = sizeof(WorldArgs),
    .run = status,
};

typedef struct StateArgs {
    Text world;
    const Message *entity;
} StateArgs;

static bool get_state(Call *call, void *arguments, Error *err) {
    const StateArgs *args = arguments;
    const World *world = call->world;
    Subject subject;
    if (!subject_resolve(call, &(SubjectArgs){.entity = args->entity}, FOR_STRUCTURE, &subject,
                         err)) {
        return false;
    }
    RowRef row = span_row(subject.selection.spans[0], 0);
    Entity entity = entity_in_row(world, row);
    const char *state = staging_is_doomed(world, entity) ? "despawning"
                        : row_is_unborn(world, row)      ? "pending"
                                                         : "alive";
    msgpack_packer *packer = call_result(call);
    msgpack_pack_map(packer, 2);
    pack_number_entry(packer, "entity", entity);
    pack_text_entry(packer, "state", text_from(state));
    return true;
}

const Command COMMAND_GET_STATE = {
    .name = COMMAND_NAME("get_state"),
    .summary = "Tell whether an entity is \"pending\", \"alive\" or \"despawning\".",
    .returns = "{entity, state}",
    .flags = COMMAND_IN_WORLD | COMMAND_BATCHABLE | COMMAND_READS_PAST,
    .params = PARAMS(WORLD_PARAM, PARAM(StateArgs, entity, PARAM_ENTITY, REQUIRED, "The entity.")),
    .args_bytes = sizeof(StateArgs),
    .run = get_state,
};
