// Reading one term.
#include "server/query/match.h"

#include "server/store/names.h"

static bool is_wildcard(const Message *message) {
    Text text;
    return message_text(message, &text) && text_equal(text, TEXT("*"));
}

bool target_decode(const World *world, const Message *message, Entity *target, Error *err) {
    *target = ANY_TARGET;
    return is_wildcard(message) || (entity_decode(world, message, target, err) &&
                                    (entity_index_find(&world->entities, *target) != NULL ||
                                     entity_index_refuse(&world->entities, *target, err)));
}

static bool decode_relation(const World *world, const Message *message, ComponentId *relation,
                            Error *err) {
    Text name;
    const Component *component = NULL;
    *relation = ANY_RELATION;
    if (is_wildcard(message)) {
        return true;
    }
    if (!message_text(message, &name)) {
        return FAIL(err, ECSD_BAD_REQUEST, "a pair starts with a relation's name, got %s",
                    message_summary(message).text);
    }
    if (!schema_resolve(&world->schema, name, &component, err)) {
        return false;
    }
    *relation = component->id;
    return component->storage == STORAGE_PAIRS || component_refuse_target(component, err);
}

bool part_decode(const World *world, const Message *message, Part *part, Error *err) {
    Text name;
    List pair;
    uint64_t id = 0;
    if (message_list(message, &pair) && pair.count == 2) {
        return decode_relation(world, &pair.items[0], &part->component, err) &&
               target_decode(world, &pair.items[1], &part->target, err);
    }
    if (message_text(message, &name)) {
        const Component *component = schema_find(&world->schema, name);
        if (component != NULL) {
            *part = (Part){component->id, 0};
            return true;
        }
        bool is_id = name.size > 0 && name.data[0] >= '0' && name.data[0] <= '9';
        if (!is_id && entity_find_named(world, name) == 0) {
            return schema_resolve(&world->schema, name, &component, err);
        }
    } else if (!message_unsigned(message, &id)) {
        return FAIL(err, ECSD_BAD_REQUEST,
                    "expected a component's name, [relation, target] or an entity; got %s",
                    message_summary(message).text);
    }
    part->component = COMPONENT_TAGGED_WITH;
    return target_decode(world, message, &part->target, err);
}
