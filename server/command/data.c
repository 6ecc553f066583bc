// Writing data, which is immediate, and reading one entity's.
#include "server/command/commands.h"
#include "server/command/projection.h"
#include "server/command/values.h"
#include "server/store/value.h"

typedef struct SetArgs {
    Text world;
    SubjectArgs subject;
    ValuesArgs values;
    Integer epoch;
} SetArgs;

static bool set_data(Call *call, void *arguments, Error *err) {
    const SetArgs *args = arguments;
    Subject subject;
    Values values;
    if (!subject_resolve(call, &args->subject, FOR_DATA, &subject, err) ||
        !subject_decode_values(call, &subject, &args->values, &subject.scope, args->epoch, &values,
                               err) ||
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
    .params =
        PARAMS(WORLD_PARAM, SUBJECT_PARAMS(SetArgs), VALUES_PARAMS(SetArgs), EPOCH_PARAM(SetArgs)),
    .args_bytes = sizeof(SetArgs),
    .run = set_data,
};

typedef struct GetArgs {
    Text world;
    const Message *entity;
    List fields;
} GetArgs;

static bool get_data(Call *call, void *arguments, Error *err) {
    const GetArgs *args = arguments;
    Subject subject;
    Reader reader;
    if (!subject_resolve(call, &(SubjectArgs){.entity = args->entity}, FOR_DATA, &subject, err) ||
        !projection_open(call, &subject, args->fields, false, &reader, err)) {
        return false;
    }
    RowRef row = span_row(subject.selection.spans[0], 0);
    size_t bytes = 0;
    for (size_t i = 0; i < reader.column_count; i++) {
        const Column *column = &reader.columns[i].column;
        bytes += value_packed_bytes(column->field, column_value(column, row));
    }
    if (!pool_admit(call->world->pool, DEMAND_SCRATCH, bytes, err)) {
        return false;
    }
    msgpack_packer *packer = call_result(call);
    msgpack_pack_map(packer, 3);
    pack_number_entry(packer, "entity", entity_in_row(call->world, row));
    pack_string(packer, "components");
    schema_pack_names(packer, &call->world->schema, subject.scope.own);
    pack_string(packer, "data");
    reader_pack_values(&reader, row, packer);
    return true;
}

const Command COMMAND_GET_DATA = {
    .name = COMMAND_NAME("get_data"),
    .summary = "Read one entity's components and values.",
    .returns = "{entity, components: [term], data: {field: value}}",
    .flags = COMMAND_IN_WORLD | COMMAND_BATCHABLE,
    .params = PARAMS(WORLD_PARAM, PARAM(GetArgs, entity, PARAM_ENTITY, REQUIRED, "The entity."),
                     PARAM(GetArgs, fields, PARAM_LIST, OPTIONAL,
                           "The fields to return. Default: all that it has.")),
    .args_bytes = sizeof(GetArgs),
    .run = get_data,
};
