// The checks that all structural commands share.
#include "server/store/staging.h"

#include <inttypes.h>

#include "server/base/limits.h"
#include "server/store/fate.h"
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
    return field_refuse_stranger(given->field, err);
}

bool stage_complete_values(const Schema *schema, Arena *arena, ComponentList components,
                           Values given, Values *complete, Error *err) {
    *complete = (Values){ARENA_NEW(arena, FieldValues, schema_count_fields(schema, components)), 0};
    for (size_t i = 0; i < components.count; i++) {
        const Component *component = schema_get(schema, components.ids[i]);
        for (const Field *field = component->fields;
             field < component->fields + component->field_count; field++) {
            const void *data = field->default_value ? block_data(field->default_value) : NULL;
            complete->items[complete->count++] = (FieldValues){field, data, .each = false};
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

bool staging_check_room(const World *world, size_t chunks, Error *err) {
    uint32_t tables = numbers_in_use(&world->tables.table_ids);
    if (tables > LIMIT_TABLES) {
        return FAIL(err, ECSD_LIMIT,
                    "a world has at most %d tables (different sets of components); an update "
                    "reclaims the empty ones",
                    LIMIT_TABLES);
    }
    // Besides full chunks, each table can have one that is part full.
    return rows_check_chunks(world, chunks + tables + world->staged.chunk_share / CHUNK_ROWS, err);
}

bool staging_refuse(const World *world, Entity entity, Part part, Verdict verdict, Error *err) {
    if (verdict == VERDICT_DOOMED) {
        return FAIL(err, ECSD_UNKNOWN_ENTITY, "entity %" PRIu64 " is staged to despawn", entity);
    }
    if (verdict == VERDICT_HAS) {
        return FAIL(err, ECSD_ALREADY_EXISTS,
                    "entity %" PRIu64
                    " has, or is staged to get, %s; pass 'replace' to overwrite it",
                    entity, part_name(&world->schema, part).text);
    }
    return FAIL(err, ECSD_MISSING_COMPONENT, "entity %" PRIu64 " has no %s", entity,
                part_name(&world->schema, part).text);
}

bool staging_is_doomed(const World *world, Entity entity) {
    return world->staged.despawns > 0 &&
           fate_of_row(world, entity_index_find(&world->entities, entity)->row).future == NO_TABLE;
}

bool staging_check_part(const World *world, Part part, Error *err) {
    if (part.component == ANY_RELATION || part.target == ANY_TARGET) {
        return FAIL(err, ECSD_BAD_REQUEST,
                    "a wildcard cannot be added: name the relation and the target");
    }
    const Component *component = schema_get(&world->schema, part.component);
    if (component->storage != STORAGE_PAIRS) {
        return part.target == 0 || component_refuse_target(component, err);
    }
    if (part.target == 0) {
        return FAIL(err, ECSD_BAD_REQUEST, "'%.*s' is a relation, so it needs a target",
                    COMPONENT_ARGS(component));
    }
    if (entity_index_find(&world->entities, part.target) == NULL) {
        entity_index_refuse(&world->entities, part.target, err);
    } else if (staging_is_doomed(world, part.target)) {
        staging_refuse(world, part.target, part, VERDICT_DOOMED, err);
    } else {
        return true;
    }
    error_prepend(err, "the target of '%.*s': ", COMPONENT_ARGS(component));
    return false;
}

bool stage_edit(World *world, Arena *arena, const Selection *selection, const Edit *edit,
                size_t *count, Error *err) {
    if (edit->operation != OPERATION_ADD && edit->operation != OPERATION_REMOVE) {
        return stage_table_edit(world, arena, selection, edit, count, err);
    }
    const Component *component = schema_get(&world->schema, edit->component);
    if (component->storage != STORAGE_PAIRS && edit->targets.ids != NULL) {
        return component_refuse_target(component, err);
    }
    Edit complete = *edit;
    if (edit->operation == OPERATION_ADD &&
        !stage_complete_values(&world->schema, arena, (ComponentList){&edit->component, 1},
                               edit->values, &complete.values, err)) {
        return false;
    }
    return (component->storage == STORAGE_TABLE ? stage_table_edit : stage_attachment_edit)(
        world, arena, selection, &complete, count, err);
}
