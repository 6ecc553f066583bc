// The schema, the id allocator and the tables. The entity index is not stored: the rows imply it.
#include "server/persist/sections.h"

#include "server/base/limits.h"
#include "server/store/rows.h"

void encode_schema(Encoder *encoder, const World *world) {
    encode_number(encoder, world->schema.count - BUILT_IN_COMPONENTS);
    for (ComponentId id = BUILT_IN_COMPONENTS; id < world->schema.count; id++) {
        if (schema_is_registered(&world->schema, id)) {
            component_pack(encoder->packer, schema_get(&world->schema, id));
        } else {
            msgpack_pack_nil(encoder->packer);
        }
    }
}

bool decode_schema(Decoder *decoder, World *world, Error *err) {
    uint64_t count = 0;
    if (!decode_number(decoder, LIMIT_COMPONENTS - BUILT_IN_COMPONENTS, &count, err)) {
        return false;
    }
    for (uint64_t i = 0; i < count; i++) {
        Message definition;
        if (!decode_message(decoder, &definition, err)) {
            return false;
        }
        if (definition.type == MSGPACK_OBJECT_NIL) {
            schema_skip_id(world->pool, &world->schema);
        } else if (!schema_register(&world->schema, &decoder->scratch, (List){&definition, 1},
                                    err)) {
            return false;
        }
        arena_reset(&decoder->scratch);
    }
    return decoder_check(world->schema.count == BUILT_IN_COMPONENTS + count, "the schema", err);
}

bool decode_component(Decoder *decoder, const World *world, const Component **component,
                      Error *err) {
    uint64_t id = 0;
    if (!decode_number(decoder, world->schema.count - 1, &id, err)) {
        return false;
    }
    *component = schema_get(&world->schema, (ComponentId)id);
    return decoder_check(schema_is_registered(&world->schema, (ComponentId)id), "a component", err);
}

void encode_allocator(Encoder *encoder, const World *world) {
    const EntityIndex *index = &world->entities;
    const Stack *released = &index->numbers.released;
    encode_number(encoder, index->first_slot);
    encode_number(encoder, index->last_slot);
    encode_number(encoder, index->numbers.bound);
    encode_number(encoder, released->count);
    for (uint32_t i = 0; i < released->count; i++) {
        Entity next = entity_of_number(index, stack_at(released, i));
        encode_bytes(encoder, NULL, &next, sizeof next);
    }
}

bool decode_allocator(Decoder *decoder, World *world, Error *err) {
    uint64_t first_slot = 0, last_slot = 0, bound = 0, free_count = 0;
    const void *next_ids = NULL;
    if (!decode_number(decoder, UINT32_MAX, &first_slot, err) ||
        !decode_number(decoder, UINT32_MAX, &last_slot, err) ||
        !decoder_check(first_slot > 0 && first_slot <= last_slot, "the id range", err) ||
        !decode_number(decoder, MIN(last_slot - first_slot + 1, LIMIT_ENTITIES), &bound, err) ||
        !decode_number(decoder, bound, &free_count, err) ||
        !decode_bytes(decoder, free_count * sizeof(Entity), &next_ids, err) ||
        !pool_admit(world->pool, DEMAND_GROWTH, bound * sizeof(Slot), err)) {
        return false;
    }
    entity_index_init(&world->entities, (uint32_t)first_slot, (uint32_t)last_slot);
    world->entities.numbers.bound = (uint32_t)bound;
    return decoder_check(
        entity_index_restore_free(world->pool, &world->entities, next_ids, free_count), "a free id",
        err);
}

// The rows go in runs, each within one chunk.
void encode_rows(Encoder *encoder, const World *world, TableId table, size_t first, size_t count) {
    const Archetype *archetype = table_archetype(world, table);
    encode_number(encoder, archetype->components.count);
    for (size_t i = 0; i < archetype->components.count; i++) {
        encode_number(encoder, archetype->components.ids[i]);
    }
    for (size_t place = first, end = first + count; place < end;) {
        uint32_t row = place % archetype->chunk_rows;
        uint32_t run = (uint32_t)MIN(end - place, archetype->chunk_rows - row);
        const Chunk *chunk = chunk_get(
            world, table_chunk(table_get(world, table), (uint32_t)(place / archetype->chunk_rows)));
        encode_number(encoder, run);
        for (uint32_t column = 0; column < archetype->column_count; column++) {
            encode_column(encoder, archetype->columns[column], chunk->columns[column], row, run);
        }
        place += run;
    }
    encode_number(encoder, 0);
}

static bool decode_table(Decoder *decoder, World *world, TableId *table, Error *err) {
    uint64_t count = 0;
    if (!decode_number(decoder, world->schema.count, &count, err)) {
        return false;
    }
    ComponentId *ids = ARENA_NEW(&decoder->scratch, ComponentId, count);
    for (size_t i = 0; i < count; i++) {
        const Component *component = NULL;
        if (!decode_component(decoder, world, &component, err) ||
            !decoder_check(component->storage == STORAGE_TABLE &&
                               (i == 0 || component->id > ids[i - 1]),
                           "a table's component", err)) {
            return false;
        }
        ids[i] = component->id;
    }
    *table = table_ensure(world, (ComponentList){ids, count});
    return true;
}

// Fills in one column of a range from value number `first`, with the block itself if there is one.
static void place_column(Decoder *decoder, Chunk *chunk, uint32_t column, Span range,
                         DecodedColumn *source, uint32_t first) {
    Block **block = &chunk->columns[column];
    bool is_whole = row_in_chunk(range.first) == 0 && range.count == source->count;
    if (is_whole && source->block != NULL && source->block->bytes == (*block)->bytes) {
        block_release(*block);
        *block = block_retain(source->block);
        return;
    }
    const Field *field = chunk->archetype->columns[column];
    field_values_write(&(FieldValues){field, source->data, .each = true},
                       (char *)block_writable(block) +
                           (size_t)row_in_chunk(range.first) * field->bytes,
                       first, range.count);
    if (is_whole) {
        source->block = arena_take(decoder->arena, block_retain(*block));
    }
}

static bool decode_run(Decoder *decoder, World *world, TableId table, uint32_t count,
                       guint *sources, Error *err) {
    const Archetype *archetype = table_archetype(world, table);
    for (uint32_t column = 0; column < archetype->column_count; column++) {
        if (!decode_column(decoder, archetype->columns[column], count, &sources[column], err)) {
            return false;
        }
    }
    if (!decoder_check(numbers_in_use(&world->tables.chunk_ids) < MOST_CHUNKS - count,
                       "the number of chunks", err) ||
        !pool_admit(world->pool, DEMAND_GROWTH, rows_append_bytes(world, table, count), err)) {
        return false;
    }
    for (uint32_t done = 0; done < count;) {
        Span range = rows_append(world, table, count - done);
        Chunk *chunk = chunk_writable(world, row_chunk(range.first));
        for (uint32_t column = 0; column < archetype->column_count; column++) {
            place_column(decoder, chunk, column, range, decoded_column(decoder, sources[column]),
                         done);
        }
        if (!entity_index_restore(world->pool, &world->entities,
                                  chunk_ids(chunk) + row_in_chunk(range.first), range.count,
                                  range.first)) {
            return decoder_check(false, "an entity's id", err);
        }
        done += range.count;
    }
    return true;
}

bool decode_rows(Decoder *decoder, World *world, TableId *table, size_t *count, Error *err) {
    if (!decode_table(decoder, world, table, err)) {
        return false;
    }
    guint *sources =
        ARENA_NEW(&decoder->scratch, guint, table_archetype(world, *table)->column_count);
    *count = 0;
    for (uint64_t run = 0; decode_number(decoder, CHUNK_ROWS, &run, err); *count += run) {
        if (run == 0) {
            return decoder_check(*count > 0, "a table with no rows", err);
        }
        if (!decode_run(decoder, world, *table, (uint32_t)run, sources, err)) {
            break;
        }
    }
    return false;
}

void encode_tables(Encoder *encoder, const World *world) {
    encode_number(encoder, world->tables.listed);
    for (uint32_t i = 0; i < world->tables.listed; i++) {
        TableId table = table_listed(world, i)->table;
        encode_rows(encoder, world, table, 0, table_get(world, table)->rows);
    }
}

bool decode_tables(Decoder *decoder, World *world, Error *err) {
    uint64_t table_count = 0;
    if (!decode_number(decoder, LIMIT_TABLES, &table_count, err)) {
        return false;
    }
    for (uint64_t i = 0; i < table_count; i++) {
        TableId table = 0;
        size_t count = 0;
        if (!decode_rows(decoder, world, &table, &count, err)) {
            return false;
        }
        rows_admit(world, table);
        world->population += count;
        arena_reset(&decoder->scratch);
    }
    tables_settle(world);
    return true;
}
