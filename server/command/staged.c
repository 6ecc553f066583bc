// Looking into the command buffer.
#include "server/store/staged.h"

#include "server/base/limits.h"
#include "server/command/commands.h"
#include "server/store/names.h"
#include "server/store/side.h"
#include "server/store/value.h"

// An addition's values are left out if they are larger than this.
#define MOST_DATA_BYTES (16 * KIB)

typedef struct ListStagedArgs {
    Text world;
    const Message *entity;
    Integer offset, limit, sample;
} ListStagedArgs;

// A staged command, and the place in it of the entity whose target and values are shown.
typedef struct Item {
    size_t index, place;
} Item;

static const char *staged_value(const StagedCommand *command, const Field *field, size_t place) {
    FieldValues values = staged_values(command, field);
    return (const char *)values.data + (values.each ? place * field->bytes : 0);
}

static bool shows_data(const StagedCommand *command, const Component *component, size_t place) {
    size_t bytes = 0;
    for (uint32_t i = 0; command->values != NULL && i < component->field_count; i++) {
        const Field *field = &component->fields[i];
        bytes += value_packed_bytes(field, staged_value(command, field, place));
    }
    return command->values != NULL && bytes <= MOST_DATA_BYTES;
}

static void pack_data(msgpack_packer *packer, const StagedCommand *command,
                      const Component *component, size_t place) {
    msgpack_pack_map(packer, component->field_count);
    for (uint32_t i = 0; i < component->field_count; i++) {
        const Field *field = &component->fields[i];
        pack_text(packer, cell_text(field->full_name));
        value_pack(packer, field->dtype, &field->shape, staged_value(command, field, place));
    }
}

static void pack_item(msgpack_packer *packer, const Call *call, Item item, size_t sample) {
    const World *world = call->world;
    const StagedCommand *command = staged_command(world, item.index);
    const Component *component = staged_find_component(world, command);
    Entity target = staged_target(command, item.place);
    bool is_spawn = command->operation == OPERATION_SPAWN;
    bool has_target = target != 0 && target != ANY_TARGET;
    bool has_data = component != NULL && shows_data(command, component, item.place);
    msgpack_pack_map(packer, 5 + is_spawn + (component != NULL) + has_target + has_data);
    pack_number_entry(packer, "index", item.index);
    pack_text_entry(packer, "op", text_from(OPERATION_NAMES[command->operation]));
    pack_credit_entry(packer, roster_credit(&call->host->roster, world, command->author));
    pack_number_entry(packer, "count", command->count);
    pack_entities_entry(packer, "entities", staged_ids(command), MIN(command->count, sample));
    if (is_spawn) {
        pack_string(packer, "components");
        schema_pack_names(packer, &world->schema,
                          table_archetype(world, command->table)->components);
    }
    if (component != NULL) {
        pack_text_entry(packer, "component", cell_text(component->name));
    }
    if (has_target) {
        pack_number_entry(packer, "target", target);
    }
    if (has_data) {
        pack_string(packer, "data");
        pack_data(packer, command, component, item.place);
    }
}

static bool list_staged(Call *call, void *arguments, Error *err) {
    const ListStagedArgs *args = arguments;
    const World *world = call->world;
    Entity entity = 0;
    size_t limit = 100, sample = 16;
    if ((args->entity != NULL && !entity_decode(world, args->entity, &entity, err)) ||
        !params_bound("limit", args->limit, LIMIT_INSPECTED_ITEMS, &limit, err) ||
        !params_bound("sample", args->sample, LIMIT_SAMPLE, &sample, err)) {
        return false;
    }
    Item *items = ARENA_NEW(call->arena, Item, limit);
    size_t total = 0, count = 0;
    for (size_t index = 0; index < world->staged.command_count; index++) {
        const StagedCommand *command = staged_command(world, index);
        size_t place = args->entity != NULL
                           ? entity_find_last(staged_ids(command), command->count, entity)
                           : 0;
        if (place < command->count && total++ >= args->offset.value && count < limit) {
            items[count++] = (Item){index, place};
        }
    }
    msgpack_packer *packer = call_result(call);
    msgpack_pack_map(packer, 2);
    pack_number_entry(packer, "total", total);
    pack_string(packer, "commands");
    msgpack_pack_array(packer, count);
    for (size_t i = 0; i < count; i++) {
        pack_item(packer, call, items[i], sample);
        if (!call_admit_reply(call, 0, err)) {
            return false;
        }
    }
    return true;
}

const Command COMMAND_LIST_STAGED = {
    .name = COMMAND_NAME("list_staged"),
    .summary = "List the structural commands that wait for the next tick, and who sent them.",
    .returns = "{total, commands: [{index, op, by, count, entities, components?, component?, "
               "target?, data?}]}",
    .flags = COMMAND_IN_WORLD | COMMAND_BATCHABLE,
    .params = PARAMS(
        WORLD_PARAM,
        PARAM(ListStagedArgs, entity, PARAM_ENTITY, OPTIONAL,
              "Only the commands that touch this entity, with its own target and data."),
        PARAM(ListStagedArgs, offset, PARAM_INTEGER, OPTIONAL, "How many commands to skip."),
        PARAM(ListStagedArgs, limit, PARAM_INTEGER, OPTIONAL, "The most commands. Default: 100."),
        PARAM(ListStagedArgs, sample, PARAM_INTEGER, OPTIONAL,
              "The most entities listed for each. Default: 16.")),
    .args_bytes = sizeof(ListStagedArgs),
    .run = list_staged,
};
