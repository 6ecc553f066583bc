#include "server/store/stage.h"

#include <stdlib.h>

#include "server/base/limits.h"
#include "server/store/rows.h"

static bool place_value(const Schema *schema, ComponentList components, const FieldValues *given,
                        FieldValues *complete, Error *err) {
    for (size_t i = 0; i < components.count; i++) {
        if (components.ids[i] == given->field->component) {
            complete[given->field->index] = *given;
            return true;
        }
        complete += schema_get(schema, components.ids[i])->field_count;
    }
    return FAIL(err, ECSD_UNKNOWN_FIELD, "%.*s is not a field of the components being added",
                FIELD_ARGS(given->field));
}

bool stage_complete_values(const Schema *schema, Arena *arena, ComponentList components,
                           Values given, Values *complete, Error *err) {
    *complete = (Values){ARENA_NEW(arena, FieldValues, schema_count_fields(schema, components)), 0};
    for (size_t i = 0; i < components.count; i++) {
        const Component *component = schema_get(schema, components.ids[i]);
        for (const Field *field = component->fields;
             field < component->fields + component->field_count; field++) {
            const void *data = field->default_value ? block_data(field->default_value) : NULL;
            complete->items[complete->count++] = (FieldValues){field, data, false};
        }
    }
    for (size_t i = 0; i < given.count; i++) {
        if (!place_value(schema, components, &given.items[i], complete->items, err)) {
            return false;
        }
    }
    for (size_t i = 0; i < complete->count; i++) {
        if (complete->items[i].data == NULL) {
            return FAIL(err, ECSD_MISSING_FIELD, "%.*s has no default, so it needs a value",
                        FIELD_ARGS(complete->items[i].field));
        }
    }
    return true;
}

bool stage_check_room(const World *world, size_t count, uint32_t chunk_rows, Error *err) {
    uint32_t tables = numbers_in_use(&world->tables.table_ids);
    if (tables > LIMIT_TABLES) {
        return FAIL(err, ECSD_LIMIT,
                    "a world has at most %d tables (different sets of components); an update "
                    "reclaims the empty ones",
                    LIMIT_TABLES);
    }
    // Besides full chunks, each table can have one that is part full.
    uint64_t chunks = (uint64_t)numbers_in_use(&world->tables.chunk_ids) + tables +
                      world->staged.chunk_share / CHUNK_ROWS + count / chunk_rows;
    return chunks < MOST_CHUNKS - CHUNK_ROWS ||
           FAIL(err, ECSD_LIMIT, "a world has at most %u chunks of rows", MOST_CHUNKS);
}

static int compare_ids(const void *a, const void *b) {
    ComponentId left = *(const ComponentId *)a;
    ComponentId right = *(const ComponentId *)b;
    return (left > right) - (left < right);
}

static bool sort_components(const Schema *schema, Arena *arena, ComponentList *components,
                            Error *err) {
    ComponentId *ids = ARENA_NEW(arena, ComponentId, components->count);
    for (size_t i = 0; i < components->count; i++) {
        ids[i] = components->ids[i];
    }
    qsort(ids, components->count, sizeof *ids, compare_ids);
    components->ids = ids;
    for (size_t i = 1; i < components->count; i++) {
        if (ids[i] == ids[i - 1]) {
            return FAIL(err, ECSD_BAD_REQUEST, "component '%.*s' is listed twice",
                        COMPONENT_ARGS(schema_get(schema, ids[i])));
        }
    }
    return true;
}

static bool admit_spawn(World *world, TableId table, size_t count, Error *err) {
    size_t room = entity_index_room(&world->entities);
    if (count > room) {
        return FAIL(err, ECSD_LIMIT, "this world has ids left for %zu more entities, not %zu", room,
                    count);
    }
    size_t bytes = rows_append_bytes(world, table, count) + count * (sizeof(Slot) + sizeof(Entity));
    return stage_check_room(world, count, table_archetype(world, table)->chunk_rows, err) &&
           pool_admit(world->pool, DEMAND_GROWTH, bytes, err);
}

static void write_rows(World *world, RowRange range, const Entity *ids, Values values,
                       size_t first) {
    Chunk *chunk = chunk_writable(world, row_chunk(range.first));
    for (uint32_t column = 0; column <= values.count; column++) {
        FieldValues source =
            column == ID_COLUMN ? (FieldValues){&ID_FIELD, ids, true} : values.items[column - 1];
        char *data = block_writable(&chunk->columns[column]);
        field_values_write(&source, data + (size_t)row_in_chunk(range.first) * source.field->bytes,
                           first, range.count);
    }
}

bool stage_spawn(World *world, Arena *arena, ComponentList components, size_t count, Values values,
                 const StagedCommand **staged, Error *err) {
    *staged = NULL;
    if (!sort_components(&world->schema, arena, &components, err) ||
        !stage_complete_values(&world->schema, arena, components, values, &values, err)) {
        return false;
    }
    if (count == 0) {
        return true;
    }
    TablesMark mark = tables_mark(world);
    TableId table = table_ensure(world, components);
    if (!admit_spawn(world, table, count, err)) {
        tables_rewind(world, mark);
        return false;
    }
    Entity *ids = NULL;
    StagedCommand *command = staged_push(world, OPERATION_SPAWN, count, &ids);
    command->table = table;
    for (size_t done = 0; done < count;) {
        RowRange range = rows_append(world, table, count - done);
        entity_index_issue(world->pool, &world->entities, range.first, range.count, ids + done);
        write_rows(world, range, ids, values, done);
        done += range.count;
    }
    world->staged.unborn += count;
    *staged = command;
    return true;
}
