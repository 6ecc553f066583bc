// A Schema is a world's components, by id and by name.
#ifndef ECSD_STORE_SCHEMA_H
#define ECSD_STORE_SCHEMA_H

#include "server/base/hash_index.h"
#include "server/store/component.h"

// Every world starts with these.
enum {
    COMPONENT_DISABLED,
    COMPONENT_PREFAB,
    COMPONENT_CHILD_OF,
    COMPONENT_TAGGED_WITH, // the relation that stores an entity used as a tag
    BUILT_IN_COMPONENTS,
    BUILT_IN_RELATIONS = BUILT_IN_COMPONENTS - COMPONENT_CHILD_OF,
};

typedef struct Schema {
    Paged components; // of Block *, each a Component
    HashIndex by_name;
    uint32_t count;
    Stack with_sides; // the flags, relations and tracked components, in order
    uint32_t tracked_count;
} Schema;

typedef struct ComponentList {
    const ComponentId *ids;
    size_t count;
} ComponentList;

void schema_init(Pool *pool, Schema *schema);
void schema_hold(const Schema *schema, Hold hold);

// Adds the definitions, passing over one that is already there and is the same. A failure may leave
// some added: world_register adds all or none.
bool schema_register(Schema *schema, Arena *arena, List definitions, Error *err);

// Forgets a component that nothing has, and that is not built in.
void schema_unregister(Pool *pool, Schema *schema, ComponentId id);

// Retains a component in the place of the one with its id, whose name and storage it has.
void schema_replace(Pool *pool, Schema *schema, Block *component);

// Uses up the next id, as a component that was unregistered has.
void schema_skip_id(Pool *pool, Schema *schema);

static inline const Component *schema_get(const Schema *schema, ComponentId id) {
    return block_data(*PAGED_READ(Block *, &schema->components, id));
}

static inline bool schema_is_registered(const Schema *schema, ComponentId id) {
    return schema_get(schema, id)->name->size > 0;
}

const Component *schema_find(const Schema *schema, Text name);
bool schema_resolve(const Schema *schema, Text name, const Component **component, Error *err);

size_t schema_count_fields(const Schema *schema, ComponentList components);
void schema_pack_names(msgpack_packer *packer, const Schema *schema, ComponentList components);

// Fails with `unknown_field`.
bool component_resolve_field(const Component *component, Text name, const Field **field,
                             Error *err);

// The components among which a bare field name is looked for, before the whole world's.
typedef struct FieldScope {
    ComponentList named; // by the command; an id may repeat
    ComponentList own;   // the single entity's
} FieldScope;

// Resolves `Component.field` or a bare `field`. A bare name belongs to the first of the scope's
// lists, then the world, in which it occurs; if it occurs twice there, it is `unknown_field`.
bool schema_resolve_field(const Schema *schema, const FieldScope *scope, Text name,
                          const Field **field, Error *err);

// The same for a name in a request, which *name is set to.
bool field_decode(const Schema *schema, const FieldScope *scope, const Message *message, Text *name,
                  const Field **field, Error *err);

// Whether any component has a field of this bare name.
bool schema_has_field(const Schema *schema, Text name);

// Offers every bare field name.
void schema_suggest_fields(const Schema *schema, Suggestion *suggestion);

#endif
