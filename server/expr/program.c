#include "server/expr/program.h"

#include <inttypes.h>

#include "server/expr/compiler.h"

Program *program_new(const Kernels *kernels) {
    Program *program = g_new(Program, 1);
    *program = (Program){
        .holders = 1,
        .kernels = kernels,
        .owned = g_ptr_array_new_with_free_func(g_free),
        .lookups = g_array_new(false, false, sizeof(Lookup)),
        .bindings = g_array_new(false, false, sizeof(Binding)),
        .results = g_array_new(false, false, sizeof(Result)),
        .effects = g_array_new(false, false, sizeof(Effect)),
        .range_checks = g_array_new(false, false, sizeof(RangeCheck)),
        .texts = g_array_new(false, false, sizeof(Text)),
        .preparations = g_array_new(false, false, sizeof(Preparation)),
        .steps = g_array_new(false, false, sizeof(Step)),
        .output_slots = g_array_new(false, false, sizeof(uint32_t)),
        .slot_offsets = g_array_new(false, true, sizeof(size_t)),
    };
    return program;
}

void *program_allocate(Program *program, size_t bytes) {
    void *memory = g_malloc0(MAX(bytes, 1));
    g_ptr_array_add(program->owned, memory);
    return memory;
}

size_t program_bytes(const Program *program) {
    size_t entries = program->lookups->len + program->preparations->len + program->steps->len +
                     program->effects->len;
    return 1024 + entries * sizeof(Lookup);
}

Program *program_retain(Program *program) {
    program->holders++;
    return program;
}

void program_release(Program *program) {
    if (program == NULL || --program->holders > 0) {
        return;
    }
    GArray *arrays[] = {program->lookups,     program->bindings,     program->results,
                        program->effects,     program->range_checks, program->preparations,
                        program->texts,       program->steps,        program->output_slots,
                        program->slot_offsets};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) {
        g_array_unref(arrays[i]);
    }
    g_ptr_array_unref(program->owned);
    g_free(program);
}

static bool symbol_equal(const Symbol *a, const Symbol *b) {
    return a->kind == b->kind && a->owner == b->owner && a->index == b->index &&
           type_equal(&a->type, &b->type) && a->optional == b->optional;
}

bool program_is_current(const Program *program, const Resolver *resolver) {
    for (size_t i = 0; i < program->lookups->len; i++) {
        const Lookup *lookup = &g_array_index(program->lookups, Lookup, i);
        Symbol symbol = {0};

        Error err;
        if (!resolver->resolve(resolver->context, &lookup->name, &symbol, NULL, &err) ||
            !symbol_equal(&symbol, &lookup->symbol)) {
            return false;
        }
    }
    return true;
}

bool check_fits(int64_t value, EcsdDtype dtype, Position position, Error *err) {
    if (value < dtype_lowest(dtype) || value > dtype_highest(dtype)) {
        return FAIL_AT(position, err, "%" PRId64 " is out of range for %s", value,
                       ecsd_dtype_name(dtype));
    }
    return true;
}
