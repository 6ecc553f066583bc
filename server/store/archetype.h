// An Archetype is the layout of a table: one set of components, and a column for each of their
// fields after the column of ids. It lives in a block that is never written.
#ifndef ECSD_STORE_ARCHETYPE_H
#define ECSD_STORE_ARCHETYPE_H

#include "server/store/schema.h"

// A chunk of wide rows has fewer than CHUNK_ROWS, so that it stays within this.
#define CHUNK_BYTES ((size_t)1 << 20)

#define ID_COLUMN 0
#define NO_COLUMN UINT32_MAX

typedef struct Archetype {
    ComponentList components; // in ascending order
    uint64_t mask;            // the component_bit of each
    uint32_t *first_columns;  // for each component
    const Field **columns;
    uint32_t column_count;
    uint32_t chunk_rows; // a power of two
    size_t row_bytes;
} Archetype;

// Lets a match reject most tables from one word.
static inline uint64_t component_bit(ComponentId component) {
    return 1ULL << component % 64;
}

// `components` is in ascending order.
Block *archetype_new(Pool *pool, const Schema *schema, ComponentList components);

// The column of a component's first field (for a tag, where it would be), or NO_COLUMN.
static inline uint32_t archetype_find(const Archetype *archetype, ComponentId component) {
    const ComponentId *ids = archetype->components.ids;
    size_t low = 0;
    size_t high = archetype->mask & component_bit(component) ? archetype->components.count : 0;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (ids[middle] == component) {
            return archetype->first_columns[middle];
        }
        if (ids[middle] < component) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return NO_COLUMN;
}

static inline bool archetype_has(const Archetype *archetype, ComponentId component) {
    return archetype_find(archetype, component) != NO_COLUMN;
}

static inline uint32_t archetype_find_column(const Archetype *archetype, const Field *field) {
    if (field == &ID_FIELD) {
        return ID_COLUMN;
    }
    uint32_t first = archetype_find(archetype, field->component);
    return first == NO_COLUMN ? NO_COLUMN : first + field->index;
}

#endif
