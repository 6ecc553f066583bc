// Writing data, which is immediate, and reading one entity's.
#include "server/command/commands.h"
#include "server/command/projection.h"
#include "server/command/session.h"
#include "server/command/values.h"
#include "server/store/names.h"
#include "server/store/value.h"

typedef struct SetArgs {
    Text world;
    SubjectArgs subject;
    ValuesArgs values;
    TargetArgs pairs;
    Integer epoch;
} SetArgs;

// Says which pairs each value of a relation's field is for.
static bool aim_at_pairs(Call *call, const SetArgs *args, const Subject *subject, Values values,
                         Error *err) {
    Targets given;
    if (!subject_decode_targets(call, subject, &args->pairs, args->epoch, &given, err)) {
        return false;
    }
    bool has_pair_data = false;
    for (FieldValues *item = values.items; item < values.items + values.count; item++) {
        if (item->field->is_pair_data) {
            Entity *matched = ARENA_NEW(call->arena, Entity, 1);
            *matched = subject_find_target(subject, item->field->component);
            item->targets = given.ids != NULL || *matched == 0 ? given : (Targets){matched, false};
            has_pair_data = true;
        }
    }
    return has_pair_data || given.ids == NULL ||
           FAIL(err, ECSD_BAD_REQUEST,
                "a target is for the fields of a relation, and none is written");
}

static bool set_data(Call *call, void *arguments, Error *err) {
    const SetArgs *args = arguments;
    Subject subject;
    Values values;
    if (!subject_resolve(call, &args->subject, FOR_DATA, &subject, err) ||
        !subject_decode_values(call, &subject, &args->values, &subject.scope, args->epoch, &values,
                               err) ||
        !aim_at_pairs(call, args, &subject, values, err) ||
        !columns_write(call->world, call->arena, &subject.selection, values, err)) {
        return false;
    }
    call_return_count(call, subject.selection.count);
    return true;
}

const Command COMMAND_SET_DATA = {
    .name = COMMAND_NAME("set_data"),
    .summary = "Write fields now: all of the values, or none.",
    .returns = "{count}",
    .flags = COMMAND_IN_WORLD | COMMAND_WRITES | COMMAND_BATCHABLE,
    .params = PARAMS(WORLD_PARAM, SUBJECT_PARAMS(SetArgs), VALUES_PARAMS(SetArgs),
                     TARGET_PARAMS(SetArgs), EPOCH_PARAM(SetArgs)),
    .args_bytes = sizeof(SetArgs),
    .run = set_data,
};

typedef struct GetArgs {
    Text world;
    const Message *entity;
    List fields;
    const Message *target;
} GetArgs;

static void pack_terms(msgpack_packer *packer, const World *world, Entity entity, RowRef row,
                       size_t attachments) {
    ComponentList in_table = chunk_get(world, row_chunk(row))->archetype->components;
    msgpack_pack_array(packer, in_table.count + attachments);
    for (size_t i = 0; i < in_table.count; i++) {
        part_pack(packer, &world->schema, (Part){in_table.ids[i], 0});
    }
    for (Attachment attachment = {0}; attachment_next(world, entity, &attachment);) {
        part_pack(packer, &world->schema, attachment.part);
    }
}

static void pack_pair(msgpack_packer *packer, const World *world, const Component *relation,
                      const Attachment *pair) {
    msgpack_pack_map(packer, 3);
    pack_text_entry(packer, "relation", cell_text(relation->name));
    pack_number_entry(packer, "target", pair->part.target);
    pack_string(packer, "data");
    msgpack_pack_map(packer, relation->field_count);
    for (const Field *field = relation->fields; field < relation->fields + relation->field_count;
         field++) {
        pack_text(packer, field->name);
        value_pack(packer, field->dtype, &field->shape,
                   pair_value(side_get(&world->sides, relation->id), field, pair->link));
    }
}

static bool pack_pairs_with_data(Call *call, Entity entity, size_t count, Error *err) {
    msgpack_packer *packer = call_result(call);
    pack_string(packer, "pairs");
    msgpack_pack_array(packer, count);
    for (Attachment pair = {0}; attachment_next(call->world, entity, &pair);) {
        const Component *relation = schema_get(&call->world->schema, pair.part.component);
        if (relation->field_count > 0) {
            pack_pair(packer, call->world, relation, &pair);
        }
        if (!call_admit_reply(call, 0, err)) {
            return false;
        }
    }
    return true;
}

static bool return_entity(Call *call, const Reader *reader, RowRef row, bool with_pairs,
                          Error *err) {
    const World *world = call->world;
    Entity entity = entity_in_row(world, row);
    const Cell *name = name_find(world, entity);
    size_t attachments = 0;
    size_t pairs = 0;
    for (Attachment attachment = {0}; attachment_next(world, entity, &attachment); attachments++) {
        pairs +=
            with_pairs && schema_get(&world->schema, attachment.part.component)->field_count > 0;
    }
    msgpack_packer *packer = call_result(call);
    msgpack_pack_map(packer, 3U + (name != NULL) + (pairs > 0) + call->session->speaks_json);
    if (call->session->speaks_json) {
        pack_string(packer, "fields");
        reader_pack_fields(reader, packer);
    }
    pack_number_entry(packer, "entity", entity);
    if (name != NULL) {
        pack_text_entry(packer, "name", cell_text(name));
    }
    pack_string(packer, "components");
    pack_terms(packer, world, entity, row, attachments);
    pack_string(packer, "data");
    reader_pack_values(reader, row, packer);
    return pairs == 0 || pack_pairs_with_data(call, entity, pairs, err);
}

static bool get_data(Call *call, void *arguments, Error *err) {
    const GetArgs *args = arguments;
    Subject subject;
    Reader reader;
    if (!subject_resolve(call, &(SubjectArgs){.entity = args->entity}, FOR_PROGRAM, &subject,
                         err) ||
        (args->target != NULL && !target_decode(call->world, args->target, &subject.target, err)) ||
        !projection_open(call, &subject, &subject.selection, args->fields, false, &reader, err)) {
        return false;
    }
    RowRef row = span_row(subject.selection.spans[0], 0);
    size_t bytes = 0;
    for (size_t i = 0; i < reader.column_count; i++) {
        const Column *column = &reader.columns[i].column;
        bytes += value_packed_bytes(column->field, column_value(column, row));
    }
    return pool_admit(call->world->pool, DEMAND_SCRATCH, bytes, err) &&
           return_entity(call, &reader, row, args->fields.items == NULL, err);
}

const Command COMMAND_GET_DATA = {
    .name = COMMAND_NAME("get_data"),
    .summary = "Read one entity's components and values.",
    .returns = "{entity, name?, components: [term], data: {field: value}, pairs?: [{relation, "
               "target, data}]}",
    .flags = COMMAND_IN_WORLD | COMMAND_BATCHABLE | COMMAND_READS_PAST,
    .params = PARAMS(WORLD_PARAM, PARAM(GetArgs, entity, PARAM_ENTITY, REQUIRED, "The entity."),
                     PARAM(GetArgs, fields, PARAM_LIST, OPTIONAL,
                           "The fields to return. Default: all that it has."),
                     PARAM(GetArgs, target, PARAM_ENTITY, OPTIONAL,
                           "For the fields of a relation: the target of the pair.")),
    .args_bytes = sizeof(GetArgs),
    .run = get_data,
};
