// A Component is a named list of fields; with none it is a tag. It lives in a block that is never
// written once it is in a schema, so pointers to it and its fields last as long as the schema does.
#ifndef ECSD_STORE_COMPONENT_H
#define ECSD_STORE_COMPONENT_H

#include "server/base/arena.h"
#include "server/base/message.h"
#include "server/store/field.h"

typedef enum Storage {
    STORAGE_TABLE,
    STORAGE_FLAG,  // a bit beside the row
    STORAGE_PAIRS, // a relation: its fields are the data of each pair
} Storage;

typedef struct Component {
    Cell *name; // empty once it is unregistered: its id is never used again
    ComponentId id;
    Storage storage;
    bool is_tracked;
    bool is_exclusive, is_acyclic, despawns_sources; // of a relation
    uint32_t field_count;
    size_t bytes; // of all its fields, for one entity
    Field fields[];
} Component;

// The arguments for "%.*s".
#define COMPONENT_ARGS(component) TEXT_ARGS(cell_text((component)->name))

// Returns a block that holds a Component with zeroed fields.
Block *component_new(Pool *pool, Text name, ComponentId id, size_t field_count);

// Checks a definition from a request and makes its block, which the arena holds.
bool component_decode(Arena *arena, const Message *definition, ComponentId id, Block **block,
                      Error *err);

// Packs the definition in the form that component_decode takes.
void component_pack(msgpack_packer *packer, const Component *component);

// Fails with `bad_request`, for a target given with a component that is no relation.
bool component_refuse_target(const Component *component, Error *err);

// Packs the entries `name`, `dtype` and `shape`.
void pack_type_entries(msgpack_packer *packer, Text name, EcsdDtype dtype, const Shape *shape);

// Fails with `already_exists`, naming a difference, unless the two define the same thing.
bool component_check_same(const Component *known, const Component *given, Error *err);

static inline const Field *component_find_field(const Component *component, Text name) {
    for (uint32_t i = 0; i < component->field_count; i++) {
        if (text_equal(component->fields[i].name, name)) {
            return &component->fields[i];
        }
    }
    return NULL;
}

#endif
