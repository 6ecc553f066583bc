#include "server/store/names.h"

#include <glib.h>
#include <inttypes.h>

// Looking for a near name stops after this many entities, so that a typing error stays cheap.
#define MOST_SEARCHED 65536

Entity entity_find_named(const World *world, Text name) {
    HashSearch search = {.hash = text_hash(name)};
    while (hash_index_next(&world->names.by_name, &search)) {
        if (text_equal(cell_text(*PAGED_READ(Cell *, &world->names.cells, search.found)), name)) {
            return entity_of_number(&world->entities, search.found);
        }
    }
    return 0;
}

static bool parse_id(Text text, Entity *entity) {
    const size_t most_digits = 19;
    *entity = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!g_ascii_isdigit(text.data[i]) || i == most_digits) {
            return false;
        }
        *entity = *entity * 10 + (Entity)(text.data[i] - '0');
    }
    return text.size > 0;
}

bool entity_resolve_text(const World *world, Text text, Entity *entity, Error *err) {
    if (parse_id(text, entity)) {
        return true;
    }
    *entity = entity_find_named(world, text);
    return *entity != 0 || name_refuse_unknown(world, text, err);
}

bool name_refuse_unknown(const World *world, Text name, Error *err) {
    error_set(err, ECSD_NOT_FOUND, "no entity is named '%.*s'", TEXT_ARGS(name));
    Suggestion suggestion = {.typed = name};
    for (uint32_t number = 0; number < MIN(world->entities.numbers.bound, MOST_SEARCHED);
         number++) {
        const Cell *known = *PAGED_READ(Cell *, &world->names.cells, number);
        if (known != NULL) {
            suggestion_offer(&suggestion, cell_text(known));
        }
    }
    suggestion_append(&suggestion, err);
    return false;
}

bool entity_decode(const World *world, const Message *message, Entity *entity, Error *err) {
    Text name;
    if (message_text(message, &name)) {
        return entity_resolve_text(world, name, entity, err);
    }
    return message_unsigned(message, entity) ||
           FAIL(err, ECSD_BAD_REQUEST, "expected an entity's id or name, got %s",
                message_summary(message).text);
}

bool entities_decode(const World *world, Arena *arena, const Message *message, const void **ids,
                     size_t *count, Error *err) {
    Text bin;
    List list;
    if (message_text(message, &bin) && bin.size % sizeof(Entity) == 0) {
        *ids = bin.data;
        *count = bin.size / sizeof(Entity);
        return true;
    }
    if (!message_list(message, &list)) {
        return FAIL(err, message->type == MSGPACK_OBJECT_BIN ? ECSD_BAD_VALUE : ECSD_BAD_REQUEST,
                    "expected a list of entities, or a bin with 8 bytes for each; got %s",
                    message_summary(message).text);
    }
    Entity *decoded = ARENA_NEW(arena, Entity, list.count);
    *ids = decoded;
    *count = list.count;
    for (size_t i = 0; i < list.count; i++) {
        if (!entity_decode(world, &list.items[i], &decoded[i], err)) {
            return false;
        }
    }
    return true;
}

bool name_admit(const World *world, Text name, Entity entity, Error *err) {
    if (!name_check("an entity's name", name, err)) {
        return false;
    }
    if (g_ascii_isdigit(name.data[0]) || text_equal(name, TEXT("*"))) {
        return FAIL(err, ECSD_BAD_VALUE,
                    "'%.*s' cannot be a name: it would be taken for an id or a wildcard",
                    TEXT_ARGS(name));
    }
    if (schema_find(&world->schema, name) != NULL) {
        return FAIL(err, ECSD_ALREADY_EXISTS, "'%.*s' is the name of a component", TEXT_ARGS(name));
    }
    Entity owner = entity_find_named(world, name);
    if (owner != 0 && owner != entity) {
        return FAIL(err, ECSD_ALREADY_EXISTS, "the name '%.*s' is taken by entity %" PRIu64,
                    TEXT_ARGS(name), owner);
    }
    return pool_admit(world->pool, DEMAND_GROWTH, cell_footprint(name.size), err);
}

void name_set(World *world, Entity entity, Text name) {
    Names *names = &world->names;
    uint32_t number = entity_number(&world->entities, entity);
    Cell **cell = PAGED_WRITE(Cell *, world->pool, &names->cells, number, cells_hold);
    if (*cell != NULL) {
        hash_index_remove(world->pool, &names->by_name, text_hash(cell_text(*cell)), number);
        cell_release(*cell);
    }
    *cell = name.size > 0 ? cell_new(world->pool, name) : NULL;
    if (name.size > 0) {
        hash_index_insert(world->pool, &names->by_name, text_hash(name), number);
    }
}

bool world_register(World *world, Arena *arena, List definitions, Error *err) {
    Schema schema = world->schema;
    schema_hold(&schema, RETAIN);
    bool sound = schema_register(&schema, arena, definitions, err);
    for (ComponentId id = world->schema.count; sound && id < schema.count; id++) {
        const Component *component = schema_get(&schema, id);
        sound = entity_find_named(world, cell_text(component->name)) == 0 ||
                FAIL(err, ECSD_ALREADY_EXISTS, "'%.*s' is the name of an entity",
                     COMPONENT_ARGS(component));
    }
    schema_hold(sound ? &world->schema : &schema, RELEASE);
    if (sound) {
        world->schema = schema;
    }
    return sound;
}
