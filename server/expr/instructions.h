// The instruction sets that the kernels are compiled for.
#ifndef ECSD_EXPR_INSTRUCTIONS_H
#define ECSD_EXPR_INSTRUCTIONS_H

typedef enum InstructionSet {
    INSTRUCTIONS_BASELINE,
    INSTRUCTIONS_AVX2,
    INSTRUCTIONS_AVX512,
    INSTRUCTION_SET_COUNT,
} InstructionSet;

const char *instruction_set_name(InstructionSet set);

// The widest that this CPU runs. It runs all those before it too.
InstructionSet instruction_set_best(void);

#endif
