#include "server/command/subject.h"

#include "server/query/run.h"
#include "server/store/names.h"

// Those in its table, and the relations that it has data of.
static ComponentList list_own_components(const Call *call, const Selection *one) {
    const World *world = call->world;
    ComponentList own = chunk_get(world, one->chunks[0])->archetype->components;
    ComponentId *ids = NULL;
    for (uint32_t i = BUILT_IN_RELATIONS; i < world->schema.with_sides.count; i++) {
        const Component *relation =
            schema_get(&world->schema, stack_at(&world->schema.with_sides, i));
        if (relation->storage != STORAGE_PAIRS || relation->field_count == 0 ||
            !side_has(side_get(&world->sides, relation->id), relation,
                      entity_number(&world->entities, entity_at(one->ids, 0)), ANY_NUMBER)) {
            continue;
        }
        if (ids == NULL) {
            ids = ARENA_NEW(call->arena, ComponentId, own.count + world->schema.with_sides.count);
            own.ids = memcpy(ids, own.ids, own.count * sizeof *ids);
        }
        ids[own.count++] = relation->id;
    }
    return own;
}

static bool select_ids(Call *call, const SubjectArgs *args, Subject *subject, Error *err) {
    const World *world = call->world;
    const void *ids = NULL;
    if (args->entity != NULL) {
        Entity *entity = ARENA_NEW(call->arena, Entity, 1);
        ids = entity;
        subject->id_count = 1;
        if (!entity_decode(world, args->entity, entity, err)) {
            return false;
        }
    } else if (!entities_decode(world, call->arena, args->entities, &ids, &subject->id_count,
                                err)) {
        return false;
    }
    if (!selection_of_ids(world, call->arena, ids, subject->id_count, &subject->selection, err)) {
        return false;
    }
    if (args->entity != NULL) {
        subject->scope.own = list_own_components(call, &subject->selection);
    }
    return true;
}

// A filter keeps the order, and keeps a repeated row every time or never.
static const uint32_t *find_places(Arena *arena, const Selection *all, const Selection *kept) {
    uint32_t *places = ARENA_NEW(arena, uint32_t, kept->count);
    uint32_t place = 0;
    for (size_t s = 0, next = 0; s < kept->span_count; s++) {
        for (uint32_t i = 0; i < kept->spans[s].count; i++) {
            while (span_row(all->spans[place / CHUNK_ROWS], place % CHUNK_ROWS) !=
                   span_row(kept->spans[s], i)) {
                place++;
            }
            places[next++] = place++;
        }
    }
    return places;
}

bool subject_open_scope(Call *call, const SubjectArgs *args, const Subject *subject, Error *err) {
    if (call->scope != NULL) {
        return true;
    }
    Scope *scope = call->scope = ARENA_NEW(call->arena, Scope, 1);
    *scope = (Scope){call->host->engine, call->world, call->arena, subject->scope,
                     .match = &subject->match};
    return arguments_change(call->arena, &scope->params, args->params, err) &&
           arguments_change(call->arena, &scope->filter_params, subject->match.params, err);
}

bool subject_resolve(Call *call, const SubjectArgs *args, SubjectUse use, Subject *subject,
                     Error *err) {
    *subject = (Subject){0};
    bool has_ids = args->entity != NULL || args->entities != NULL;
    if (args->entity != NULL && args->entities != NULL) {
        return FAIL(err, ECSD_BAD_REQUEST, "give 'entity' or 'entities', not both");
    }
    if (!has_ids && args->match == NULL) {
        return FAIL(err, ECSD_BAD_REQUEST,
                    "say which entities, with 'entity', 'entities' or 'match' ({} matches all)");
    }
    if (has_ids && !select_ids(call, args, subject, err)) {
        return false;
    }
    if (args->match == NULL) {
        return (use == FOR_STRUCTURE ||
                selection_check_born(call->world, &subject->selection, err)) &&
               (use != FOR_PROGRAM || subject_open_scope(call, args, subject, err));
    }
    if (!match_decode(call->world, call->arena, args->match, &subject->match, err)) {
        return false;
    }
    subject->scope.named = match_components(call->arena, &subject->match);
    Selection listed = subject->selection;
    subject->selection = has_ids ? select_among(call->world, call->arena, &subject->match, &listed)
                                 : select_matching(call->world, call->arena, &subject->match);
    Text where = subject->match.where;
    if ((use == FOR_PROGRAM || where.data != NULL) &&
        !subject_open_scope(call, args, subject, err)) {
        return false;
    }
    subject->is_unfiltered = where.data != NULL && use == FOR_PROGRAM && !has_ids;
    if (where.data != NULL && !subject->is_unfiltered &&
        !run_filter(call->scope, where, &subject->selection, err)) {
        return false;
    }
    if (has_ids && subject->selection.count < listed.count) {
        subject->id_places = find_places(call->arena, &listed, &subject->selection);
    }
    return true;
}
