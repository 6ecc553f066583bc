// One line for each component, system and entity, so that scenes compare and merge well as text.
#include "server/persist/scene.h"

#include <inttypes.h>
#include <math.h>

#include "proto/json.h"
#include "server/base/check.h"
#include "server/base/message_edit.h"
#include "server/query/spatial_index.h"
#include "server/sim/systems.h"
#include "server/store/names.h"

#define PIECE_BYTES 65536

struct SceneWriter {
    World world;
    JsonText json;
    GHashTable *left_out; // the fields that are not serializable
    uint32_t table, row;  // the next entity's, in the listing and in its table
};

bool field_is_serializable(const Field *field) {
    if (field->meta == NULL) {
        return true;
    }
    g_auto(Packed) packed = {0};
    Message meta = packed_unpack(&packed, cell_text(field->meta));
    const Message *value = result_find(&meta, "serializable");
    return value == NULL || value->type != MSGPACK_OBJECT_BOOLEAN || value->via.boolean;
}

static void put(JsonText *json, const char *text) {
    json_append(json, text, strlen(text));
}

static void put_comma(JsonText *json, size_t index) {
    put(json, index > 0 ? ", " : "");
}

static void write_message(JsonText *json, Message value) {
    json_write_value(json, &value);
}

static void write_key(JsonText *json, size_t index, Text key) {
    put_comma(json, index);
    write_message(json, message_of_text(key));
    put(json, ": ");
}

static bool has_plain_keys(Map map) {
    for (size_t i = 0; i < map.count; i++) {
        if (map.entries[i].key.type != MSGPACK_OBJECT_STR ||
            result_text_is(&map.entries[i].key, SCENE_ESCAPE)) {
            return false;
        }
    }
    return true;
}

// Whether JSON gives back this very value, apart from what it contains.
static bool is_plain(const Message *value) {
    switch (value->type) {
    case MSGPACK_OBJECT_BIN:
    case MSGPACK_OBJECT_EXT:
    case MSGPACK_OBJECT_FLOAT32:
        return false;
    case MSGPACK_OBJECT_FLOAT64:
        return isfinite(value->via.f64);
    case MSGPACK_OBJECT_MAP:
        return has_plain_keys((Map){value->via.map.ptr, value->via.map.size});
    default:
        return true;
    }
}

static void write_escape(JsonText *json, const Message *value) {
    g_auto(Packed) packed = {0};
    msgpack_pack_object(packed_packer(&packed), *value);
    g_autofree char *base64 =
        g_base64_encode((const guchar *)packed.buffer.data, packed.buffer.size);
    put(json, "{\"" SCENE_ESCAPE "\": \"");
    put(json, base64);
    put(json, "\"}");
}

// The dtype that reads a value back, which then needs no escape; or one of these.
#define USERS_OWN ECSD_OBJECT
#define DEFINITION ECSD_DTYPE_COUNT

// In a definition, the `default` or the `value` beside a `dtype` has that type.
static EcsdDtype type_of_entry(const Message *map, const Message *key) {
    const Message *name = result_find(map, "dtype");
    EcsdDtype dtype = DEFINITION;
    if (name != NULL && name->type == MSGPACK_OBJECT_STR &&
        (result_text_is(key, "default") || result_text_is(key, "value"))) {
        ecsd_dtype_find(name->via.str.ptr, name->via.str.size, &dtype);
    }
    return result_text_is(key, "meta") ? USERS_OWN : dtype;
}

static void write_exactly(JsonText *json, const Message *value, EcsdDtype dtype) {
    if ((dtype == USERS_OWN || dtype == DEFINITION) && !is_plain(value)) {
        write_escape(json, value);
    } else if (value->type == MSGPACK_OBJECT_ARRAY) {
        put(json, "[");
        for (size_t i = 0; i < value->via.array.size; i++) {
            put_comma(json, i);
            write_exactly(json, &value->via.array.ptr[i], dtype);
        }
        put(json, "]");
    } else if (value->type == MSGPACK_OBJECT_MAP) {
        put(json, "{");
        for (size_t i = 0; i < value->via.map.size; i++) {
            const msgpack_object_kv *entry = &value->via.map.ptr[i];
            write_key(json, i, (Text){entry->key.via.str.ptr, entry->key.via.str.size});
            write_exactly(json, &entry->val,
                          dtype == DEFINITION ? type_of_entry(value, &entry->key) : dtype);
        }
        put(json, "}");
    } else {
        const char *quote = dtype == ECSD_INT64 || dtype == ECSD_UINT64 ? "\"" : "";
        put(json, quote);
        json_write_value(json, value);
        put(json, quote);
    }
}

static bool is_in_scene(const World *world, Entity entity) {
    const Slot *slot = entity_index_find(&world->entities, entity);
    return slot != NULL && !row_is_unborn(world, slot->row);
}

static void write_elements(SceneWriter *writer, const Field *field, uint32_t axis, const void *data,
                           size_t *next) {
    JsonText *json = &writer->json;
    if (axis < field->shape.rank) {
        put(json, "[");
        for (uint32_t i = 0; i < field->shape.sizes[axis]; i++) {
            put_comma(json, i);
            write_elements(writer, field, axis + 1, data, next);
        }
        put(json, "]");
        return;
    }
    Message element = result_element(field->dtype, data, (*next)++);
    bool is_absent = field->dtype == ECSD_ENTITY && element.via.u64 != 0 &&
                     !is_in_scene(&writer->world, element.via.u64);
    put(json, is_absent ? "{\"" SCENE_ABSENT "\": " : "");
    write_exactly(json, &element, field->dtype);
    put(json, is_absent ? "}" : "");
}

// Writes an entry of a component's map, unless the field is left out.
static void write_field(SceneWriter *writer, const Field *field, const void *data,
                        size_t *entries) {
    if (field->meta != NULL && g_hash_table_contains(writer->left_out, field)) {
        return;
    }
    write_key(&writer->json, (*entries)++, field->name);
    if (field->dtype == ECSD_STR) {
        write_message(&writer->json, message_of_text(cell_text(*(Cell *const *)data)));
    } else if (field->dtype == ECSD_OBJECT) {
        g_auto(Packed) packed = {0};
        Message object = packed_unpack(&packed, cell_text(*(Cell *const *)data));
        write_exactly(&writer->json, &object, USERS_OWN);
    } else {
        write_elements(writer, field, 0, data, &(size_t){0});
    }
}

static void write_components(SceneWriter *writer, const Chunk *chunk, uint32_t row) {
    const World *world = &writer->world;
    const Archetype *archetype = chunk->archetype;
    JsonText *json = &writer->json;
    size_t count = 0;
    put(json, ", \"components\": {");
    for (; count < archetype->components.count; count++) {
        const Component *component = schema_get(&world->schema, archetype->components.ids[count]);
        Block *const *columns = &chunk->columns[archetype->first_columns[count]];
        write_key(json, count, cell_text(component->name));
        put(json, "{");
        for (size_t i = 0, entries = 0; i < component->field_count; i++) {
            const Field *field = &component->fields[i];
            write_field(writer, field,
                        (const char *)block_data(columns[i]) + (size_t)row * field->bytes,
                        &entries);
        }
        put(json, "}");
    }
    for (Attachment flag = {0}; attachment_next(world, chunk_ids(chunk)[row], &flag);) {
        if (flag.link == 0) {
            write_key(json, count++,
                      cell_text(schema_get(&world->schema, flag.part.component)->name));
            put(json, "{}");
        }
    }
    put(json, "}");
}

static void write_pairs(SceneWriter *writer, Entity entity) {
    const World *world = &writer->world;
    JsonText *json = &writer->json;
    size_t count = 0;
    for (Attachment pair = {0}; attachment_next(world, entity, &pair);) {
        const Component *relation = schema_get(&world->schema, pair.part.component);
        if (pair.link == 0) {
            continue;
        }
        put(json, count++ == 0 ? ", \"pairs\": [[" : ", [");
        write_message(json, message_of_text(cell_text(relation->name)));
        put(json, ", ");
        write_message(json, message_of_number(pair.part.target));
        put(json, relation->field_count > 0 ? ", {" : "");
        for (size_t i = 0, entries = 0; i < relation->field_count; i++) {
            const Field *field = &relation->fields[i];
            write_field(writer, field,
                        pair_value(side_get(&world->sides, relation->id), field, pair.link),
                        &entries);
        }
        put(json, relation->field_count > 0 ? "}]" : "]");
    }
    put(json, count > 0 ? "]" : "");
}

static void write_entity(SceneWriter *writer, const Chunk *chunk, uint32_t row) {
    Entity entity = chunk_ids(chunk)[row];
    const Cell *name = name_find(&writer->world, entity);
    put(&writer->json, "{\"id\": ");
    write_message(&writer->json, message_of_number(entity));
    if (name != NULL) {
        put(&writer->json, ", \"name\": ");
        write_message(&writer->json, message_of_text(cell_text(name)));
    }
    write_components(writer, chunk, row);
    write_pairs(writer, entity);
    put(&writer->json, "}");
}

static void start_item(JsonText *json, size_t index) {
    put(json, index > 0 ? ",\n    " : "\n    ");
}

static void end_list(JsonText *json, size_t count) {
    put(json, count > 0 ? "\n  ]" : "]");
}

static void flush(SceneWriter *writer, Outbox *out) {
    check_allocated(!writer->json.out_of_memory);
    outbox_write(out, writer->json.buffer.data, writer->json.buffer.size);
    writer->json.buffer.size = 0;
}

static void end_if_done(SceneWriter *writer) {
    if (writer->table == writer->world.tables.listed) {
        end_list(&writer->json, writer->world.population);
        put(&writer->json, "\n}\n");
    }
}

size_t scene_write_more(SceneWriter *writer, Outbox *out) {
    const World *world = &writer->world;
    size_t count = 0;
    for (; writer->table < world->tables.listed && writer->json.buffer.size < PIECE_BYTES;
         count++) {
        TableId id = table_listed(world, writer->table)->table;
        const Table *table = table_get(world, id);
        uint32_t chunk_rows = table_archetype(world, id)->chunk_rows;
        start_item(&writer->json, (size_t)writer->table + writer->row);
        write_entity(writer, chunk_get(world, table_chunk(table, writer->row / chunk_rows)),
                     writer->row % chunk_rows);
        if (++writer->row == table->rows) {
            writer->row = 0;
            writer->table++;
        }
    }
    end_if_done(writer);
    flush(writer, out);
    return count;
}

static void write_definition(JsonText *json, Packed *packed) {
    Message definition = packed_message(packed);
    write_exactly(json, &definition, DEFINITION);
    packed_clear(packed);
}

static void write_schema(SceneWriter *writer) {
    const Schema *schema = &writer->world.schema;
    size_t count = 0;
    put(&writer->json, ",\n  \"components\": [");
    for (ComponentId id = BUILT_IN_COMPONENTS; id < schema->count; id++) {
        const Component *component = schema_get(schema, id);
        if (schema_is_registered(schema, id)) {
            Packed packed = {0};
            component_pack(packed_packer(&packed), component);
            start_item(&writer->json, count++);
            write_definition(&writer->json, &packed);
        }
        for (uint32_t i = 0; i < component->field_count; i++) {
            if (!field_is_serializable(&component->fields[i])) {
                g_hash_table_add(writer->left_out, (void *)&component->fields[i]);
            }
        }
    }
    end_list(&writer->json, count);
    put(&writer->json, ",\n  \"indexes\": [");
    for (size_t i = 0; i < spatial_index_count(&writer->world); i++) {
        put_comma(&writer->json, i);
        write_message(&writer->json, message_of_text(cell_text(
                                         spatial_index_field(&writer->world, i)->full_name)));
    }
    put(&writer->json, "]");
}

static int compare_serials(const void *a, const void *b) {
    uint64_t left = (*(const System *const *)a)->serial;
    uint64_t right = (*(const System *const *)b)->serial;
    return (left > right) - (left < right);
}

// In the order added, from which the order of running follows.
static void write_systems(JsonText *json, const World *world, Arena *arena) {
    size_t count = systems_count(world);
    const System **systems = ARENA_NEW(arena, const System *, count);
    for (size_t i = 0; i < count; i++) {
        systems[i] = system_get(world, i);
    }
    qsort(systems, count, sizeof *systems, compare_serials);
    Packed packed = {0};
    put(json, ",\n  \"globals\": ");
    arguments_pack(packed_packer(&packed), world->globals);
    write_definition(json, &packed);
    put(json, ",\n  \"systems\": [");
    for (size_t i = 0; i < count; i++) {
        start_item(json, i);
        system_pack_definition(packed_packer(&packed), world, systems[i]);
        write_definition(json, &packed);
    }
    end_list(json, count);
}

static void hold_writer(void *data, size_t bytes, Hold hold) {
    (void)bytes;
    SceneWriter *writer = data;
    CHECK(hold == RELEASE);
    world_release(&writer->world);
    free(writer->json.buffer.data);
    g_hash_table_destroy(writer->left_out);
}

SceneWriter *scene_write_start(const World *world, Arena *arena, Outbox *out) {
    SceneWriter *writer = arena_allocate_holder(arena, sizeof *writer, hold_writer);
    *writer = (SceneWriter){world_retain(world), .left_out = g_hash_table_new(NULL, NULL)};
    g_autofree char *heading =
        g_strdup_printf("{\n  \"scene\": %d,\n  \"tick\": %" PRIu64 ",\n  \"seed\": %" PRIu64
                        ",\n  \"id_range\": [%u, %u]",
                        SCENE_VERSION, world->tick, world->seed, world->entities.first_slot,
                        world->entities.last_slot);
    put(&writer->json, heading);
    write_schema(writer);
    write_systems(&writer->json, world, arena);
    put(&writer->json, ",\n  \"entities\": [");
    end_if_done(writer);
    flush(writer, out);
    return writer;
}
