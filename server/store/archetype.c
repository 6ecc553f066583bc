#include "server/store/archetype.h"

#include "server/store/entity_index.h"

Block *archetype_new(Pool *pool, const Schema *schema, ComponentList components) {
    size_t column_count = 1 + schema_count_fields(schema, components);
    Block *block = block_new(pool,
                             sizeof(Archetype) + column_count * sizeof(Field *) +
                                 components.count * (sizeof(ComponentId) + sizeof(uint32_t)),
                             NULL);
    Archetype *archetype = block_writable(&block);
    const Field **columns = (const Field **)(archetype + 1);
    ComponentId *ids = (ComponentId *)(columns + column_count);
    *archetype = (Archetype){
        .components = {ids, components.count},
        .first_columns = ids + components.count,
        .columns = columns,
        .column_count = 1,
        .chunk_rows = CHUNK_ROWS,
        .row_bytes = ID_FIELD.bytes,
    };
    columns[ID_COLUMN] = &ID_FIELD;
    for (size_t i = 0; i < components.count; i++) {
        const Component *component = schema_get(schema, components.ids[i]);
        ids[i] = component->id;
        archetype->mask |= component_bit(component->id);
        archetype->first_columns[i] = archetype->column_count;
        archetype->row_bytes += component->bytes;
        for (uint32_t field = 0; field < component->field_count; field++) {
            columns[archetype->column_count++] = &component->fields[field];
        }
    }
    while (archetype->chunk_rows > 1 &&
           archetype->chunk_rows * archetype->row_bytes > CHUNK_BYTES) {
        archetype->chunk_rows /= 2;
    }
    return block;
}
