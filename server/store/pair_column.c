#include "server/store/pair_column.h"

#include <inttypes.h>

#include "server/store/sink.h"

static bool refuse_missing(const World *world, Entity entity, Part part, const Field *field,
                           Error *err) {
    const Component *relation = schema_get(&world->schema, part.component);
    if (side_has(side_future(world, part.component), relation,
                 entity_number(&world->entities, entity), target_number(world, part.target))) {
        return FAIL(err, ECSD_PENDING, "entity %" PRIu64 " has %.*s only after the next update",
                    entity, FIELD_ARGS(field));
    }
    return FAIL(err, ECSD_MISSING_COMPONENT, "entity %" PRIu64 " has no %s for %.*s", entity,
                part_name(&world->schema, part).text, FIELD_ARGS(field));
}

static bool find_links(const World *world, Arena *arena, const Selection *selection,
                       const Field *field, Targets targets, bool may_lack, const LinkId **found,
                       Error *err) {
    const Component *relation = schema_get(&world->schema, field->component);
    if (!targets.each && target_at(targets, 0) == ANY_TARGET) {
        targets.ids = NULL;
    }
    if (targets.ids == NULL && !relation->is_exclusive) {
        return FAIL(err, ECSD_BAD_REQUEST,
                    "an entity can have %.*s once for each target: name the target, or read them "
                    "all with 'targets'",
                    FIELD_ARGS(field));
    }
    const Links *links = &side_get(&world->sides, relation->id)->links;
    LinkId *ids = ARENA_NEW(arena, LinkId, selection->count);
    *found = ids;
    for (size_t s = 0, index = 0; s < selection->span_count; s++) {
        for (uint32_t i = 0; i < selection->spans[s].count; i++, index++) {
            RowRef row = span_row(selection->spans[s], i);
            Entity entity = entity_at(selection_ids_at(world, selection, index, row), 0);
            Entity target = target_at(targets, index);
            bool is_dead =
                targets.ids != NULL && entity_index_find(&world->entities, target) == NULL;
            ids[index] = is_dead ? 0
                                 : links_find(links, entity_number(&world->entities, entity),
                                              target_number(world, target));
            if (ids[index] == 0 && !may_lack) {
                return is_dead ? entity_index_refuse(&world->entities, target, err)
                               : refuse_missing(world, entity, (Part){relation->id, target}, field,
                                                err);
            }
        }
    }
    return true;
}

static bool make_blocks(const World *world, Arena *arena, const Selection *selection,
                        const Field *field, Column *column, Error *err) {
    size_t bytes = 0;
    for (size_t i = 0; i < selection->chunk_count; i++) {
        bytes += (size_t)chunk_get(world, selection->chunks[i])->count * field->bytes;
    }
    if (!pool_admit(world->pool, DEMAND_SCRATCH, bytes, err)) {
        return false;
    }
    *column = (Column){field, ARENA_NEW(arena, Block *, selection->chunk_extent),
                       selection->lowest_chunk};
    for (size_t i = 0; i < selection->chunk_count; i++) {
        size_t rows = chunk_get(world, selection->chunks[i])->count;
        column->blocks[selection->chunks[i] - column->lowest_chunk] =
            arena_take(arena, block_new(world->pool, rows * field->bytes, field_contents(field)));
    }
    return true;
}

bool pair_column_open(const World *world, Arena *arena, const Selection *selection,
                      const Field *field, Entity target, Column *column, RowSet *present,
                      Error *err) {
    const LinkId *links = NULL;
    if (!find_links(world, arena, selection, field, (Targets){target != 0 ? &target : NULL, false},
                    present != NULL, &links, err) ||
        !make_blocks(world, arena, selection, field, column, err)) {
        return false;
    }
    const Side *side = side_get(&world->sides, field->component);
    for (size_t s = 0; s < selection->span_count; s++) {
        for (uint32_t i = 0; i < selection->spans[s].count; i++, links++) {
            RowRef row = span_row(selection->spans[s], i);
            if (*links != 0) {
                field_copy(field, column_value(column, row), pair_value(side, field, *links), 1);
            }
            if (*links != 0 && present != NULL) {
                row_set_add(present, row);
            }
        }
    }
    return true;
}

bool pair_column_find(const World *world, Arena *arena, const Selection *selection,
                      const FieldValues *values, const LinkId **links, Error *err) {
    return find_links(world, arena, selection, values->field, values->targets, false, links, err);
}

void pair_column_write(World *world, size_t count, const FieldValues *values, const LinkId *links,
                       bool is_reported) {
    const Field *field = values->field;
    Side *side =
        side_writable(world->pool, &world->sides, schema_get(&world->schema, field->component));
    for (size_t i = 0; i < count; i++) {
        field_values_write(values, pair_value_writable(world->pool, side, field, links[i]), i, 1);
        if (is_reported) {
            const Link *link = link_get(&side->links, links[i]);
            change_report_entity(world, CHANGE_WRITTEN,
                                 (Part){field->component, link_end(world, link, TARGET)},
                                 link_end(world, link, SOURCE));
        }
    }
}
