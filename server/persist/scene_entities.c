// Staging a scene's entities. They may refer to one another in any order, so first each is given
// the id that it will get; then all are spawned; then they get their pairs.
#include "server/persist/scene.h"

#include <inttypes.h>

#include "proto/result.h"
#include "server/base/limits.h"
#include "server/base/message_edit.h"
#include "server/store/names.h"
#include "server/store/stage.h"
#include "server/store/value.h"

typedef struct Entry {
    Integer id;
    Text name;
    const Message *components, *pairs;
} Entry;

static const Params ENTRY_PARAMS = PARAMS(PARAM(Entry, id, PARAM_INTEGER, OPTIONAL, ""),
                                          PARAM(Entry, name, PARAM_TEXT, OPTIONAL, ""),
                                          PARAM(Entry, components, PARAM_ANY, OPTIONAL, ""),
                                          PARAM(Entry, pairs, PARAM_ANY, OPTIONAL, ""));

typedef struct Importer {
    Scene *scene;
    World *world;
    Arena *arena;
    bool keeps_ids;
    List list;
    Entry *entries;
    Entity *ids;
    uint32_t absent_bound; // above the number of every absent entity
} Importer;

static bool is_in_range(const EntityIndex *index, Entity entity) {
    return entity <= HIGHEST_ENTITY && entity_slot(entity) >= index->first_slot &&
           entity_slot(entity) <= index->last_slot && entity_number(index, entity) < LIMIT_ENTITIES;
}

static bool read_entry(Importer *importer, size_t index, Error *err) {
    Scene *scene = importer->scene;
    Entry *entry = &importer->entries[index];
    if (!params_decode_message(&ENTRY_PARAMS, &importer->list.items[index], "an entity", entry,
                               err)) {
        return false;
    }
    if (entry->id.given && (entry->id.value == 0 || entry->id.value > HIGHEST_ENTITY)) {
        return FAIL(err, ECSD_BAD_VALUE, "an id is from 1 to %" PRIu64, HIGHEST_ENTITY);
    }
    if (entry->id.given && !g_hash_table_insert(scene->by_id, GSIZE_TO_POINTER(entry->id.value),
                                                &importer->ids[index])) {
        return FAIL(err, ECSD_BAD_VALUE, "an earlier entity has the id %" PRIu64, entry->id.value);
    }
    return entry->name.data == NULL ||
           g_hash_table_insert(scene->by_name, &entry->name, &importer->ids[index]) ||
           FAIL(err, ECSD_ALREADY_EXISTS, "an earlier entity is named '%.*s'",
                TEXT_ARGS(entry->name));
}

// Makes the allocator give out the scene's own ids, and then ids after the highest of them.
static bool keep_ids(Importer *importer, Error *err) {
    EntityIndex *index = &importer->world->entities;
    g_autoptr(GHashTable) slots = g_hash_table_new(NULL, NULL);
    uint64_t bound = 0;
    for (size_t i = 0; i < importer->list.count; i++) {
        Integer id = importer->entries[i].id;
        if (id.given && (!is_in_range(index, id.value) ||
                         !g_hash_table_add(slots, GUINT_TO_POINTER(entity_slot(id.value))))) {
            error_set(err, ECSD_BAD_VALUE,
                      "the id's slot, %u, is outside the id range or is an earlier entity's",
                      entity_slot(id.value));
            return scene_blame(importer->scene, &importer->list.items[i]);
        }
        bound = id.given ? MAX(bound, entity_number(index, id.value) + 1) : bound;
    }
    for (size_t i = 0; i < importer->list.count; i++) {
        Integer id = importer->entries[i].id;
        importer->ids[i] = id.given ? id.value : index->first_slot + bound++;
    }
    if (bound > entity_index_room(index)) {
        return FAIL(err, ECSD_LIMIT, "the id range has too few ids after the scene's highest");
    }
    if (!pool_admit(importer->world->pool, DEMAND_GROWTH, bound * sizeof(Slot), err)) {
        return false;
    }
    index->numbers.bound = (uint32_t)bound;
    for (size_t i = importer->list.count; i > 0; i--) {
        entity_index_promise(importer->world->pool, index, importer->ids[i - 1]);
    }
    return true;
}

static bool foresee_ids(Importer *importer, Error *err) {
    EntityIndex trial = importer->world->entities;
    if (importer->list.count > entity_index_room(&trial)) {
        return FAIL(err, ECSD_LIMIT, "this world has ids left for %zu more entities, not %zu",
                    entity_index_room(&trial), importer->list.count);
    }
    entity_index_hold(&trial, RETAIN);
    for (size_t i = 0; i < importer->list.count; i++) {
        entity_index_issue(importer->world->pool, &trial, 0, 1, &importer->ids[i]);
    }
    entity_index_hold(&trial, RELEASE);
    return true;
}

Entity scene_find_entity(const Scene *scene, Entity id) {
    const Entity *found = g_hash_table_lookup(scene->by_id, GSIZE_TO_POINTER(id));
    return found != NULL ? *found : 0;
}

// An id that could be one of this world's must never come to mean another entity.
static Entity place_absent(Importer *importer, Entity id) {
    const EntityIndex *index = &importer->world->entities;
    if (!is_in_range(index, id)) {
        return id;
    }
    if (!importer->keeps_ids) {
        return 0;
    }
    importer->absent_bound = MAX(importer->absent_bound, entity_number(index, id) + 1);
    return id;
}

static bool resolve_entity(Importer *importer, const Message *reference, Entity *entity,
                           Error *err) {
    const Message *absent = result_find(reference, SCENE_ABSENT);
    Text name;
    if (message_text(reference, &name)) {
        const Entity *found = g_hash_table_lookup(importer->scene->by_name, &name);
        *entity = found != NULL ? *found : entity_find_named(importer->world, name);
        if (*entity != 0) {
            return true;
        }
        error_set(err, ECSD_NOT_FOUND, "no entity is named '%.*s'", TEXT_ARGS(name));
    } else if (!message_unsigned(absent != NULL ? absent : reference, entity)) {
        error_set(err, ECSD_BAD_VALUE, "expected an entity's id or name, got %s",
                  message_summary(reference).text);
    } else if (absent != NULL || *entity == 0) {
        *entity = place_absent(importer, *entity);
        return true;
    } else if (scene_find_entity(importer->scene, *entity) != 0) {
        *entity = scene_find_entity(importer->scene, *entity);
        return true;
    } else {
        error_set(err, ECSD_UNKNOWN_ENTITY, "the scene has no entity with the id %" PRIu64,
                  *entity);
    }
    return scene_blame(importer->scene, reference);
}

// A copy of a value of dtype `entity`, with the world's ids in it.
static bool resolve_entities(Importer *importer, const Message *value, Message *resolved,
                             Error *err) {
    if (value->type != MSGPACK_OBJECT_ARRAY) {
        *resolved = message_of_number(0);
        return resolve_entity(importer, value, &resolved->via.u64, err);
    }
    Message *items = ARENA_NEW(importer->arena, Message, value->via.array.size);
    *resolved = message_of_list(items, value->via.array.size);
    bool sound = true;
    for (size_t i = 0; sound && i < value->via.array.size; i++) {
        sound = resolve_entities(importer, &value->via.array.ptr[i], &items[i], err);
    }
    return sound;
}

static bool read_value(Importer *importer, const Field *field, const Message *value,
                       const void **data, Error *err) {
    Message plain = *value;
    return (field->dtype != ECSD_ENTITY || resolve_entities(importer, value, &plain, err)) &&
           (field->dtype != ECSD_OBJECT ||
            scene_unescape(importer->scene, importer->arena, value, &plain, err)) &&
           (value_decode(importer->arena, field, &plain, data, err) ||
            scene_blame(importer->scene, value));
}

// A field that exports leave out, and that has no default, starts as zeros, "" or nil.
static bool read_blank(Importer *importer, const Field *field, const void **data, Error *err) {
    Message blank = field->dtype == ECSD_STR      ? message_of_text(TEXT(""))
                    : field->dtype == ECSD_OBJECT ? (Message){.type = MSGPACK_OBJECT_NIL}
                    : field->dtype == ECSD_BOOL   ? (Message){.type = MSGPACK_OBJECT_BOOLEAN}
                                                  : message_of_number(0);
    return value_decode(importer->arena, field, &blank, data, err);
}

// Appends the values that a map gives for a component. `map` may be NULL.
static bool read_values(Importer *importer, const Component *component, const Message *map,
                        Values *values, Error *err) {
    Map given = {0};
    if (map != NULL && !message_map(map, &given)) {
        error_set(err, ECSD_BAD_VALUE, "expected {field: value}, or {} for none; got %s",
                  message_summary(map).text);
        return scene_blame(importer->scene, map);
    }
    const void **data = ARENA_ZEROED(importer->arena, const void *, component->field_count);
    for (const msgpack_object_kv *entry = given.entries; entry < given.entries + given.count;
         entry++) {
        Text name = TEXT("");
        const Field *field = NULL;
        message_text(&entry->key, &name);
        if (!component_resolve_field(component, name, &field, err) ||
            (data[field->index] != NULL &&
             !FAIL(err, ECSD_BAD_VALUE, "%.*s is given twice", FIELD_ARGS(field)))) {
            return scene_blame(importer->scene, &entry->val);
        }
        if (!read_value(importer, field, &entry->val, &data[field->index], err)) {
            return false;
        }
    }
    for (const Field *field = component->fields; field < component->fields + component->field_count;
         field++) {
        if (data[field->index] == NULL && field->default_value == NULL &&
            !field_is_serializable(field) &&
            !read_blank(importer, field, &data[field->index], err)) {
            return false;
        }
        if (data[field->index] != NULL) {
            values->items[values->count++] =
                (FieldValues){field, data[field->index], .each = false};
        }
    }
    return true;
}

static bool resolve_component(Importer *importer, const Message *name, const Component **component,
                              Error *err) {
    Text text = TEXT("");
    message_text(name, &text);
    return schema_resolve(&importer->world->schema, text, component, err);
}

static bool spawn_entry(Importer *importer, size_t index, Error *err) {
    const Entry *entry = &importer->entries[index];
    Map components = {0};
    if (entry->components != NULL && !message_map(entry->components, &components)) {
        error_set(err, ECSD_BAD_VALUE, "expected {component: {field: value}}, got %s",
                  message_summary(entry->components).text);
        return scene_blame(importer->scene, entry->components);
    }
    Part *parts = ARENA_ZEROED(importer->arena, Part, components.count);
    size_t field_count = 0;
    for (size_t i = 0; i < components.count; i++) {
        const Component *component = NULL;
        if (!resolve_component(importer, &components.entries[i].key, &component, err) ||
            (component->storage == STORAGE_PAIRS &&
             !FAIL(err, ECSD_BAD_VALUE, "'%.*s' is a relation, so it goes in \"pairs\"",
                   COMPONENT_ARGS(component)))) {
            return scene_blame(importer->scene, &components.entries[i].val);
        }
        parts[i].component = component->id;
        field_count += component->field_count;
    }
    Spawn spawn = {parts, components.count, .count = 1, .name = entry->name};
    spawn.values.items = ARENA_NEW(importer->arena, FieldValues, field_count);
    for (size_t i = 0; i < components.count; i++) {
        if (!read_values(importer, schema_get(&importer->world->schema, parts[i].component),
                         &components.entries[i].val, &spawn.values, err)) {
            return false;
        }
    }
    const StagedCommand *staged = NULL;
    return stage_spawn(importer->world, importer->arena, &spawn, &staged, err);
}

static bool add_pair(Importer *importer, const Entity *source, const Message *pair, Error *err) {
    List parts;
    const Component *relation = NULL;
    Entity target = 0;
    if (!message_list(pair, &parts) || parts.count < 2 || parts.count > 3) {
        return FAIL(err, ECSD_BAD_VALUE,
                    "a pair is [relation, target] or [relation, target, {field: value}]");
    }
    if (!resolve_component(importer, &parts.items[0], &relation, err) ||
        !resolve_entity(importer, &parts.items[1], &target, err)) {
        return false;
    }
    Edit edit = {OPERATION_ADD, relation->id, .targets = {&target, false}};
    edit.values.items = ARENA_NEW(importer->arena, FieldValues, relation->field_count);
    Selection selection;
    return read_values(importer, relation, parts.count == 3 ? &parts.items[2] : NULL, &edit.values,
                       err) &&
           selection_of_ids(importer->world, importer->arena, source, 1, &selection, err) &&
           stage_edit(importer->world, importer->arena, &selection, &edit, &(size_t){0}, err);
}

static bool add_pairs(Importer *importer, size_t index, Error *err) {
    List pairs;
    bool sound = scene_list(importer->scene, importer->entries[index].pairs, &pairs, err);
    for (size_t i = 0; sound && i < pairs.count; i++) {
        importer->scene->culprit = &pairs.items[i];
        sound = add_pair(importer, &importer->ids[index], &pairs.items[i], err);
    }
    return sound;
}

// A step that fails blames its entity, unless it names something within.
static bool for_each_entry(Importer *importer, bool (*step)(Importer *, size_t, Error *),
                           Error *err) {
    ArenaMark mark = arena_mark(importer->arena);
    for (size_t i = 0; i < importer->list.count; i++) {
        importer->scene->culprit = &importer->list.items[i];
        if (!step(importer, i, err)) {
            return false;
        }
        arena_rewind(importer->arena, mark);
    }
    importer->scene->culprit = NULL;
    return true;
}

bool scene_stage_entities(Scene *scene, World *world, Arena *arena, bool keeps_ids, Entity **ids,
                          size_t *count, Error *err) {
    Importer importer = {scene, world, arena, .keeps_ids = keeps_ids};
    if (!scene_list(scene, scene->entities, &importer.list, err)) {
        return false;
    }
    *count = importer.list.count;
    *ids = importer.ids = ARENA_NEW(arena, Entity, *count);
    importer.entries = ARENA_ZEROED(arena, Entry, *count);
    scene->by_id = g_hash_table_new(NULL, NULL);
    scene->by_name = g_hash_table_new(text_key_hash, text_key_equal);
    if (!for_each_entry(&importer, read_entry, err) ||
        !(keeps_ids ? keep_ids : foresee_ids)(&importer, err) ||
        !for_each_entry(&importer, spawn_entry, err) ||
        !for_each_entry(&importer, add_pairs, err)) {
        return false;
    }
    world->entities.numbers.bound = MAX(world->entities.numbers.bound, importer.absent_bound);
    return true;
}
