#include "server/expr/interpreter.h"

enum {
    ALIGNMENT = 64,
};

void interpreter_clear(Interpreter *interpreter) {
    g_free((void *)interpreter->slots);
    g_aligned_free(interpreter->scratch);
    *interpreter = (Interpreter){0};
}

void fill_with_copies(void *memory, size_t size, size_t total) {
    for (; size < total; size *= 2) {
        memcpy((char *)memory + size, memory, MIN(size, total - size));
    }
}

static void reserve(Interpreter *interpreter, const Program *program) {
    size_t slot_count = program->slot_offsets->len;
    if (interpreter->slot_capacity < slot_count) {
        interpreter->slots = g_renew(void *, interpreter->slots, slot_count);
        interpreter->slot_capacity = slot_count;
    }
    if (interpreter->scratch == NULL || interpreter->scratch_bytes < program->scratch_bytes) {
        g_aligned_free(interpreter->scratch);
        interpreter->scratch_bytes = MAX(program->scratch_bytes, ALIGNMENT);
        interpreter->scratch = g_aligned_alloc(1, interpreter->scratch_bytes, ALIGNMENT);
    }
    for (size_t slot = 0; slot < slot_count; slot++) {
        interpreter->slots[slot] =
            interpreter->scratch + g_array_index(program->slot_offsets, size_t, slot);
    }
}

void interpreter_start(Interpreter *interpreter, const Program *program, const void *const *shared,
                       size_t most_rows) {
    interpreter->program = program;
    reserve(interpreter, program);
    size_t rows = CLAMP(most_rows, 1, program->tile_rows);
    for (size_t i = 0; i < program->preparations->len; i++) {
        const Preparation *next = &g_array_index(program->preparations, Preparation, i);
        void *out = interpreter->slots[next->step.out];
        if (next->step.kernel != NULL) {
            next->step.kernel(&next->step, interpreter->slots, 1);
        } else {
            const void *source = next->op == OP_CONSTANT  ? &next->bits
                                 : next->op == OP_BINDING ? shared[next->bits]
                                                          : interpreter->slots[next->step.in[0]];
            memcpy(out, source, next->source_bytes);
        }
        fill_with_copies(out, next->source_bytes, next->fixed_bytes + next->row_bytes * rows);
    }
}

bool interpreter_check(const Interpreter *interpreter, Error *err) {
    const GArray *checks = interpreter->program->range_checks;
    for (size_t i = 0; i < checks->len; i++) {
        const RangeCheck *check = &g_array_index(checks, RangeCheck, i);
        const int64_t *values = interpreter_output(interpreter, check->value);
        for (size_t element = 0; element < check->elements; element++) {
            if (!check_fits(values[element], check->dtype, check->position, err)) {
                return false;
            }
        }
    }
    return true;
}

void interpreter_run(const Interpreter *interpreter, size_t rows) {
    const GArray *steps = interpreter->program->steps;
    for (size_t i = 0; i < steps->len; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        step->kernel(step, interpreter->slots, rows);
    }
}

const void *interpreter_output(const Interpreter *interpreter, Output output) {
    if (output == EVERY_ROW) {
        return NULL;
    }
    return interpreter->slots[g_array_index(interpreter->program->output_slots, uint32_t, output)];
}

size_t interpreter_count(const Interpreter *interpreter, Output mask, size_t rows) {
    if (mask == EVERY_ROW) {
        return rows;
    }
    return interpreter->program->kernels->count_true(interpreter_output(interpreter, mask), rows);
}
