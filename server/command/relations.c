// Listing pairs in either direction, with their data.
#include "server/base/limits.h"
#include "server/command/commands.h"
#include "server/command/subject.h"
#include "server/store/value.h"

typedef struct PairsArgs {
    Text world;
    SubjectArgs subject;
    Text relation;
    List fields;
} PairsArgs;

typedef struct PairList {
    const World *world;
    const Side *side;
    LinkId *links;
    size_t count;
} PairList;

// Counts the links, and stores them if there is room.
static void walk_pairs(const Selection *selection, End end, PairList *list) {
    const Links *links = &list->side->links;
    list->count = 0;
    for (const Span *span = selection->spans; span < selection->spans + selection->span_count;
         span++) {
        for (uint32_t i = 0; i < span->count && list->count <= LIMIT_LISTED_PAIRS; i++) {
            Entity entity = entity_in_row(list->world, span_row(*span, i));
            LinkId link = links_first(links, end, entity_number(&list->world->entities, entity));
            for (; link != 0; link = link_get(links, link)->next[end], list->count++) {
                if (list->links != NULL) {
                    list->links[list->count] = link;
                }
            }
        }
    }
}

static void write_ends(Outbox *outbox, const PairList *list, const char *key, End end) {
    pack_string(&outbox->packer, key);
    msgpack_pack_bin(&outbox->packer, list->count * sizeof(Entity));
    char *ids = outbox_extend(outbox, list->count * sizeof(Entity));
    for (size_t i = 0; i < list->count; i++) {
        Entity entity = link_end(list->world, link_get(&list->side->links, list->links[i]), end);
        memcpy(ids + i * sizeof entity, &entity, sizeof entity);
    }
}

static bool write_column(Call *call, const PairList *list, const Field *field, Error *err) {
    msgpack_packer *packer = &call->outbox->packer;
    if (field->holds_cells) {
        msgpack_pack_array(packer, list->count);
    } else if (list->count * field->bytes > LIMIT_FRAME_BYTES) {
        return FAIL(err, ECSD_LIMIT, "%.*s of these pairs is more than %zu bytes; ask for fewer",
                    FIELD_ARGS(field), LIMIT_FRAME_BYTES);
    } else {
        msgpack_pack_bin(packer, list->count * field->bytes);
    }
    for (size_t i = 0; i < list->count; i++) {
        const void *value = pair_value(list->side, field, list->links[i]);
        if (field->holds_cells) {
            value_pack(packer, field->dtype, &field->shape, value);
        } else {
            outbox_write(call->outbox, value, field->bytes);
        }
        if (!call_admit_reply(call, 0, err)) {
            return false;
        }
    }
    return true;
}

typedef struct NamedField {
    Text name;
    const Field *field;
} NamedField;

static bool name_fields(const Call *call, const Component *relation, List given,
                        NamedField **fields, size_t *count, Error *err) {
    *count = given.items != NULL ? given.count : relation->field_count;
    if (*count > relation->field_count) {
        return FAIL(err, ECSD_BAD_REQUEST, "'fields' lists %zu fields, and '%.*s' has %u", *count,
                    COMPONENT_ARGS(relation), relation->field_count);
    }
    *fields = ARENA_NEW(call->arena, NamedField, *count);
    for (size_t i = 0; i < *count; i++) {
        NamedField *named = &(*fields)[i];
        *named = (NamedField){cell_text(relation->fields[i].full_name), &relation->fields[i]};
        if (given.items != NULL &&
            !field_decode(&call->world->schema, &(FieldScope){.named = {&relation->id, 1}},
                          &given.items[i], &named->name, &named->field, err)) {
            return false;
        }
        if (named->field->component != relation->id) {
            return FAIL(err, ECSD_UNKNOWN_FIELD, "%.*s is not a field of '%.*s'",
                        FIELD_ARGS(named->field), COMPONENT_ARGS(relation));
        }
    }
    return true;
}

static bool write_pairs(Call *call, const PairList *list, const NamedField *fields,
                        size_t field_count, Error *err) {
    msgpack_packer *packer = call_result(call);
    msgpack_pack_map(packer, 5);
    pack_number_entry(packer, "count", list->count);
    write_ends(call->outbox, list, "sources", SOURCE);
    write_ends(call->outbox, list, "targets", TARGET);
    pack_string(packer, "fields");
    msgpack_pack_array(packer, field_count);
    for (size_t i = 0; i < field_count; i++) {
        msgpack_pack_map(packer, 3);
        pack_type_entries(packer, fields[i].name, fields[i].field->dtype, &fields[i].field->shape);
    }
    pack_string(packer, "columns");
    msgpack_pack_map(packer, field_count);
    for (size_t i = 0; i < field_count; i++) {
        pack_text(packer, fields[i].name);
        if (!write_column(call, list, fields[i].field, err)) {
            return false;
        }
    }
    return true;
}

static bool list_pairs(Call *call, const PairsArgs *args, End end, Error *err) {
    const Component *relation = NULL;
    Subject subject;
    NamedField *fields = NULL;
    size_t field_count = 0;
    if (!schema_resolve(&call->world->schema, args->relation, &relation, err) ||
        (relation->storage != STORAGE_PAIRS && !component_refuse_target(relation, err)) ||
        !name_fields(call, relation, args->fields, &fields, &field_count, err) ||
        !subject_resolve(call, &args->subject, FOR_DATA, &subject, err)) {
        return false;
    }
    PairList list = {call->world, side_get(&call->world->sides, relation->id), NULL, 0};
    walk_pairs(&subject.selection, end, &list);
    if (list.count > LIMIT_LISTED_PAIRS) {
        return FAIL(err, ECSD_LIMIT, "a reply lists at most %zu pairs", LIMIT_LISTED_PAIRS);
    }
    if (!call_admit_reply(call, list.count * (sizeof(LinkId) + 2 * sizeof(Entity)), err)) {
        return false;
    }
    list.links = ARENA_NEW(call->arena, LinkId, list.count);
    walk_pairs(&subject.selection, end, &list);
    return write_pairs(call, &list, fields, field_count, err);
}

#define PAIRS_PARAMS                                                                               \
    PARAMS(WORLD_PARAM, SUBJECT_PARAMS(PairsArgs),                                                 \
           PARAM(PairsArgs, relation, PARAM_TEXT, REQUIRED, "The relation."),                      \
           PARAM(PairsArgs, fields, PARAM_LIST, OPTIONAL,                                          \
                 "The fields of the pairs to return. Default: all."))

static bool targets(Call *call, void *args, Error *err) {
    return list_pairs(call, args, SOURCE, err);
}

const Command COMMAND_TARGETS = {
    .name = COMMAND_NAME("targets"),
    .summary = "List the pairs that entities have: whom they point at.",
    .returns = "{count, sources, targets, fields, columns}",
    .flags = COMMAND_IN_WORLD | COMMAND_BATCHABLE | COMMAND_READS_PAST,
    .params = PAIRS_PARAMS,
    .args_bytes = sizeof(PairsArgs),
    .run = targets,
};

static bool sources(Call *call, void *args, Error *err) {
    return list_pairs(call, args, TARGET, err);
}

const Command COMMAND_SOURCES = {
    .name = COMMAND_NAME("sources"),
    .summary = "List the pairs whose targets entities are: who points at them.",
    .returns = "{count, sources, targets, fields, columns}",
    .flags = COMMAND_IN_WORLD | COMMAND_BATCHABLE | COMMAND_READS_PAST,
    .params = PAIRS_PARAMS,
    .args_bytes = sizeof(PairsArgs),
    .run = sources,
};
