// A Field is one named, typed value of a component. In memory a value is `bytes` long: its elements
// in C order, or one `Cell *` for `str` and `object`.
#ifndef ECSD_STORE_FIELD_H
#define ECSD_STORE_FIELD_H

#include "server/base/cell.h"
#include "server/base/shape.h"

typedef uint32_t ComponentId;

typedef struct Field {
    Text name;       // the end of `full_name`
    Cell *full_name; // "Component.field"
    ComponentId component;
    uint32_t index; // among its component's fields
    EcsdDtype dtype;
    Shape shape;
    uint32_t bytes;
    bool holds_cells;
    bool is_pair_data;    // its component is a relation, so it is in no table
    Block *default_value; // NULL if the field is required
    Cell *meta;           // a MessagePack map, or NULL
} Field;

// The arguments for "%.*s".
#define FIELD_ARGS(field) TEXT_ARGS(cell_text((field)->full_name))

// Describes the column of ids that every chunk starts with.
extern const Field ID_FIELD;

// Reads from an array of ids that may be unaligned, as a bin in a request is.
static inline EcsdEntity entity_at(const void *ids, size_t index) {
    EcsdEntity entity;
    memcpy(&entity, (const char *)ids + index * sizeof entity, sizeof entity);
    return entity;
}

// The last place of an id in an array, or `count`.
static inline size_t entity_find_last(const EcsdEntity *ids, size_t count, EcsdEntity entity) {
    for (size_t i = count; i-- > 0;) {
        if (ids[i] == entity) {
            return i;
        }
    }
    return count;
}

// The targets of some entities' pairs. Borrowed.
typedef struct Targets {
    const void *ids; // NULL for none
    bool each;       // one for each entity, and not one for all
} Targets;

// 0 if there are none.
static inline EcsdEntity target_at(Targets targets, size_t index) {
    return targets.ids != NULL ? entity_at(targets.ids, targets.each ? index : 0) : 0;
}

// Values for one field of some entities, in their memory form but perhaps unaligned. Borrowed.
typedef struct FieldValues {
    const Field *field;
    const void *data;
    bool each;       // one value for each entity, and not one for all
    Targets targets; // when writing pair data: which pairs
} FieldValues;

typedef struct Values {
    FieldValues *items;
    size_t count;
} Values;

static inline BlockContents *field_contents(const Field *field) {
    return field->holds_cells ? cells_hold : NULL;
}

// Copies one value of plain bytes. Rows are mostly a few bytes wide, and for those two overlapping
// moves cost a fraction of a call to memcpy.
static inline void copy_value_bytes(char *to, const char *from, size_t bytes) {
    if (bytes >= 8 && bytes <= 16) {
        memcpy(to, from, 8);
        memcpy(to + bytes - 8, from + bytes - 8, 8);
    } else if (bytes == 4) {
        memcpy(to, from, 4);
    } else if (bytes == 1) {
        *to = *from;
    } else {
        memcpy(to, from, bytes);
    }
}

// Fails with `unknown_field`, for a value that belongs to none of the components being added.
bool field_refuse_stranger(const Field *field, Error *err);

// These overwrite `count` values, retaining new cells and releasing the ones that were there.
void field_copy(const Field *field, void *to, const void *from, size_t count);
void field_fill(const Field *field, void *to, const void *value, size_t count);

// Writes the `count` values that start at entity number `first`.
void field_values_write(const FieldValues *values, void *to, size_t first, size_t count);

#endif
