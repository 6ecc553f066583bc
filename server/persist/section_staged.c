// The command buffer. Decoding stages each command again, which checks it and rebuilds what the
// commands will make of each entity.
#include "server/persist/sections.h"

#include "server/store/stage.h"

static void encode_spawn(Encoder *encoder, const World *world, const StagedCommand *command) {
    RowRef row = entity_index_find(&world->entities, staged_ids(command)[0])->row;
    const Chunk *chunk = chunk_get(world, row_chunk(row));
    encode_rows(encoder, world, command->table,
                (size_t)chunk->position * chunk->archetype->chunk_rows + row_in_chunk(row),
                command->count);
}

static bool decode_spawn(Decoder *decoder, World *world, Error *err) {
    TableId id = 0;
    size_t count = 0;
    if (!decode_rows(decoder, world, &id, &count, err)) {
        return false;
    }
    Entity *ids = NULL;
    staged_push(world, OPERATION_SPAWN, count, &ids)->table = id;
    world->staged.unborn += count;
    const Table *table = table_get(world, id);
    uint32_t chunk_rows = table_archetype(world, id)->chunk_rows;
    for (size_t i = 0, place = table->rows + table->unborn - count; i < count; i++, place++) {
        ChunkId chunk = table_chunk(table, (uint32_t)(place / chunk_rows));
        ids[i] = entity_in_row(world, row_ref(chunk, place % chunk_rows));
    }
    return true;
}

// One value for all the entities, or one for each.
static void encode_given(Encoder *encoder, FieldValues values, const Block *block, size_t count) {
    encode_number(encoder, values.each);
    encode_values(encoder, values.field, block, values.data, values.each ? count : 1);
}

static bool decode_given(Decoder *decoder, const Field *field, size_t count, FieldValues *values,
                         Error *err) {
    uint64_t each = 0;
    bool sound = decode_number(decoder, 1, &each, err);
    *values = (FieldValues){field, .each = each};
    return sound && decode_values(decoder, field, each ? count : 1, &values->data, err);
}

// Not ID_FIELD, because a target may be a wildcard.
static const Field TARGET_FIELD = {.dtype = ECSD_UINT64, .bytes = sizeof(Entity)};

static void encode_part(Encoder *encoder, const World *world, const StagedCommand *command) {
    const Component *component = schema_get(&world->schema, command->component);
    encode_number(encoder, component->id);
    encode_number(encoder, command->is_part_of_spawn);
    if (component->storage == STORAGE_PAIRS) {
        bool each = command->targets != NULL;
        FieldValues targets = {
            &TARGET_FIELD, each ? block_data(command->targets) : &command->target, .each = each};
        encode_given(encoder, targets, command->targets, command->count);
    }
    for (uint32_t i = 0; command->operation == OPERATION_ADD && i < component->field_count; i++) {
        encode_given(encoder, staged_values(command, &component->fields[i]),
                     ((const StagedValues *)block_data(command->values))[i].data, command->count);
    }
}

static bool decode_part(Decoder *decoder, const World *world, size_t count, Edit *edit,
                        uint64_t *is_part_of_spawn, Error *err) {
    const Component *component = NULL;
    FieldValues targets = {0};
    if (!decode_component(decoder, world, &component, err) ||
        !decode_number(decoder,
                       edit->operation == OPERATION_ADD && component->storage != STORAGE_TABLE,
                       is_part_of_spawn, err) ||
        (component->storage == STORAGE_PAIRS &&
         !decode_given(decoder, &TARGET_FIELD, count, &targets, err))) {
        return false;
    }
    edit->component = component->id;
    edit->targets = (Targets){targets.data, targets.each};
    edit->values.count = edit->operation == OPERATION_ADD ? component->field_count : 0;
    edit->values.items = ARENA_NEW(&decoder->scratch, FieldValues, edit->values.count);
    for (size_t i = 0; i < edit->values.count; i++) {
        if (!decode_given(decoder, &component->fields[i], count, &edit->values.items[i], err)) {
            return false;
        }
    }
    return true;
}

static bool has_part(Operation operation) {
    return operation == OPERATION_ADD || operation == OPERATION_REMOVE;
}

static void encode_edit(Encoder *encoder, const World *world, const StagedCommand *command) {
    encode_number(encoder, command->count);
    encode_values(encoder, &ID_FIELD, command->ids, staged_ids(command), command->count);
    if (has_part(command->operation)) {
        encode_part(encoder, world, command);
    }
}

static bool decode_edit(Decoder *decoder, World *world, Operation operation, Error *err) {
    Edit edit = {.operation = operation, .replace = true};
    uint64_t count = 0, is_part_of_spawn = 0;
    const void *ids = NULL;
    Selection selection;
    size_t accepted = 0;
    if (!decode_count(decoder, &count, err) ||
        !decode_values(decoder, &ID_FIELD, count, &ids, err) ||
        (has_part(operation) &&
         !decode_part(decoder, world, count, &edit, &is_part_of_spawn, err)) ||
        !selection_of_ids(world, &decoder->scratch, ids, count, &selection, err) ||
        !stage_edit(world, &decoder->scratch, &selection, &edit, &accepted, err) ||
        !decoder_check(accepted == count && count > 0, "a staged command", err)) {
        return false;
    }
    if (is_part_of_spawn) {
        staged_join_spawn(world);
    }
    return true;
}

void encode_staged(Encoder *encoder, const World *world) {
    encode_number(encoder, world->staged.command_count);
    for (size_t i = 0; i < world->staged.command_count; i++) {
        const StagedCommand *command = staged_command(world, i);
        encode_number(encoder, command->operation);
        (command->operation == OPERATION_SPAWN ? encode_spawn : encode_edit)(encoder, world,
                                                                             command);
    }
}

bool decode_staged(Decoder *decoder, World *world, Error *err) {
    uint64_t count = 0;
    bool sound = decode_count(decoder, &count, err);
    for (uint64_t i = 0, operation = 0; sound && i < count; i++) {
        sound = decode_number(decoder, OPERATION_REMOVE, &operation, err) &&
                (operation == OPERATION_SPAWN ? decode_spawn(decoder, world, err)
                                              : decode_edit(decoder, world, operation, err));
        arena_reset(&decoder->scratch);
    }
    return sound;
}
