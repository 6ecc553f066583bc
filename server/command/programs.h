// What the commands that run programs over a subject have in common.
#ifndef ECSD_COMMAND_PROGRAMS_H
#define ECSD_COMMAND_PROGRAMS_H

#include "server/command/values.h"
#include "server/query/scope.h"

typedef struct InputsArgs {
    Map inputs;
    Integer epoch;
} InputsArgs;

// For arguments that have a member `InputsArgs inputs`.
#define INPUTS_PARAMS(Args)                                                                        \
    PARAM_AT(                                                                                      \
        "inputs", offsetof(Args, inputs.inputs), PARAM_MAP, OPTIONAL,                              \
        "{name: column}: a value for each entity, as a list or {dtype, shape?, value: bin}."),     \
        PARAM_AT(                                                                                  \
            "epoch", offsetof(Args, inputs.epoch), PARAM_INTEGER, OPTIONAL,                        \
            "Refuse unless the world is still at this epoch. Inputs with a match require it.")

// Checks the epoch, and gives the inputs to the call's scope.
bool subject_decode_inputs(Call *call, const Subject *subject, const InputsArgs *args, Error *err);

// Compiles sections for a subject that was resolved FOR_PROGRAM. Its filter becomes part of the
// program where it can, so that no list of the rows that pass is ever made.
bool subject_compile(Call *call, Subject *subject, const Section *sections, size_t count,
                     Program **program, Error *err);

#endif
