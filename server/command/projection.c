#include "server/command/projection.h"

#include "server/base/limits.h"

static bool all_have(const World *world, const Selection *selection, ComponentId component) {
    for (size_t i = 0; i < selection->chunk_count; i++) {
        if (!archetype_has(chunk_get(world, selection->chunks[i])->archetype, component)) {
            return false;
        }
    }
    return true;
}

static void add_once(ComponentId *ids, size_t *count, size_t may_repeat, ComponentId id) {
    for (size_t i = 0; i < may_repeat; i++) {
        if (ids[i] == id) {
            return;
        }
    }
    ids[(*count)++] = id;
}

static ComponentList default_components(const Call *call, const Subject *subject) {
    const Selection *selection = &subject->selection;
    const Match *match = &subject->match;
    ComponentList own = {0};
    if (selection->is_by_id && selection->count > 0) {
        own = chunk_get(call->world, selection->chunks[0])->archetype->components;
    }
    ComponentId *ids = ARENA_NEW(call->arena, ComponentId, match->term_count + own.count);
    size_t count = 0;
    for (size_t i = 0; i < match->term_count; i++) {
        if (match->terms[i].role == TERM_WITH || match->terms[i].role == TERM_OPTIONAL) {
            add_once(ids, &count, count, match->terms[i].component);
        }
    }
    size_t from_match = count;
    for (size_t i = 0; i < own.count; i++) {
        if (all_have(call->world, selection, own.ids[i])) {
            add_once(ids, &count, from_match, own.ids[i]);
        }
    }
    return (ComponentList){ids, count};
}

static NamedColumn *name_default_fields(const Call *call, const Subject *subject, size_t *count) {
    const Schema *schema = &call->world->schema;
    ComponentList components = default_components(call, subject);
    NamedColumn *columns =
        ARENA_NEW(call->arena, NamedColumn, schema_count_fields(schema, components));
    *count = 0;
    for (size_t i = 0; i < components.count; i++) {
        const Component *component = schema_get(schema, components.ids[i]);
        for (uint32_t index = 0; index < component->field_count; index++) {
            const Field *field = &component->fields[index];
            columns[(*count)++] =
                (NamedColumn){.name = cell_text(field->full_name), .column.field = field};
        }
    }
    return columns;
}

static bool name_given_fields(const Call *call, const Subject *subject, List fields,
                              NamedColumn *columns, Error *err) {
    for (size_t i = 0; i < fields.count; i++) {
        NamedColumn *named = &columns[i];
        if (!message_text(&fields.items[i], &named->name)) {
            return FAIL(err, ECSD_BAD_REQUEST, "'fields' holds names, got %s in it",
                        message_summary(&fields.items[i]).text);
        }
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (text_equal(columns[earlier].name, named->name)) {
                return FAIL(err, ECSD_BAD_REQUEST, "'fields' lists '%.*s' twice",
                            TEXT_ARGS(named->name));
            }
        }
        if (!schema_resolve_field(&call->world->schema, &subject->scope, named->name,
                                  &named->column.field, err)) {
            return false;
        }
    }
    return true;
}

bool projection_open(Call *call, const Subject *subject, List fields, bool with_ids, Reader *reader,
                     Error *err) {
    const Selection *selection = &subject->selection;
    size_t count = fields.count;
    if (count > LIMIT_COMMAND_FIELDS) {
        return FAIL(err, ECSD_LIMIT, "a command names at most %d fields", LIMIT_COMMAND_FIELDS);
    }
    NamedColumn *columns = fields.items != NULL ? ARENA_NEW(call->arena, NamedColumn, count)
                                                : name_default_fields(call, subject, &count);
    if (!name_given_fields(call, subject, fields, columns, err) ||
        !pool_admit(call->world->pool, DEMAND_SCRATCH,
                    count * selection->chunk_extent * sizeof(Block *), err)) {
        return false;
    }
    for (NamedColumn *named = columns; named < columns + count; named++) {
        const Field *field = named->column.field;
        named->is_optional = match_is_optional(&subject->match, field->component);
        if (named->is_optional) {
            named->column = column_open_optional(call->world, call->arena, selection, field);
        } else if (!column_open(call->world, call->arena, selection, field, &named->column, err)) {
            return false;
        }
    }
    *reader = reader_new(call->world, call->arena, selection, columns, count, with_ids);
    return true;
}
