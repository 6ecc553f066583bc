#include "server/store/component.h"

#include <glib.h>

#include "server/base/limits.h"
#include "server/base/params.h"
#include "server/store/value.h"

typedef struct FieldDefinition {
    Text name;
    Text dtype;
    List shape;
    const Message *default_value;
    const Message *meta;
} FieldDefinition;

static const Params FIELD_PARAMS =
    PARAMS(PARAM(FieldDefinition, name, PARAM_TEXT, REQUIRED, ""),
           PARAM(FieldDefinition, dtype, PARAM_TEXT, REQUIRED, ""),
           PARAM(FieldDefinition, shape, PARAM_LIST, OPTIONAL, ""),
           PARAM_AT("default", offsetof(FieldDefinition, default_value), PARAM_ANY, OPTIONAL, ""),
           PARAM(FieldDefinition, meta, PARAM_ANY, OPTIONAL, ""));

typedef struct ComponentDefinition {
    Text name;
    List fields;
    Text storage;
    Truth track;
    Map relation;
} ComponentDefinition;

static const Params COMPONENT_PARAMS =
    PARAMS(PARAM(ComponentDefinition, name, PARAM_TEXT, REQUIRED, ""),
           PARAM(ComponentDefinition, fields, PARAM_LIST, OPTIONAL, ""),
           PARAM(ComponentDefinition, storage, PARAM_TEXT, OPTIONAL, ""),
           PARAM(ComponentDefinition, track, PARAM_BOOL, OPTIONAL, ""),
           PARAM(ComponentDefinition, relation, PARAM_MAP, OPTIONAL, ""));

typedef struct RelationDefinition {
    Truth exclusive;
    Truth acyclic;
    Text on_target_despawn;
} RelationDefinition;

static const Params RELATION_PARAMS =
    PARAMS(PARAM(RelationDefinition, exclusive, PARAM_BOOL, OPTIONAL, ""),
           PARAM(RelationDefinition, acyclic, PARAM_BOOL, OPTIONAL, ""),
           PARAM(RelationDefinition, on_target_despawn, PARAM_TEXT, OPTIONAL, ""));

// Names appear bare in matches and programs, so they are identifiers.
static bool check_identifier(Text name, Error *err) {
    if (!name_check("a name", name, err)) {
        return false;
    }
    bool sound = !g_ascii_isdigit(name.data[0]);
    for (size_t i = 0; i < name.size; i++) {
        sound &= text_is_name_byte(name.data[i]);
    }
    return sound || FAIL(err, ECSD_BAD_REQUEST,
                         "a name has only letters, digits and '_', and starts with no digit");
}

static bool decode_dtype(Text name, EcsdDtype *dtype, Error *err) {
    if (ecsd_dtype_find(name.data, name.size, dtype)) {
        return true;
    }
    error_set(err, ECSD_BAD_VALUE, "unknown dtype '%.*s'; expected one of", TEXT_ARGS(name));
    for (int known = 0; known < ECSD_DTYPE_COUNT; known++) {
        error_append(err, " %s", ecsd_dtype_name(known));
    }
    return false;
}

static bool decode_shape(List sizes, Field *field, Error *err) {
    field->holds_cells = ecsd_dtype_bytes(field->dtype) == 0;
    field->bytes = (uint32_t)(field->holds_cells ? sizeof(Cell *) : ecsd_dtype_bytes(field->dtype));
    if (field->holds_cells && sizes.count > 0) {
        return FAIL(err, ECSD_BAD_VALUE, "a field of dtype %s has shape []",
                    ecsd_dtype_name(field->dtype));
    }
    if (sizes.count > ECSD_MAX_RANK) {
        return FAIL(err, ECSD_LIMIT, "its shape has %zu axes, and the limit is %d", sizes.count,
                    ECSD_MAX_RANK);
    }
    size_t most_bytes = field->is_pair_data ? LIMIT_PAIR_VALUE_BYTES : LIMIT_VALUE_BYTES;
    for (size_t axis = 0; axis < sizes.count; axis++) {
        uint64_t size = 0;
        if (!message_unsigned(&sizes.items[axis], &size) || size == 0) {
            return FAIL(err, ECSD_BAD_VALUE, "a shape holds whole numbers above 0, got %s",
                        message_summary(&sizes.items[axis]).text);
        }
        if (size > most_bytes / field->bytes) {
            return FAIL(err, ECSD_LIMIT, "its shape makes one value larger than %zu bytes",
                        most_bytes);
        }
        field->shape.sizes[field->shape.rank++] = (uint32_t)size;
        field->bytes *= (uint32_t)size;
    }
    return true;
}

static bool decode_meta(Pool *pool, const Message *meta, Field *field, Error *err) {
    Map map = {0};
    if (meta != NULL && meta->type != MSGPACK_OBJECT_NIL && !message_map(meta, &map)) {
        return FAIL(err, ECSD_BAD_REQUEST, "'meta' must be a map, got %s",
                    message_summary(meta).text);
    }
    if (map.count > 0 && !value_decode_object(pool, meta, LIMIT_META_BYTES, &field->meta, err)) {
        error_prepend(err, "'meta': ");
        return false;
    }
    return true;
}

static bool decode_default(Arena *arena, const Message *value, Field *field, Error *err) {
    const void *data = NULL;
    if (value == NULL) {
        return true;
    }
    if (!value_decode(arena, field, value, &data, err)) {
        error_prepend(err, "the default of ");
        return false;
    }
    if (!pool_admit(arena->pool, DEMAND_GROWTH, field->bytes, err)) {
        return false;
    }
    field->default_value = block_new(arena->pool, field->bytes, field_contents(field));
    field_copy(field, block_writable(&field->default_value), data, 1);
    return true;
}

static void name_field(Arena *arena, const Component *component, Text name, Field *field) {
    Text prefix = cell_text(component->name);
    char *joined = arena_allocate(arena, prefix.size + 1 + name.size);
    memcpy(joined, prefix.data, prefix.size);
    joined[prefix.size] = '.';
    memcpy(joined + prefix.size + 1, name.data, name.size);
    field->full_name = cell_new(arena->pool, (Text){joined, prefix.size + 1 + name.size});
    field->name = (Text){field->full_name->data + prefix.size + 1, name.size};
}

static bool add_field(Arena *arena, Component *component, const Message *message, Error *err) {
    FieldDefinition definition = {0};
    if (!params_decode_message(&FIELD_PARAMS, message, "a field", &definition, err)) {
        return false;
    }
    if (component_find_field(component, definition.name) != NULL) {
        return FAIL(err, ECSD_BAD_REQUEST, "field '%.*s' is defined twice",
                    TEXT_ARGS(definition.name));
    }
    Field *field = &component->fields[component->field_count];
    *field = (Field){.component = component->id,
                     .index = component->field_count,
                     .is_pair_data = component->storage == STORAGE_PAIRS};
    if (!check_identifier(definition.name, err) ||
        !decode_dtype(definition.dtype, &field->dtype, err) ||
        !decode_shape(definition.shape, field, err) ||
        !decode_meta(arena->pool, definition.meta, field, err)) {
        error_prepend(err, "field '%.*s': ", TEXT_ARGS(definition.name));
        return false;
    }
    name_field(arena, component, definition.name, field);
    component->field_count++;
    component->bytes += field->bytes;
    return decode_default(arena, definition.default_value, field, err);
}

static bool decode_storage(const ComponentDefinition *definition, Component *component,
                           Error *err) {
    static const char *const STORAGES[] = {
        [STORAGE_TABLE] = "table", [STORAGE_FLAG] = "flag", NULL};
    static const char *const POLICIES[] = {"remove", "despawn", NULL};
    RelationDefinition relation = {0};
    int storage = 0;
    int policy = 0;
    if (!params_choose("storage", definition->storage, STORAGES, &storage, err) ||
        !params_decode(&RELATION_PARAMS, definition->relation, &relation, err) ||
        !params_choose("on_target_despawn", relation.on_target_despawn, POLICIES, &policy, err)) {
        return false;
    }
    bool is_relation = definition->relation.entries != NULL;
    if (storage == STORAGE_FLAG && (is_relation || definition->fields.count > 0)) {
        return FAIL(err, ECSD_BAD_REQUEST,
                    "a flag is one bit: it has no fields, and is no relation");
    }
    component->storage = is_relation ? STORAGE_PAIRS : (Storage)storage;
    component->is_tracked = definition->track.value;
    component->is_exclusive = relation.exclusive.value;
    component->is_acyclic = relation.acyclic.value;
    component->despawns_sources = policy == 1;
    return true;
}

static bool check_definition(Pool *pool, const ComponentDefinition *definition, Error *err) {
    if (text_equal(definition->name, TEXT("where"))) {
        return FAIL(err, ECSD_BAD_REQUEST, "that word is reserved: it starts a match's filter");
    }
    if (definition->fields.count > LIMIT_FIELDS) {
        return FAIL(err, ECSD_LIMIT, "it has %zu fields, and the limit is %d",
                    definition->fields.count, LIMIT_FIELDS);
    }
    return check_identifier(definition->name, err) &&
           pool_admit(pool, DEMAND_SCRATCH, definition->fields.count * sizeof(Field), err);
}

bool component_decode(Arena *arena, const Message *message, ComponentId id, Block **block,
                      Error *err) {
    ComponentDefinition definition = {0};
    if (!params_decode_message(&COMPONENT_PARAMS, message, "a component", &definition, err)) {
        return false;
    }
    bool sound = check_definition(arena->pool, &definition, err);
    if (sound) {
        *block = arena_take(
            arena, component_new(arena->pool, definition.name, id, definition.fields.count));
        sound = decode_storage(&definition, block_writable(block), err);
    }
    for (size_t i = 0; sound && i < definition.fields.count; i++) {
        sound = add_field(arena, block_writable(block), &definition.fields.items[i], err);
    }
    if (!sound) {
        error_prepend(err, "component '%.*s': ", TEXT_ARGS(definition.name));
    }
    return sound;
}
