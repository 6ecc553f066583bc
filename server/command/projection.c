#include "server/command/projection.h"

#include "server/base/limits.h"
#include "server/query/computed.h"
#include "server/query/terms.h"
#include "server/store/pair_column.h"

static bool all_have(const World *world, const Selection *selection, ComponentId component) {
    for (size_t i = 0; i < selection->chunk_count; i++) {
        if (!archetype_has(chunk_get(world, selection->chunks[i])->archetype, component)) {
            return false;
        }
    }
    return true;
}

static bool all_have_pair(const World *world, const Selection *selection, ComponentId relation) {
    uint8_t has[CHUNK_ROWS];
    for (size_t s = 0; s < selection->span_count; s++) {
        rows_have_part(world, (Part){relation, 0}, selection->spans[s], has);
        if (memchr(has, 0, selection->spans[s].count) != NULL) {
            return false;
        }
    }
    return true;
}

// A relation's fields have one value for an entity only if it is known which pair is meant.
static bool offers_fields(const World *world, const Match *match, const Term *term) {
    if ((term->role != TERM_WITH && term->role != TERM_OPTIONAL) || term->is_implied ||
        term->component == ANY_RELATION) {
        return false;
    }
    const Component *component = schema_get(&world->schema, term->component);
    return component->storage != STORAGE_PAIRS || component->is_exclusive ||
           match_find_target(match, component->id) != 0;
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
    const Schema *schema = &call->world->schema;
    bool adds_own = selection->is_by_id && selection->count > 0;
    ComponentList own = {0};
    if (adds_own) {
        own = chunk_get(call->world, selection->chunks[0])->archetype->components;
    }
    ComponentId *ids = ARENA_NEW(call->arena, ComponentId,
                                 match->term_count + own.count + schema->with_sides.count);
    size_t count = 0;
    for (size_t i = 0; i < match->term_count; i++) {
        if (offers_fields(call->world, match, &match->terms[i])) {
            add_once(ids, &count, count, match->terms[i].component);
        }
    }
    size_t from_match = count;
    for (size_t i = 0; i < own.count; i++) {
        if (all_have(call->world, selection, own.ids[i])) {
            add_once(ids, &count, from_match, own.ids[i]);
        }
    }
    for (uint32_t i = 0; adds_own && i < schema->with_sides.count; i++) {
        const Component *relation = schema_get(schema, stack_at(&schema->with_sides, i));
        if (relation->is_exclusive && relation->field_count > 0 &&
            all_have_pair(call->world, selection, relation->id)) {
            add_once(ids, &count, from_match, relation->id);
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

static bool looks_like_field(Text text) {
    for (size_t i = 0; i < text.size; i++) {
        if (!text_is_name_byte(text.data[i]) && text.data[i] != '.') {
            return false;
        }
    }
    return true;
}

static bool compute(const Call *call, const Subject *subject, const Selection *page,
                    const Program *program, NamedColumn *named, Error *err) {
    const Selection *all = &subject->selection;
    // Inputs go by the order of all the rows.
    const Selection *rows = call->scope->inputs.count > 0 ? all : page;
    named->is_optional = program->selected != EVERY_ROW;
    return scope_check_fields(call->scope, all, program, err) &&
           computed_column(call->scope, named->name, program, all, rows, &named->column, err);
}

// A field is only named here, to be opened later. Anything else is computed.
static bool resolve_given(const Call *call, const Subject *subject, const Selection *page,
                          NamedColumn *named, Error *err) {
    bool is_name = looks_like_field(named->name);
    if (is_name && schema_resolve_field(&call->world->schema, &subject->scope, named->name,
                                        &named->column.field, err)) {
        return true;
    }
    // A name such as `id` is no field, but for a mistyped one the error above is the one to keep.
    Error unused;
    Program *program = NULL;
    return scope_compile(call->scope, &subject->selection, &(Section){SECTION_VALUE, named->name},
                         1, &program, is_name ? &unused : err) &&
           compute(call, subject, page, program, named, err);
}

static bool name_given_fields(const Call *call, const Subject *subject, const Selection *page,
                              List fields, NamedColumn *columns, Error *err) {
    for (size_t i = 0; i < fields.count; i++) {
        NamedColumn *named = &columns[i];
        if (!message_text(&fields.items[i], &named->name)) {
            return FAIL(err, ECSD_BAD_REQUEST, "'fields' holds names and expressions, got %s in it",
                        message_summary(&fields.items[i]).text);
        }
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (text_equal(columns[earlier].name, named->name)) {
                return FAIL(err, ECSD_BAD_REQUEST, "'fields' lists '%.*s' twice",
                            TEXT_ARGS(named->name));
            }
        }
        if (!resolve_given(call, subject, page, named, err)) {
            return false;
        }
    }
    return true;
}

static bool open_column(const Call *call, const Subject *subject, NamedColumn *named, Error *err) {
    const Selection *selection = &subject->selection;
    const Field *field = named->column.field;
    named->is_optional = match_is_optional(&subject->match, field->component);
    if (field->is_pair_data) {
        RowSet *present = NULL;
        if (named->is_optional) {
            named->present = present = ARENA_NEW(call->arena, RowSet, 1);
            *present = row_set_new(call->arena, selection);
        }
        return pair_column_open(call->world, call->arena, selection, field,
                                subject_find_target(subject, field->component), &named->column,
                                present, err);
    }
    if (named->is_optional) {
        named->column = column_open_optional(call->world, call->arena, selection, field);
        return true;
    }
    return column_open(call->world, call->arena, selection, field, &named->column, err);
}

bool projection_open(Call *call, const Subject *subject, const Selection *page, List fields,
                     bool with_ids, Reader *reader, Error *err) {
    const Selection *selection = &subject->selection;
    size_t count = fields.count;
    if (count > LIMIT_COMMAND_FIELDS) {
        return FAIL(err, ECSD_LIMIT, "a command names at most %d fields", LIMIT_COMMAND_FIELDS);
    }
    NamedColumn *columns = fields.items != NULL ? ARENA_ZEROED(call->arena, NamedColumn, count)
                                                : name_default_fields(call, subject, &count);
    if (!name_given_fields(call, subject, page, fields, columns, err) ||
        !pool_admit(call->world->pool, DEMAND_SCRATCH,
                    count * selection->chunk_extent * sizeof(Block *), err)) {
        return false;
    }
    for (NamedColumn *named = columns; named < columns + count; named++) {
        if (named->column.blocks == NULL && !open_column(call, subject, named, err)) {
            return false;
        }
    }
    *reader = reader_new(call->world, call->arena, selection, columns, count, with_ids);
    reader_select(reader, *page);
    return true;
}
