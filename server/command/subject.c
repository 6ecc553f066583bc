#include "server/command/subject.h"

bool entity_decode(const World *world, const Message *message, Entity *entity, Error *err) {
    (void)world;
    return message_unsigned(message, entity) ||
           FAIL(err, ECSD_BAD_REQUEST, "expected an entity's id, got %s",
                message_summary(message).text);
}

bool entities_decode(const World *world, Arena *arena, const Message *message, const void **ids,
                     size_t *count, Error *err) {
    Text bin;
    List list;
    if (message_text(message, &bin) && bin.size % sizeof(Entity) == 0) {
        *ids = bin.data;
        *count = bin.size / sizeof(Entity);
        return true;
    }
    if (!message_list(message, &list)) {
        return FAIL(err, message->type == MSGPACK_OBJECT_BIN ? ECSD_BAD_VALUE : ECSD_BAD_REQUEST,
                    "expected a list of entities, or a bin with 8 bytes for each; got %s",
                    message_summary(message).text);
    }
    Entity *decoded = ARENA_NEW(arena, Entity, list.count);
    *ids = decoded;
    *count = list.count;
    for (size_t i = 0; i < list.count; i++) {
        if (!entity_decode(world, &list.items[i], &decoded[i], err)) {
            return false;
        }
    }
    return true;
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
        subject->scope.own = chunk_get(world, subject->selection.chunks[0])->archetype->components;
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
        return use == FOR_STRUCTURE || selection_check_born(call->world, &subject->selection, err);
    }
    if (!match_decode(call->world, call->arena, args->match, &subject->match, err)) {
        return false;
    }
    subject->scope.named = match_components(call->arena, &subject->match);
    Selection listed = subject->selection;
    subject->selection = has_ids ? select_among(call->world, call->arena, &subject->match, &listed)
                                 : select_matching(call->world, call->arena, &subject->match);
    if (has_ids && subject->selection.count < listed.count) {
        subject->id_places = find_places(call->arena, &listed, &subject->selection);
    }
    return true;
}
