#include "server/command/programs.h"

#include "server/base/limits.h"
#include "server/query/run.h"

bool subject_decode_inputs(Call *call, const Subject *subject, const InputsArgs *args, Error *err) {
    size_t count = args->inputs.count;
    if (count > LIMIT_ARGUMENTS) {
        return FAIL(err, ECSD_LIMIT, "there may be %d inputs", LIMIT_ARGUMENTS);
    }
    if (!subject_check_epoch(call, subject, args->epoch, count > 0, err)) {
        return false;
    }
    Values inputs = {ARENA_ZEROED(call->arena, FieldValues, count), count};
    for (size_t i = 0; i < count; i++) {
        FieldValues *input = &inputs.items[i];
        const Message *column = NULL;
        if (!input_describe(call->arena, &args->inputs.entries[i], &input->field, &column, err) ||
            !subject_decode_column(call, subject, input->field, column, &input->data, err)) {
            return false;
        }
    }
    call->scope->inputs = inputs;
    return true;
}

bool subject_compile(Call *call, Subject *subject, const Section *sections, size_t count,
                     Program **program, Error *err) {
    Scope *scope = call->scope;
    Selection *rows = &subject->selection;
    if (subject->is_unfiltered) {
        Section *all = ARENA_NEW(call->arena, Section, 1 + count);
        all[0] = (Section){SECTION_FILTER, subject->match.where};
        for (size_t i = 0; i < count; i++) {
            all[1 + i] = sections[i];
        }
        if (!scope_compile(scope, rows, all, 1 + count, program, err)) {
            return false;
        }
        if (count == 0 || scope_check_fields(scope, rows, *program, err)) {
            return true;
        }
        // Some rows lack a field, which is an error only if one of them passes the filter.
        subject->is_unfiltered = false;
        if (!run_filter(scope, subject->match.where, rows, err)) {
            return false;
        }
    }
    return scope_compile(scope, rows, sections, count, program, err) &&
           scope_check_fields(scope, rows, *program, err);
}
