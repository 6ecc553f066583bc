// Commands that make, describe and delete worlds.
#include "server/command/commands.h"
#include "server/query/spatial_index.h"
#include "server/store/names.h"

static void pack_components(msgpack_packer *packer, const Schema *schema) {
    size_t count = 0;
    for (ComponentId id = BUILT_IN_COMPONENTS; id < schema->count; id++) {
        count += schema_is_registered(schema, id);
    }
    msgpack_pack_array(packer, count);
    for (ComponentId id = BUILT_IN_COMPONENTS; id < schema->count; id++) {
        if (schema_is_registered(schema, id)) {
            component_pack(packer, schema_get(schema, id));
        }
    }
}

static void pack_indexes(msgpack_packer *packer, const World *world) {
    msgpack_pack_array(packer, spatial_index_count(world));
    for (size_t i = 0; i < spatial_index_count(world); i++) {
        pack_text(packer, cell_text(spatial_index_field(world, i)->full_name));
    }
}

static void pack_tables(msgpack_packer *packer, const World *world) {
    msgpack_pack_array(packer, world->tables.listed);
    for (uint32_t i = 0; i < world->tables.listed; i++) {
        TableId table = table_listed(world, i)->table;
        msgpack_pack_map(packer, 2);
        pack_string(packer, "components");
        schema_pack_names(packer, &world->schema, table_archetype(world, table)->components);
        pack_number_entry(packer, "count", table_get(world, table)->rows);
    }
}

static void pack_world(msgpack_packer *packer, const HostedWorld *hosted, bool in_detail) {
    const World *world = &hosted->world;
    msgpack_pack_map(packer, in_detail ? 10 : 7);
    pack_text_entry(packer, "world", hosted->name);
    pack_text_entry(packer, "lifetime", text_from(LIFETIME_NAMES[hosted->lifetime]));
    pack_number_entry(packer, "tick", world->tick);
    pack_number_entry(packer, "epoch", world->epoch);
    pack_number_entry(packer, "entities", world->population);
    pack_number_entry(packer, "staged", world->staged.changes);
    pack_string(packer, "hz");
    msgpack_pack_double(packer, hosted->pace.hz);
    if (in_detail) {
        pack_string(packer, "components");
        pack_components(packer, &world->schema);
        pack_string(packer, "tables");
        pack_tables(packer, world);
        pack_string(packer, "indexes");
        pack_indexes(packer, world);
    }
}

typedef struct CreateArgs {
    Text world;
    List components;
    Text lifetime;
    Truth exist_ok;
    List id_range;
    Integer seed;
} CreateArgs;

static bool decode_id_range(List range, uint64_t *first, uint64_t *last, Error *err) {
    *first = 1;
    *last = UINT32_MAX;
    if (range.items == NULL || (range.count == 2 && message_unsigned(&range.items[0], first) &&
                                message_unsigned(&range.items[1], last) && *first <= *last &&
                                *last > 0 && *last <= UINT32_MAX)) {
        // Slot 0 would make the id that means no entity.
        *first = MAX(*first, 1);
        return true;
    }
    return FAIL(err, ECSD_BAD_VALUE,
                "'id_range' must be [first, last], with 1 <= first <= last <= %u", UINT32_MAX);
}

static bool create_world(Call *call, void *arguments, Error *err) {
    const CreateArgs *args = arguments;
    Text name = world_name_or_default(args->world);
    int lifetime = 0;
    uint64_t first_slot = 0;
    uint64_t last_slot = 0;
    if (!params_choose("lifetime", args->lifetime, LIFETIME_NAMES, &lifetime, err) ||
        !decode_id_range(args->id_range, &first_slot, &last_slot, err)) {
        return false;
    }
    HostedWorld *hosted = args->exist_ok.value ? host_find_world(call->host, name) : NULL;
    if (hosted != NULL) {
        if (!world_register(&hosted->world, call->arena, args->components, err)) {
            return false;
        }
    } else {
        if (!host_admit_world(call->host, name, err)) {
            return false;
        }
        World world;
        world_init(&world, &call->host->pool, (uint32_t)first_slot, (uint32_t)last_slot);
        world.seed = args->seed.value;
        if (!world_register(&world, call->arena, args->components, err)) {
            world_release(&world);
            return false;
        }
        hosted = host_add_world(call->host, name, world, lifetime, call->session);
    }
    pack_world(call_result(call), hosted, true);
    return true;
}

const Command COMMAND_CREATE_WORLD = {
    .name = COMMAND_NAME("create_world"),
    .summary = "Make an empty world.",
    .returns = "as describe_world",
    .flags = COMMAND_WRITES | COMMAND_GROWS | COMMAND_ADMIN,
    .params = PARAMS(
        WORLD_PARAM,
        PARAM(CreateArgs, components, PARAM_LIST, OPTIONAL, "Component definitions to register."),
        PARAM(CreateArgs, lifetime, PARAM_TEXT, OPTIONAL,
              "\"memory\" (the default) lasts until the daemon stops, \"connection\" until this "
              "client leaves."),
        PARAM(CreateArgs, exist_ok, PARAM_BOOL, OPTIONAL,
              "If the world exists, keep it and register the components in it."),
        PARAM(CreateArgs, seed, PARAM_INTEGER, OPTIONAL, "The seed of random(). Default: 0."),
        PARAM(CreateArgs, id_range, PARAM_LIST, OPTIONAL,
              "[first, last]: the slots that its ids may use, so that worlds can share an id "
              "space.")),
    .args_bytes = sizeof(CreateArgs),
    .run = create_world,
};

static bool describe_world(Call *call, void *arguments, Error *err) {
    (void)arguments;
    (void)err;
    pack_world(call_result(call), call->hosted, true);
    return true;
}

const Command COMMAND_DESCRIBE_WORLD = {
    .name = COMMAND_NAME("describe_world"),
    .summary = "Show a world's counters, components and tables.",
    .returns =
        "{world, lifetime, tick, epoch, entities, staged, hz, components: [definition], tables: "
        "[{components, count}], indexes: [field]}",
    .flags = COMMAND_IN_WORLD | COMMAND_BATCHABLE,
    .params = PARAMS(WORLD_PARAM),
    .args_bytes = sizeof(WorldArgs),
    .run = describe_world,
};

static bool list_worlds(Call *call, void *arguments, Error *err) {
    (void)arguments;
    (void)err;
    size_t count = 0;
    HostedWorld **worlds = host_list_worlds(call->host, call->arena, &count);
    msgpack_packer *packer = call_result(call);
    msgpack_pack_array(packer, count);
    for (size_t i = 0; i < count; i++) {
        pack_world(packer, worlds[i], false);
    }
    return true;
}

const Command COMMAND_LIST_WORLDS = {
    .name = COMMAND_NAME("list_worlds"),
    .summary = "List the worlds, by name.",
    .returns = "[{world, lifetime, tick, epoch, entities, staged, hz}]",
    .run = list_worlds,
};

static bool drop_world(Call *call, void *arguments, Error *err) {
    (void)arguments;
    (void)err;
    host_drop_world(call->host, call->hosted);
    return true;
}

const Command COMMAND_DROP_WORLD = {
    .name = COMMAND_NAME("drop_world"),
    .summary = "Delete a world and all that is in it.",
    .returns = "nil",
    .flags = COMMAND_IN_WORLD | COMMAND_WRITES | COMMAND_ADMIN,
    .params = PARAMS(PARAM(WorldArgs, world, PARAM_TEXT, REQUIRED, "The world to delete.")),
    .args_bytes = sizeof(WorldArgs),
    .run = drop_world,
};
