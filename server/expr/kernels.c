#include "server/expr/kernels.h"

#include "server/base/check.h"
#include "server/expr/kernels/families.h"

const char *instruction_set_name(InstructionSet set) {
    static const char *const names[] = {"baseline", "avx2", "avx512"};
    return names[set];
}

InstructionSet instruction_set_best(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
        return INSTRUCTIONS_AVX512;
    }
    if (__builtin_cpu_supports("avx2")) {
        return INSTRUCTIONS_AVX2;
    }
#endif
    return INSTRUCTIONS_BASELINE;
}

void kernels_init(Kernels *kernels, InstructionSet set) {
    static Installer *const installers[INSTRUCTION_SET_COUNT][FAMILY_COUNT] = {
        {FAMILIES(baseline)},
#ifdef __x86_64__
        {FAMILIES(avx2)},
        {FAMILIES(avx512)},
#endif
    };
    CHECK(set <= instruction_set_best());
    *kernels = (Kernels){0};
    for (size_t family = 0; family < FAMILY_COUNT; family++) {
        installers[set][family](kernels);
    }
}

// What depends only on the bits is installed once for each size, under the unsigned dtype.
static Kernel by_dtype_or_bits(const Kernel *row, EcsdDtype dtype) {
    Kernel kernel = row[dtype] != NULL ? row[dtype] : row[dtype_bits(dtype)];
    CHECK(kernel != NULL);
    return kernel;
}

static void fetch(const Step *step, void *const *slots, size_t rows) {
    const Fetcher *fetcher = *(const Fetcher *const *)slots[step->in[1]];
    fetcher->fetch(fetcher, slots[step->in[0]], rows, slots[step->out]);
}

Kernel kernels_get(const Kernels *kernels, Opcode op, EcsdDtype operand, EcsdDtype result) {
    if (op == OP_FETCH) {
        return fetch;
    }
    if (op == OP_CAST) {
        return by_dtype_or_bits(kernels->casts[operand == ECSD_BOOL ? ECSD_UINT8 : operand],
                                result);
    }
    return by_dtype_or_bits(kernels->by_op[op], operand);
}

void kernel_apply(Kernel kernel, void *out, const void *a, const void *b, size_t elements) {
    static const Step step = {.in = {1, 2, 1}, .advance = {LANES, LANES, LANES}, .count = 1};
    void *slots[] = {out, (void *)a, (void *)b};
    kernel(&step, slots, elements);
}
