#include "server/store/schema.h"

#include "server/base/limits.h"

// Takes over the caller's hold on the block.
static void add_component(Pool *pool, Schema *schema, Block *block) {
    const Component *component = block_data(block);
    *PAGED_WRITE(Block *, pool, &schema->components, schema->count++, blocks_hold) = block;
    hash_index_insert(pool, &schema->by_name, text_hash(cell_text(component->name)), component->id);
    if (component->storage != STORAGE_TABLE || component->is_tracked) {
        stack_push(pool, &schema->with_sides, component->id);
    }
    schema->tracked_count += component->is_tracked;
}

static void add_built_in_relation(Pool *pool, Schema *schema, Text name, bool is_hierarchy) {
    Block *block = component_new(pool, name, schema->count, 0);
    Component *relation = block_writable(&block);
    relation->storage = STORAGE_PAIRS;
    relation->is_exclusive = relation->is_acyclic = relation->despawns_sources = is_hierarchy;
    add_component(pool, schema, block);
}

void schema_init(Pool *pool, Schema *schema) {
    *schema = (Schema){0};
    add_component(pool, schema, component_new(pool, TEXT("Disabled"), COMPONENT_DISABLED, 0));
    add_component(pool, schema, component_new(pool, TEXT("Prefab"), COMPONENT_PREFAB, 0));
    add_built_in_relation(pool, schema, TEXT("ChildOf"), true);
    add_built_in_relation(pool, schema, TEXT("TaggedWith"), false);
}

void schema_hold(const Schema *schema, Hold hold) {
    paged_hold(&schema->components, hold);
    paged_hold(&schema->by_name.buckets, hold);
    paged_hold(&schema->with_sides.items, hold);
}

static bool register_one(Schema *schema, Arena *arena, const Message *definition, Error *err) {
    Block *block = NULL;
    if (!component_decode(arena, definition, schema->count, &block, err)) {
        return false;
    }
    const Component *given = block_data(block);
    const Component *known = schema_find(schema, cell_text(given->name));
    if (known != NULL) {
        return component_check_same(known, given, err);
    }
    if (schema->count == LIMIT_COMPONENTS) {
        return FAIL(err, ECSD_LIMIT, "a world has at most %d components", LIMIT_COMPONENTS);
    }
    if (!pool_admit(arena->pool, DEMAND_GROWTH, block->bytes, err)) {
        return false;
    }
    add_component(arena->pool, schema, block_retain(block));
    return true;
}

bool schema_register(Schema *schema, Arena *arena, List definitions, Error *err) {
    for (size_t i = 0; i < definitions.count; i++) {
        if (!register_one(schema, arena, &definitions.items[i], err)) {
            return false;
        }
    }
    return true;
}

void schema_unregister(Pool *pool, Schema *schema, ComponentId id) {
    const Component *component = schema_get(schema, id);
    hash_index_remove(pool, &schema->by_name, text_hash(cell_text(component->name)), id);
    schema->tracked_count -= component->is_tracked;
    Stack old = schema->with_sides;
    schema->with_sides = (Stack){0};
    for (uint32_t i = 0; i < old.count; i++) {
        if (stack_at(&old, i) != id) {
            stack_push(pool, &schema->with_sides, stack_at(&old, i));
        }
    }
    paged_clear(&old.items);
    Block **holder = PAGED_WRITE(Block *, pool, &schema->components, id, blocks_hold);
    block_release(*holder);
    *holder = component_new(pool, TEXT(""), id, 0);
}

void schema_replace(Pool *pool, Schema *schema, Block *component) {
    ComponentId id = ((const Component *)block_data(component))->id;
    Block **holder = PAGED_WRITE(Block *, pool, &schema->components, id, blocks_hold);
    block_release(*holder);
    *holder = block_retain(component);
}

void schema_skip_id(Pool *pool, Schema *schema) {
    ComponentId id = schema->count++;
    *PAGED_WRITE(Block *, pool, &schema->components, id, blocks_hold) =
        component_new(pool, TEXT(""), id, 0);
}

const Component *schema_find(const Schema *schema, Text name) {
    HashSearch search = {.hash = text_hash(name)};
    while (hash_index_next(&schema->by_name, &search)) {
        const Component *component = schema_get(schema, search.found);
        if (text_equal(cell_text(component->name), name)) {
            return component;
        }
    }
    return NULL;
}

bool schema_resolve(const Schema *schema, Text name, const Component **component, Error *err) {
    *component = schema_find(schema, name);
    if (*component != NULL) {
        return true;
    }
    error_set(err, ECSD_UNKNOWN_COMPONENT, "unknown component '%.*s'", TEXT_ARGS(name));
    Suggestion suggestion = {.typed = name};
    for (ComponentId id = 0; id < schema->count; id++) {
        suggestion_offer(&suggestion, cell_text(schema_get(schema, id)->name));
    }
    suggestion_append(&suggestion, err);
    return false;
}

size_t schema_count_fields(const Schema *schema, ComponentList components) {
    size_t count = 0;
    for (size_t i = 0; i < components.count; i++) {
        count += schema_get(schema, components.ids[i])->field_count;
    }
    return count;
}

void schema_pack_names(msgpack_packer *packer, const Schema *schema, ComponentList components) {
    msgpack_pack_array(packer, components.count);
    for (size_t i = 0; i < components.count; i++) {
        pack_text(packer, cell_text(schema_get(schema, components.ids[i])->name));
    }
}

// A list with no ids stands for the first `count` components.
static const Field *find_in_list(const Schema *schema, ComponentList list, size_t index,
                                 Text name) {
    ComponentId id = list.ids != NULL ? list.ids[index] : (ComponentId)index;
    return component_find_field(schema_get(schema, id), name);
}

// Leaves *field NULL if no component in the list has the name.
static bool resolve_in_list(const Schema *schema, ComponentList list, Text name,
                            const Field **field, Error *err) {
    bool unique = true;
    for (size_t i = 0; i < list.count; i++) {
        const Field *found = find_in_list(schema, list, i, name);
        if (*field == NULL) {
            *field = found;
        } else if (found != NULL && found != *field) {
            if (unique) {
                error_set(err, ECSD_UNKNOWN_FIELD, "field '%.*s' is ambiguous; write %.*s",
                          TEXT_ARGS(name), FIELD_ARGS(*field));
            }
            error_append(err, " or %.*s", FIELD_ARGS(found));
            unique = false;
        }
    }
    return unique;
}

static void suggest_fields(const Component *component, Suggestion *suggestion) {
    for (uint32_t i = 0; i < component->field_count; i++) {
        suggestion_offer(suggestion, component->fields[i].name);
    }
}

void schema_suggest_fields(const Schema *schema, Suggestion *suggestion) {
    for (ComponentId id = 0; id < schema->count; id++) {
        suggest_fields(schema_get(schema, id), suggestion);
    }
}

bool component_resolve_field(const Component *component, Text name, const Field **field,
                             Error *err) {
    *field = component_find_field(component, name);
    if (*field != NULL) {
        return true;
    }
    error_set(err, ECSD_UNKNOWN_FIELD, "component '%.*s' has no field '%.*s'",
              COMPONENT_ARGS(component), TEXT_ARGS(name));
    Suggestion suggestion = {.typed = name};
    suggest_fields(component, &suggestion);
    suggestion_append(&suggestion, err);
    return false;
}

bool schema_resolve_field(const Schema *schema, const FieldScope *scope, Text name,
                          const Field **field, Error *err) {
    const char *dot = memchr(name.data, '.', name.size);
    if (dot != NULL) {
        size_t prefix_size = (size_t)(dot - name.data);
        const Component *component = NULL;
        return schema_resolve(schema, (Text){name.data, prefix_size}, &component, err) &&
               component_resolve_field(component, (Text){dot + 1, name.size - prefix_size - 1},
                                       field, err);
    }
    const ComponentList lists[] = {scope->named, scope->own, {NULL, schema->count}};
    *field = NULL;
    for (size_t i = 0; i < 3 && *field == NULL; i++) {
        if (!resolve_in_list(schema, lists[i], name, field, err)) {
            return false;
        }
    }
    if (*field != NULL) {
        return true;
    }
    error_set(err, ECSD_UNKNOWN_FIELD, "unknown field '%.*s'", TEXT_ARGS(name));
    Suggestion suggestion = {.typed = name};
    schema_suggest_fields(schema, &suggestion);
    suggestion_append(&suggestion, err);
    return false;
}

bool field_decode(const Schema *schema, const FieldScope *scope, const Message *message, Text *name,
                  const Field **field, Error *err) {
    if (!message_text(message, name)) {
        return FAIL(err, ECSD_BAD_REQUEST, "a field's name must be text, got %s",
                    message_summary(message).text);
    }
    return schema_resolve_field(schema, scope, *name, field, err);
}

bool schema_has_field(const Schema *schema, Text name) {
    for (ComponentId id = 0; id < schema->count; id++) {
        if (component_find_field(schema_get(schema, id), name) != NULL) {
            return true;
        }
    }
    return false;
}
