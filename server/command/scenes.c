// Worlds to and from JSON. An import works on a world of its own, which takes the real one's place
// only once all of the scene is in it.
#include "proto/result.h"
#include "server/base/message_edit.h"
#include "server/command/commands.h"
#include "server/command/durable.h"
#include "server/command/parts.h"
#include "server/command/worlds.h"
#include "server/persist/scene.h"
#include "server/sim/systems.h"

typedef struct ExportArgs {
    Text world;
    Truth stream;
} ExportArgs;

static void write_more(Download *download) {
    download->done += scene_write_more(download->state, download->bytes);
}

static bool export_scene(Call *call, void *arguments, Error *err) {
    const ExportArgs *args = arguments;
    Download *download = download_new(call, outbox_new(call->world->pool));
    download->state = scene_write_start(call->world, call->arena, download->bytes);
    download->produce = write_more;
    download->total = call->world->population;
    download->is_text = true;
    download->is_streamed = args->stream.value;
    return download_send(call, download, err);
}

const Command COMMAND_EXPORT = {
    .name = COMMAND_NAME("export"),
    .summary = "Write a world as a scene: JSON that people can read and edit.",
    .returns = "{bytes, data?}",
    .flags = COMMAND_IN_WORLD | COMMAND_READS_PAST,
    .params = PARAMS(WORLD_PARAM, STREAM_PARAM(ExportArgs)),
    .args_bytes = sizeof(ExportArgs),
    .run = export_scene,
};

typedef struct Import {
    Scene *scene;
    Call call; // in the world of its own
    bool is_merge;
    Entity *ids;
    size_t count;
} Import;

// Runs a command that returns nil, and blames `source` if it fails.
static bool run_for(Import *import, const Message *source, const char *method, Map params,
                    Error *err) {
    Call call = import->call;
    Message name = message_of_text(text_from(method));
    return call_dispatch(&call, &name, params, err) || scene_blame(import->scene, source);
}

static bool run_with(Import *import, const Message *source, const char *method, Text key,
                     Message value, Error *err) {
    return run_for(import, source, method,
                   (Map){&(msgpack_object_kv){message_of_text(key), value}, 1}, err);
}

static bool add_schema(Import *import, Error *err) {
    Scene *scene = import->scene;
    List components, indexes;
    bool sound = scene_list(scene, scene->components, &components, err) &&
                 scene_list(scene, scene->indexes, &indexes, err);
    for (size_t i = 0; sound && i < components.count; i++) {
        Message definition;
        sound = scene_unescape(scene, import->call.arena, &components.items[i], &definition, err) &&
                run_with(import, &components.items[i], "register", TEXT("components"),
                         message_of_list(&definition, 1), err);
    }
    for (size_t i = 0; sound && i < indexes.count; i++) {
        sound = run_with(import, &indexes.items[i], "create_index", TEXT("field"), indexes.items[i],
                         err);
    }
    return sound;
}

// Changes the ids in a value or in nested lists. One that the scene lacks becomes `absent`.
static void remap_ids(const Scene *scene, Message *value, Entity absent) {
    if (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER && value->via.u64 != 0) {
        Entity entity = scene_find_entity(scene, value->via.u64);
        value->via.u64 = entity != 0 ? entity : absent;
    }
    for (size_t i = 0; value->type == MSGPACK_OBJECT_ARRAY && i < value->via.array.size; i++) {
        remap_ids(scene, &value->via.array.ptr[i], absent);
    }
}

// In a definition, ids are the values of dtype `entity`, and the numbers in a match's terms.
static void remap_definition(const Scene *scene, Message *definition, bool is_match) {
    const Message *dtype = result_find(definition, "dtype");
    for (size_t i = 0; definition->type == MSGPACK_OBJECT_MAP && i < definition->via.map.size;
         i++) {
        msgpack_object_kv *entry = &definition->via.map.ptr[i];
        if (is_match && entry->val.type == MSGPACK_OBJECT_ARRAY) {
            remap_ids(scene, &entry->val, HIGHEST_ENTITY);
        } else if (dtype != NULL && result_text_is(dtype, "entity") &&
                   result_text_is(&entry->key, "value")) {
            remap_ids(scene, &entry->val, 0);
        } else {
            remap_definition(scene, &entry->val, result_text_is(&entry->key, "match"));
        }
    }
}

static bool read_definition(Import *import, const Message *source, Map *map, Error *err) {
    Message definition;
    if (!scene_unescape(import->scene, import->call.arena, source, &definition, err)) {
        return false;
    }
    if (import->is_merge) {
        remap_definition(import->scene, &definition, false);
    }
    if (!message_map(&definition, map)) {
        error_set(err, ECSD_BAD_VALUE, "expected a map, got %s", message_summary(source).text);
        return scene_blame(import->scene, source);
    }
    return true;
}

// A global that the world has keeps its value.
static bool add_globals(Import *import, Error *err) {
    const Message *source = import->scene->globals;
    Map globals = {0};
    if (source != NULL && !read_definition(import, source, &globals, err)) {
        return false;
    }
    const World *world = import->call.world;
    for (size_t i = 0; import->is_merge && i < arguments_count(world->globals); i++) {
        globals = map_without(import->call.arena, globals,
                              cell_text(arguments_get(world->globals, i)->name));
    }
    return globals.count == 0 ||
           run_with(import, source, "set_globals", TEXT("values"), message_of_map(globals), err);
}

static const System *find_system(const World *world, const Message *definition) {
    const Message *name = result_find(definition, "name");
    Text text;
    size_t index = 0;
    return name != NULL && message_text(name, &text) &&
                   system_resolve(world, text, &index, &(Error){0})
               ? system_get(world, index)
               : NULL;
}

// So that a scene can be merged twice, a system that is there with the same code stays as it is.
static bool has_system(const World *world, const Message *definition) {
    const System *system = find_system(world, definition);
    const Message *code = result_find(definition, "code");
    Text text;
    return system != NULL && code != NULL && message_text(code, &text) &&
           text_equal(text, cell_text(system->code));
}

static bool add_systems(Import *import, Error *err) {
    const World *world = import->call.world;
    List systems;
    bool sound = scene_list(import->scene, import->scene->systems, &systems, err);
    bool *is_added = ARENA_NEW(import->call.arena, bool, systems.count);
    for (size_t i = 0; sound && i < systems.count; i++) {
        Map definition;
        is_added[i] = !import->is_merge || !has_system(world, &systems.items[i]);
        sound = !is_added[i] || (read_definition(import, &systems.items[i], &definition, err) &&
                                 run_for(import, &systems.items[i], "add_system", definition, err));
    }
    // Only now, since `before` and `after` may name a system that comes later in the scene.
    for (size_t i = 0; sound && i < systems.count; i++) {
        const System *system = is_added[i] ? find_system(world, &systems.items[i]) : NULL;
        sound = system == NULL || system_check_neighbors(world, system, err) ||
                scene_blame(import->scene, &systems.items[i]);
    }
    return sound;
}

// Puts the scene into an image, which it gives back changed, or releases if it fails.
static bool fill(Import *import, const Call *call, Image *image, Error *err) {
    HostedWorld *own = hosted_new(*image, LIFETIME_MEMORY);
    import->call = (Call){call->host, call->session, call->outbox,        call->arena,
                          own,        &own->world,   .is_in_batch = true, .is_importing = true};
    bool sound = add_schema(import, err) &&
                 scene_stage_entities(import->scene, &own->world, call->arena, !import->is_merge,
                                      &import->ids, &import->count, err) &&
                 add_globals(import, err) && add_systems(import, err);
    *image = hosted_give_image(own);
    if (!sound) {
        image_release(image);
    }
    return sound;
}

static bool merge(Call *call, void *state, Error *err) {
    Image image = {call->hosted->name, .world = world_retain(call->world)};
    if (!fill(state, call, &image, err)) {
        return false;
    }
    image.world.epoch++;
    world_replace(call->world, image.world);
    return true;
}

typedef struct ImportArgs {
    Text world;
    const Message *scene;
    Text mode;
    Text lifetime;
} ImportArgs;

static bool make(Call *call, Import *import, const ImportArgs *args, bool replaces, Error *err) {
    Scene *scene = import->scene;
    Placement placement;
    List range;
    uint32_t first_slot = 0, last_slot = 0;
    if (!placement_resolve(call, args->world, args->lifetime, replaces, &placement, err) ||
        !scene_list(scene, scene->id_range, &range, err)) {
        return false;
    }
    if (!id_range_decode(range, &first_slot, &last_slot, err)) {
        return scene_blame(scene, scene->id_range);
    }
    Image image = image_of_new_world(&call->host->pool, placement.name, first_slot, last_slot);
    image.world.seed = scene->seed.value;
    image.world.tick = scene->tick.value;
    if (!fill(import, call, &image, err)) {
        return false;
    }
    apply_staged(&image.world, call->arena, &(Applied){0});
    if (placement.replaced == NULL) {
        return placement_put(call, &placement, image, err);
    }
    // A scene has no settings or checkpoints, so the world keeps its own.
    if (!call_replace_state(call, image.world, err)) {
        return false;
    }
    hosted_restart_history(call->hosted);
    return true;
}

static bool import_scene(Call *call, void *arguments, Error *err) {
    enum {
        CREATE,
        REPLACE,
        MERGE
    };
    static const char *const MODES[] = {"create", "replace", "merge", NULL};
    const ImportArgs *args = arguments;
    int mode = CREATE;
    if (!params_choose("mode", args->mode, MODES, &mode, err)) {
        return false;
    }
    if (mode != MERGE && call->is_in_batch) {
        return FAIL(err, ECSD_BAD_REQUEST, "in a batch, 'import' can only merge");
    }
    g_auto(Scene) scene = {0};
    Import import = {&scene, .is_merge = mode == MERGE};
    if (!scene_parse(&scene, &call->host->pool, args->scene, err) ||
        !(mode == MERGE ? call_enter_world(call, args->world, err) &&
                              call_run_logged(call, merge, &import, err)
                        : make(call, &import, args, mode == REPLACE, err))) {
        scene_locate(&scene, err);
        return false;
    }
    msgpack_pack_map(call_result(call), 1);
    pack_string(call_result(call), "entities");
    msgpack_pack_bin_with_body(call_result(call), import.ids, import.count * sizeof(Entity));
    return true;
}

const Command COMMAND_IMPORT = {
    .name = COMMAND_NAME("import"),
    .summary = "Make a world from a scene, or add a scene to one. All of it lands, or none.",
    .returns = "{entities: bin}, in the scene's order",
    .flags = COMMAND_WRITES | COMMAND_GROWS | COMMAND_ADMIN | COMMAND_BATCHABLE,
    .params = PARAMS(
        WORLD_PARAM,
        PARAM(ImportArgs, scene, PARAM_ANY, REQUIRED, "The scene, as JSON text or as a map."),
        PARAM(ImportArgs, mode, PARAM_TEXT, OPTIONAL,
              "\"create\" (the default) and \"replace\" keep the scene's ids. \"merge\" stages its "
              "entities in the world, with new ids."),
        PARAM(ImportArgs, lifetime, PARAM_TEXT, OPTIONAL,
              "As for create_world, if the world is new.")),
    .args_bytes = sizeof(ImportArgs),
    .run = import_scene,
};
