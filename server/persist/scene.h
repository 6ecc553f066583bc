// A scene is a world as JSON that people can read, compare and write: its components, indexes,
// globals, systems and living entities. docs/scenes.md has the format.
#ifndef ECSD_PERSIST_SCENE_H
#define ECSD_PERSIST_SCENE_H

#include "server/base/outbox.h"
#include "server/base/packed.h"
#include "server/base/params.h"
#include "server/store/world.h"

#define SCENE_VERSION 1

// A map with only this key stands for the MessagePack value that it has in base64.
#define SCENE_ESCAPE "$msgpack"
// A map with only this key has the id of an entity that is not in the scene.
#define SCENE_ABSENT "absent"

// False if its `meta` has `serializable: false`.
bool field_is_serializable(const Field *field);

// Writes a scene a piece at a time, and lives in an arena.
typedef struct SceneWriter SceneWriter;

// Retains the world, and writes all that comes before its entities.
SceneWriter *scene_write_start(const World *world, Arena *arena, Outbox *out);

// Writes some more entities, and after the last the end of the scene. Returns how many. Call it
// only while the world has more; with none, the start is the whole scene.
size_t scene_write_more(SceneWriter *writer, Outbox *out);

// A scene that is being read. Whoever finds a fault in it names the value, and scene_locate then
// says where that is. Declare one with `g_auto(Scene) scene = {0}`.
typedef struct Scene {
    Text json; // `data` is NULL if it came as a map
    Packed packed;
    Message root;
    const Message *culprit;

    const Message *version, *id_range, *components, *indexes, *globals, *systems, *entities;
    Integer seed, tick;

    GHashTable *by_id, *by_name; // to the Entity that each becomes
} Scene;

// `source` is JSON text, or a map.
bool scene_parse(Scene *scene, Pool *pool, const Message *source, Error *err);

// Is false: `return scene_blame(scene, value)`.
static inline bool scene_blame(Scene *scene, const Message *value) {
    scene->culprit = value;
    return false;
}

// Starts an error with the culprit's path and, if there is text, gives it its line and column.
void scene_locate(const Scene *scene, Error *err);

// Reads one of the scene's lists, which may be missing.
bool scene_list(Scene *scene, const Message *value, List *list, Error *err);

// A copy in the arena with each escape replaced by what it stands for.
bool scene_unescape(Scene *scene, Arena *arena, const Message *value, Message *plain, Error *err);

// Stages the scene's entities, with their names, flags and pairs, in a world that has its
// components. With `keeps_ids` the world must never have had any. *ids is in the arena, in the
// scene's order. After a failure the world is fit only to be released.
bool scene_stage_entities(Scene *scene, World *world, Arena *arena, bool keeps_ids, Entity **ids,
                          size_t *count, Error *err);

// After that: what an id of the scene has become, or 0.
Entity scene_find_entity(const Scene *scene, Entity id);

void scene_clear(Scene *scene);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scene, scene_clear)

#endif
