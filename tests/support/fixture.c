#include "tests/support/fixture.h"

#include "proto/json.h"
#include "server/store/apply.h"

Fixture it;

static msgpack_zone zone;

void fixture_open(void) {
    pool_init(&it.pool, GIB);
    it.arena.pool = &it.pool;
    world_init(&it.world, &it.pool, 1, UINT32_MAX);
    cr_assert(msgpack_zone_init(&zone, MSGPACK_ZONE_CHUNK_SIZE));
}

void fixture_close(void) {
    msgpack_zone_destroy(&zone);
    world_release(&it.world);
    arena_destroy(&it.arena);
    cr_assert_eq(it.pool.used_bytes, 0, "%zu bytes leaked", it.pool.used_bytes);
    pool_destroy(&it.pool);
}

bool is_refused(bool succeeded, EcsdCode code, const char *words) {
    return !succeeded && it.err.code == code && strstr(it.err.message, words) != NULL;
}

static void *keep(const void *data, size_t bytes) {
    return memcpy(msgpack_zone_malloc(&zone, bytes), data, bytes);
}

Text encoded(const char *json) {
    char *text = g_strdelimit(keep(json, strlen(json) + 1), "'", '"');
    Writer writer = writer_new();
    JsonError problem;
    cr_assert(json_read(text, strlen(text), &writer, &problem), "%s: %s", text, problem.reason);
    Text bytes = writer_text(&writer);
    bytes.data = keep(bytes.data, bytes.size);
    writer_free(&writer);
    return bytes;
}

const Message *parsed(const char *json) {
    Text bytes = encoded(json);
    Message message;
    cr_assert_eq(msgpack_unpack(bytes.data, bytes.size, NULL, &zone, &message),
                 MSGPACK_UNPACK_SUCCESS);
    return keep(&message, sizeof message);
}

void define(const char *json) {
    List definitions = {0};
    message_list(parsed(json), &definitions);
    cr_assert(schema_register(&it.world.schema, &it.arena, definitions, &it.err), "%s",
              it.err.message);
}

ComponentId component_named(const char *name) {
    return schema_find(&it.world.schema, text_from(name))->id;
}

const Field *field_named(const char *name) {
    const Field *field = NULL;
    cr_assert(
        schema_resolve_field(&it.world.schema, &(FieldScope){0}, text_from(name), &field, &it.err));
    return field;
}

const Entity *spawn(const char *components, size_t count) {
    char **names = g_strsplit(components, " ", 0);
    Part *parts = ARENA_NEW(&it.arena, Part, g_strv_length(names));
    Spawn request = {.parts = parts, .count = count};
    for (; names[request.part_count] != NULL; request.part_count++) {
        parts[request.part_count] = (Part){component_named(names[request.part_count]), 0};
    }
    g_strfreev(names);
    const StagedCommand *staged = NULL;
    cr_assert(stage_spawn(&it.world, &it.arena, &request, &staged, &it.err), "%s", it.err.message);
    return memcpy(ARENA_NEW(&it.arena, Entity, count), staged_ids(staged), count * sizeof(Entity));
}

Selection select_ids(const Entity *ids, size_t count) {
    Selection selection = {0};
    cr_assert(selection_of_ids(&it.world, &it.arena, ids, count, &selection, &it.err));
    return selection;
}

void tick(void) {
    apply_staged(&it.world, &it.arena, &(Applied){0});
    it.world.tick++;
}
