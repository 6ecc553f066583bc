// Staging flags and pairs. An edit is carried out at once on the future of the component's side,
// which is what later commands are checked against; a refusal puts the earlier future back.
#include "server/store/staging.h"

#include <inttypes.h>

#include "server/store/fate.h"
#include "server/store/future.h"
#include "server/store/recording.h"

typedef struct Stager {
    World *world;
    const Edit *edit;
    const Component *component;
    Side *future;
} Stager;

size_t staging_attachment_bytes(const Component *component, size_t count) {
    // A link is in the future and then in the world, with its places on two lists and in an index.
    const size_t link_bytes = 2 * (sizeof(Link) + 2 * sizeof(LinkId) + 16);
    return component->storage == STORAGE_PAIRS ? count * (link_bytes + component->bytes)
                                               : count / 4;
}

// Detaches in the future. An attachment that was only ever staged is remembered, so that removing
// it a second time is as silent as for a committed one.
static void detach(World *world, Side *future, const Component *component, uint32_t source,
                   uint32_t target) {
    if (component->storage == STORAGE_PAIRS && target == ANY_NUMBER) {
        target = link_get(&future->links, links_find(&future->links, source, target))->ends[TARGET];
    }
    future_detach(world->pool, future, component, source, target);
    if (!side_has(side_get(&world->sides, component->id), component, source, target) &&
        !side_has(side_get(&world->staged.withdrawn, component->id), component, source, target)) {
        side_attach(world->pool, side_writable(world->pool, &world->staged.withdrawn, component),
                    component, source, target);
    }
}

static Verdict stage_removal(const Stager *stager, uint32_t source, uint32_t target) {
    World *world = stager->world;
    const Component *component = stager->component;
    if (!side_has(stager->future, component, source, target)) {
        bool had =
            side_has(side_get(&world->sides, component->id), component, source, target) ||
            side_has(side_get(&world->staged.withdrawn, component->id), component, source, target);
        return had ? VERDICT_REDUNDANT : VERDICT_LACKS;
    }
    do {
        detach(world, stager->future, component, source, target);
    } while (side_has(stager->future, component, source, target));
    return VERDICT_APPLY;
}

static bool stage_addition(const Stager *stager, Entity entity, Entity target, Verdict *verdict,
                           Error *err) {
    World *world = stager->world;
    const Component *component = stager->component;
    uint32_t source = entity_number(&world->entities, entity);
    uint32_t number = target_number(world, target);
    if (side_has(stager->future, component, source, number)) {
        *verdict = stager->edit->replace ? VERDICT_APPLY : VERDICT_HAS;
        return true;
    }
    if (component->is_acyclic &&
        future_would_loop(world, stager->future, component, source, number)) {
        return FAIL(err, ECSD_CYCLE, "giving entity %" PRIu64 " the %s would make a cycle", entity,
                    part_name(&world->schema, (Part){component->id, target}).text);
    }
    if (component->is_exclusive && side_has(stager->future, component, source, ANY_NUMBER)) {
        detach(world, stager->future, component, source, ANY_NUMBER);
    }
    future_attach(world->pool, stager->future, component, source, number);
    *verdict = VERDICT_APPLY;
    return true;
}

static bool check_target(const Stager *stager, Entity target, Error *err) {
    const World *world = stager->world;
    if (stager->edit->operation == OPERATION_ADD) {
        return staging_check_part(world, (Part){stager->component->id, target}, err);
    }
    return target == 0 || target == ANY_TARGET ||
           entity_index_find(&world->entities, target) != NULL ||
           entity_index_refuse(&world->entities, target, err);
}

// Sets a byte of `accepted` for each row.
static bool stage_rows(const Stager *stager, const Selection *selection, uint8_t *accepted,
                       size_t *count, Error *err) {
    World *world = stager->world;
    const Edit *edit = stager->edit;
    for (size_t s = 0, index = 0; s < selection->span_count; s++) {
        for (uint32_t i = 0; i < selection->spans[s].count; i++, index++) {
            RowRef row = span_row(selection->spans[s], i);
            Entity entity = entity_at(selection_ids_at(world, selection, index, row), 0);
            Entity target = target_at(edit->targets, index);
            if (edit->targets.each && !check_target(stager, target, err)) {
                return false;
            }
            Verdict verdict = VERDICT_DOOMED;
            if (world->staged.despawns == 0 || fate_of_row(world, row).future != NO_TABLE) {
                if (edit->operation == OPERATION_REMOVE) {
                    verdict = stage_removal(stager, entity_number(&world->entities, entity),
                                            target_number(world, target));
                } else if (!stage_addition(stager, entity, target, &verdict, err)) {
                    return false;
                }
            }
            if (verdict > VERDICT_REDUNDANT && selection->is_by_id && !edit->is_lenient) {
                return staging_refuse(world, entity, (Part){edit->component, target}, verdict, err);
            }
            accepted[index] = verdict == VERDICT_APPLY;
            *count += verdict == VERDICT_APPLY;
        }
    }
    return true;
}

// Of the two copies of each new pair, the world's is made by the tick.
static void reserve_for_tick(World *world, const Edit *edit, size_t count) {
    const Component *component = schema_get(&world->schema, edit->component);
    if (edit->operation == OPERATION_ADD && component->storage == STORAGE_PAIRS) {
        staged_reserve(world, count * (sizeof(Link) + component->bytes));
    }
}

bool stage_attachment_edit(World *world, Arena *arena, const Selection *selection, const Edit *edit,
                           size_t *count, Error *err) {
    Stager stager = {world, edit, schema_get(&world->schema, edit->component), NULL};
    size_t bytes = recording_bytes(edit, selection->count) +
                   staging_attachment_bytes(stager.component, selection->count);
    if ((!edit->targets.each && !check_target(&stager, target_at(edit->targets, 0), err)) ||
        (edit->operation == OPERATION_ADD && !pool_admit(world->pool, DEMAND_GROWTH, bytes, err))) {
        return false;
    }
    // One entity is judged before anything changes, so it needs no copy to go back to.
    bool keeps_copy = selection->count > 1;
    Staged before = {0};
    if (keeps_copy) {
        before = (Staged){.futures = world->staged.futures, .withdrawn = world->staged.withdrawn};
        staged_hold(&before, RETAIN);
    }
    stager.future = side_future_writable(world, stager.component);
    uint8_t *accepted = ARENA_NEW(arena, uint8_t, selection->count);
    *count = 0;
    bool sound = stage_rows(&stager, selection, accepted, count, err);
    if (!sound && keeps_copy) {
        Staged refused = {.futures = world->staged.futures, .withdrawn = world->staged.withdrawn};
        world->staged.futures = before.futures;
        world->staged.withdrawn = before.withdrawn;
        before = refused;
    }
    staged_hold(&before, RELEASE);
    if (sound && *count > 0) {
        record_selection(world, edit, selection, *count < selection->count ? accepted : NULL,
                         *count);
        reserve_for_tick(world, edit, *count);
    }
    return sound;
}

void stage_attachment_at_birth(World *world, const Entity *ids, size_t count, const Edit *edit) {
    const Component *component = schema_get(&world->schema, edit->component);
    Side *future = side_future_writable(world, component);
    for (size_t i = 0; i < count; i++) {
        future_attach(world->pool, future, component, entity_number(&world->entities, ids[i]),
                      target_number(world, target_at(edit->targets, i)));
    }
    record_ids(world, edit, ids, count);
    staged_join_spawn(world);
    reserve_for_tick(world, edit, count);
}

void stage_clear_attachments(World *world, const Entity *ids, size_t count) {
    for (uint32_t index = 0; index < world->schema.with_sides.count; index++) {
        const Component *component =
            schema_get(&world->schema, stack_at(&world->schema.with_sides, index));
        if (!side_has_attachments(side_future(world, component->id))) {
            continue;
        }
        Stager stager = {world, NULL, component, side_future_writable(world, component)};
        for (size_t i = 0; i < count; i++) {
            stage_removal(&stager, entity_number(&world->entities, ids[i]), ANY_NUMBER);
        }
    }
}
