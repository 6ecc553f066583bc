// Running a program over entities, and reducing them to a few values.
#include "server/sim/eval.h"

#include <inttypes.h>

#include "server/base/limits.h"
#include "server/command/commands.h"
#include "server/command/programs.h"
#include "server/query/reduce.h"

typedef struct EvalArgs {
    Text world;
    SubjectArgs subject;
    Text code;
    InputsArgs inputs;
} EvalArgs;

static bool check_no_repeats(const Call *call, const Selection *selection, Error *err) {
    if (!selection->is_by_id || selection->count < 2) {
        return true;
    }
    RowSet seen = row_set_new(call->arena, selection);
    for (size_t s = 0; s < selection->span_count; s++) {
        for (uint32_t i = 0; i < selection->spans[s].count; i++) {
            RowRef row = span_row(selection->spans[s], i);
            if (row_set_add(&seen, row)) {
                return FAIL(err, ECSD_BAD_VALUE, "entity %" PRIu64 " is listed twice",
                            entity_in_row(call->world, row));
            }
        }
    }
    return true;
}

static bool eval(Call *call, void *arguments, Error *err) {
    const EvalArgs *args = arguments;
    Subject subject;
    Program *program = NULL;
    size_t count = 0;
    if (!subject_resolve(call, &args->subject, FOR_PROGRAM, &subject, err) ||
        !check_no_repeats(call, &subject.selection, err) ||
        !subject_decode_inputs(call, &subject, &args->inputs, err) ||
        !subject_compile(call, &subject, &(Section){SECTION_STATEMENTS, args->code}, 1, &program,
                         err) ||
        !eval_check_effects(call->scope, program, err)) {
        return false;
    }
    inspection_begin_attempt(&call->hosted->inspection);
    bool has_landed = eval_program(call->scope, program, &subject.selection, &count, err);
    inspection_end_attempt(&call->hosted->inspection, has_landed);
    if (has_landed) {
        call_return_count(call, count);
    }
    return has_landed;
}

const Command COMMAND_EVAL = {
    .name = COMMAND_NAME("eval"),
    .summary = "Run a program for each entity. It writes fields now, and stages its effects.",
    .returns = "{count}",
    .flags = COMMAND_IN_WORLD | COMMAND_WRITES | COMMAND_BATCHABLE,
    .params = PARAMS(WORLD_PARAM, SUBJECT_PARAMS(EvalArgs),
                     PARAM(EvalArgs, code, PARAM_TEXT, REQUIRED,
                           "Statements, such as \"position += velocity * dt\"."),
                     INPUTS_PARAMS(EvalArgs)),
    .args_bytes = sizeof(EvalArgs),
    .run = eval,
};

typedef struct ReduceArgs {
    Text world;
    SubjectArgs subject;
    Map values;
    Text group_by;
    InputsArgs inputs;
} ReduceArgs;

static bool decode_reductions(Map values, Text *names, Section *sections, Error *err) {
    for (size_t i = 0; i < values.count; i++) {
        const msgpack_object_kv *entry = &values.entries[i];
        sections[i].kind = SECTION_REDUCTION;
        if (!message_text(&entry->key, &names[i]) || !text_is_utf8(names[i]) ||
            !message_text(&entry->val, &sections[i].text)) {
            return FAIL(err, ECSD_BAD_REQUEST,
                        "'values' maps names to expressions, such as {\"n\": \"count()\"}; got %s "
                        "for %s",
                        message_summary(&entry->val).text, message_summary(&entry->key).text);
        }
    }
    return true;
}

static bool return_groups(Call *call, Run *run, const Text *names, size_t name_count, Error *err) {
    Totals **groups = NULL;
    size_t count = 0;
    if (!reduce_groups(run, &groups, &count, err)) {
        return false;
    }
    msgpack_packer *packer = call_result(call);
    msgpack_pack_array(packer, count);
    for (size_t i = 0; i < count; i++) {
        msgpack_pack_map(packer, 2);
        pack_string(packer, "key");
        totals_pack_key(packer, run->program, groups[i]);
        pack_string(packer, "values");
        totals_pack(packer, run->program, names, name_count, groups[i]);
        if (!call_admit_reply(call, 0, err)) {
            return false;
        }
    }
    return true;
}

static bool reduce(Call *call, void *arguments, Error *err) {
    const ReduceArgs *args = arguments;
    size_t count = args->values.count;
    if (count > LIMIT_ARGUMENTS) {
        return FAIL(err, ECSD_LIMIT, "there may be %d values", LIMIT_ARGUMENTS);
    }
    bool is_grouped = args->group_by.data != NULL;
    Text *names = ARENA_NEW(call->arena, Text, count);
    Section *sections = ARENA_NEW(call->arena, Section, count + 1);
    sections[count] = (Section){SECTION_KEY, args->group_by};
    Subject subject;
    Program *program = NULL;
    Run run;
    if (!decode_reductions(args->values, names, sections, err) ||
        !subject_resolve(call, &args->subject, FOR_PROGRAM, &subject, err) ||
        !subject_decode_inputs(call, &subject, &args->inputs, err) ||
        !subject_compile(call, &subject, sections, count + is_grouped, &program, err) ||
        !run_open(&run, call->scope, program, &subject.selection, err)) {
        return false;
    }
    if (is_grouped) {
        return return_groups(call, &run, names, count, err);
    }
    Totals *totals = NULL;
    if (!reduce_all(&run, &totals, err)) {
        return false;
    }
    totals_pack(call_result(call), program, names, count, totals);
    return true;
}

const Command COMMAND_REDUCE = {
    .name = COMMAND_NAME("reduce"),
    .summary = "Compute sums, extremes, means and counts across entities.",
    .returns = "{name: value}, or with group_by a list of {key, values}",
    .flags = COMMAND_IN_WORLD | COMMAND_BATCHABLE | COMMAND_READS_PAST,
    .params =
        PARAMS(WORLD_PARAM, SUBJECT_PARAMS(ReduceArgs),
               PARAM(ReduceArgs, values, PARAM_MAP, REQUIRED,
                     "{name: expression}, each a call of sum, min, max, mean, any, all or count."),
               PARAM(ReduceArgs, group_by, PARAM_TEXT, OPTIONAL,
                     "An expression. The result is then a list of {key, values}, sorted by key."),
               INPUTS_PARAMS(ReduceArgs)),
    .args_bytes = sizeof(ReduceArgs),
    .run = reduce,
};
