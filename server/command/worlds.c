// Commands that make, describe and delete worlds.
#include "server/command/worlds.h"

#include "server/base/limits.h"
#include "server/base/message_edit.h"
#include "server/command/commands.h"
#include "server/command/receipts.h"
#include "server/command/session.h"
#include "server/query/spatial_index.h"
#include "server/store/names.h"

static const char *const SYNC_NAMES[] = {"always", "tick", NULL};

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
        msgpack_pack_map(packer, 4);
        pack_string(packer, "components");
        schema_pack_names(packer, &world->schema, table_archetype(world, table)->components);
        pack_number_entry(packer, "count", table_get(world, table)->rows);
        pack_number_entry(packer, "chunks", table_get(world, table)->chunk_count);
        pack_number_entry(packer, "bytes", table_bytes(world, table));
    }
}

// Packs five entries.
static void pack_keeping(msgpack_packer *packer, const HostedWorld *hosted) {
    const World *oldest = history_oldest(&hosted->history);
    pack_text_entry(packer, "sync", text_from(SYNC_NAMES[hosted->settings.syncs_on_tick]));
    pack_number_entry(packer, "history", hosted->settings.history.ticks);
    pack_number_entry(packer, "history_bytes", hosted->settings.history.bytes);
    pack_string(packer, "oldest_tick");
    if (oldest != NULL) {
        msgpack_pack_uint64(packer, oldest->tick);
    } else {
        msgpack_pack_nil(packer);
    }
    pack_string(packer, "checkpoints");
    msgpack_pack_array(packer, checkpoints_count(&hosted->checkpoints));
    for (size_t i = 0; i < checkpoints_count(&hosted->checkpoints); i++) {
        const Checkpoint *checkpoint = checkpoint_get(&hosted->checkpoints, i);
        msgpack_pack_map(packer, 2);
        pack_text_entry(packer, "name", cell_text(checkpoint->name));
        pack_number_entry(packer, "tick", checkpoint->world.tick);
    }
}

static void pack_world(msgpack_packer *packer, const HostedWorld *hosted, const World *world,
                       bool in_detail) {
    msgpack_pack_map(packer, in_detail ? 18 : 12);
    pack_text_entry(packer, "world", hosted->name);
    pack_text_entry(packer, "lifetime", text_from(LIFETIME_NAMES[hosted->lifetime]));
    pack_number_entry(packer, "tick", world->tick);
    pack_number_entry(packer, "epoch", world->epoch);
    pack_number_entry(packer, "entities", world->population);
    pack_number_entry(packer, "staged", world->staged.changes);
    pack_string(packer, "hz");
    msgpack_pack_double(packer, hosted->pace.hz);
    pack_bool_entry(packer, "read_only", hosted->is_read_only);
    const Inspection *inspection = &hosted->inspection;
    pack_bool_entry(packer, "journaling", inspection->journal != NULL);
    pack_text_or_nil_entry(packer, "stopped_by", cell_text_or_none(inspection->stopped_by));
    if (!in_detail) {
        // Timings stay out of a description, so that equal worlds have equal ones.
        pack_number_entry(packer, "last_tick_ns", inspection->last_tick_ns);
        pack_number_entry(packer, "total_tick_ns", inspection->total_tick_ns);
    } else {
        pack_keeping(packer, hosted);
        pack_string(packer, "components");
        pack_components(packer, &world->schema);
        pack_string(packer, "tables");
        pack_tables(packer, world);
        pack_string(packer, "indexes");
        pack_indexes(packer, world);
    }
}

// Each table spells out its components' names, so the reply can be far larger than the world.
bool call_admit_description(const Call *call, Error *err) {
    const World *world = call->world;
    size_t bytes = 0;
    for (uint32_t i = 0; i < world->tables.listed; i++) {
        ComponentList components =
            table_archetype(world, table_listed(world, i)->table)->components;
        for (size_t c = 0; c < components.count; c++) {
            bytes += schema_get(&world->schema, components.ids[c])->name->size;
        }
    }
    return call_admit_reply(call, bytes, err);
}

void call_return_world(Call *call) {
    pack_world(call_result(call), call->hosted, call->world, true);
}

typedef struct SettingsArgs {
    Text sync;
    Integer history, history_bytes;
} SettingsArgs;

#define SETTINGS_PARAMS(Args)                                                                      \
    PARAM_AT("sync", offsetof(Args, settings.sync), PARAM_TEXT, OPTIONAL,                          \
             "Which replies wait for the disk: \"always\" (at first), or with \"tick\" only "      \
             "those of `update`."),                                                                \
        PARAM_AT("history", offsetof(Args, settings.history), PARAM_INTEGER, OPTIONAL,             \
                 "How many past ticks to keep, for `at`, `diff` and `restore`. At first 0."),      \
        PARAM_AT("history_bytes", offsetof(Args, settings.history_bytes), PARAM_INTEGER, OPTIONAL, \
                 "The most memory that they may take. At first 256 MiB.")

static bool change_settings(const SettingsArgs *args, WorldSettings *settings, Error *err) {
    int sync = 0;
    if (!params_choose("sync", args->sync, SYNC_NAMES, &sync, err)) {
        return false;
    }
    if (args->history.value > LIMIT_HISTORY_TICKS) {
        return FAIL(err, ECSD_LIMIT, "'history' is at most %d ticks", LIMIT_HISTORY_TICKS);
    }
    HistoryLimits *history = &settings->history;
    settings->syncs_on_tick = args->sync.data != NULL ? sync : settings->syncs_on_tick;
    history->ticks = args->history.given ? args->history.value : history->ticks;
    history->bytes = args->history_bytes.given ? args->history_bytes.value : history->bytes;
    return true;
}

typedef struct CreateArgs {
    Text world;
    SettingsArgs settings;
    List components;
    Text lifetime;
    Truth exist_ok;
    List id_range;
    Integer seed;
} CreateArgs;

bool id_range_decode(List range, uint32_t *first_slot, uint32_t *last_slot, Error *err) {
    uint64_t first = 1;
    uint64_t last = UINT32_MAX;
    if (range.items != NULL && (range.count != 2 || !message_unsigned(&range.items[0], &first) ||
                                !message_unsigned(&range.items[1], &last) || first > last ||
                                last == 0 || last > UINT32_MAX)) {
        return FAIL(err, ECSD_BAD_VALUE,
                    "'id_range' must be [first, last], with 1 <= first <= last <= %u", UINT32_MAX);
    }
    // Slot 0 would make the id that means no entity.
    *first_slot = (uint32_t)MAX(first, 1);
    *last_slot = (uint32_t)last;
    return true;
}

// Joining a world is logged as a `register`, and only if it has something new, so that it works in
// one that cannot be written.
static bool join_world(Call *call, List components, Error *err) {
    World *trial = world_retain_in(call->arena, call->world);
    if (!world_register(trial, call->arena, components, err)) {
        return false;
    }
    Message method = message_of_text(TEXT("register"));
    msgpack_object_kv param = {message_of_text(TEXT("components")),
                               message_of_list(components.items, components.count)};
    Call inner = *call;
    inner.is_in_batch = true;
    return trial->schema.count == call->world->schema.count ||
           call_dispatch(&inner, &method, (Map){&param, 1}, err);
}

static bool make_world(Call *call, const CreateArgs *args, Text name, Error *err) {
    Lifetime lifetime;
    uint32_t first_slot = 0;
    uint32_t last_slot = 0;
    if (!host_choose_lifetime(call->host, args->lifetime, &lifetime, err) ||
        !id_range_decode(args->id_range, &first_slot, &last_slot, err)) {
        return false;
    }
    Image image = image_of_new_world(&call->host->pool, name, first_slot, last_slot);
    image.world.seed = args->seed.value;
    if (!change_settings(&args->settings, &image.settings, err) ||
        !world_register(&image.world, call->arena, args->components, err)) {
        image_release(&image);
        return false;
    }
    return call_add_world(call, image, lifetime, err);
}

static bool create_world(Call *call, void *arguments, Error *err) {
    const CreateArgs *args = arguments;
    Text name = world_name_or_default(args->world);
    call_enter(call, args->exist_ok.value ? host_find_world(call->host, name) : NULL);
    if (call->hosted != NULL ? !join_world(call, args->components, err)
                             : !make_world(call, args, name, err)) {
        return false;
    }
    call_return_world(call);
    return true;
}

const Command COMMAND_CREATE_WORLD = {
    .name = COMMAND_NAME("create_world"),
    .summary = "Make an empty world.",
    .returns = "as describe_world",
    .flags = COMMAND_WRITES | COMMAND_GROWS | COMMAND_ADMIN | COMMAND_MAY_ONLY_READ,
    .params = PARAMS(
        WORLD_PARAM,
        PARAM(CreateArgs, components, PARAM_LIST, OPTIONAL, "Component definitions to register."),
        PARAM(CreateArgs, lifetime, PARAM_TEXT, OPTIONAL,
              "\"durable\" (the default, unless the daemon has --memory) is stored, \"memory\" "
              "lasts until the daemon stops, and \"connection\" until this client leaves."),
        PARAM(CreateArgs, exist_ok, PARAM_BOOL, OPTIONAL,
              "If the world exists, keep it and register the components in it."),
        PARAM(CreateArgs, seed, PARAM_INTEGER, OPTIONAL, "The seed of random(). Default: 0."),
        PARAM(CreateArgs, id_range, PARAM_LIST, OPTIONAL,
              "[first, last]: the slots that its ids may use, so that worlds can share an id "
              "space."),
        SETTINGS_PARAMS(CreateArgs)),
    .args_bytes = sizeof(CreateArgs),
    .run = create_world,
};

typedef struct ConfigureArgs {
    Text world;
    SettingsArgs settings;
} ConfigureArgs;

static bool configure_world(Call *call, void *arguments, Error *err) {
    const ConfigureArgs *args = arguments;
    WorldSettings settings = call->hosted->settings;
    if (!change_settings(&args->settings, &settings, err)) {
        return false;
    }
    hosted_configure(call->hosted, settings);
    call_return_world(call);
    return true;
}

const Command COMMAND_CONFIGURE_WORLD = {
    .name = COMMAND_NAME("configure_world"),
    .summary = "Change how a world is synced, and how much of its past it keeps.",
    .returns = "as describe_world",
    .flags = COMMAND_IN_WORLD | COMMAND_WRITES,
    .params = PARAMS(WORLD_PARAM, SETTINGS_PARAMS(ConfigureArgs)),
    .args_bytes = sizeof(ConfigureArgs),
    .run = configure_world,
};

static bool describe_world(Call *call, void *arguments, Error *err) {
    (void)arguments;
    if (!call_admit_description(call, err)) {
        return false;
    }
    call_return_world(call);
    return true;
}

const Command COMMAND_DESCRIBE_WORLD = {
    .name = COMMAND_NAME("describe_world"),
    .summary = "Show a world's counters, components and tables.",
    .returns = "{world, lifetime, tick, epoch, entities, staged, hz, read_only, journaling, "
               "stopped_by, sync, history, history_bytes, oldest_tick, "
               "checkpoints: [{name, tick}], components: [definition], "
               "tables: [{components, count, chunks, bytes}], indexes: [field]}",
    .flags = COMMAND_IN_WORLD | COMMAND_BATCHABLE | COMMAND_READS_PAST,
    .params = PARAMS(WORLD_PARAM),
    .args_bytes = sizeof(WorldArgs),
    .run = describe_world,
};

static bool list_worlds(Call *call, void *arguments, Error *err) {
    (void)arguments;
    (void)err;
    size_t count = 0;
    HostedWorld **worlds = host_list_worlds(call->host, call->session->grant, call->arena, &count);
    for (size_t i = 0; i < count; i++) {
        session_await_world(call->session, worlds[i]);
    }
    msgpack_packer *packer = call_result(call);
    msgpack_pack_array(packer, count);
    for (size_t i = 0; i < count; i++) {
        pack_world(packer, worlds[i], &worlds[i]->world, false);
    }
    return true;
}

const Command COMMAND_LIST_WORLDS = {
    .name = COMMAND_NAME("list_worlds"),
    .summary = "List the worlds, by name.",
    .returns = "[{world, lifetime, tick, epoch, entities, staged, hz, read_only, journaling, "
               "stopped_by, last_tick_ns, total_tick_ns}]",
    .flags = COMMAND_FOR_ANY_GRANT,
    .run = list_worlds,
};

static bool drop_world(Call *call, void *arguments, Error *err) {
    (void)arguments;
    HostedWorld *hosted = call->hosted;
    bool is_removed = hosted->log == NULL || log_delete(hosted->log, err);
    if (is_removed || hosted->log->owner == NULL) {
        call_enter(call, NULL);
        host_drop_world(call->host, hosted);
    }
    return is_removed;
}

const Command COMMAND_DROP_WORLD = {
    .name = COMMAND_NAME("drop_world"),
    .summary = "Delete a world and all that is in it.",
    .returns = "nil",
    .flags = COMMAND_IN_WORLD | COMMAND_WRITES | COMMAND_LOGS_ITSELF | COMMAND_ADMIN,
    .params = PARAMS(PARAM(WorldArgs, world, PARAM_TEXT, REQUIRED, "The world to delete.")),
    .args_bytes = sizeof(WorldArgs),
    .run = drop_world,
};
