// The Engine is what runs programs for every world of a daemon: the kernels, the cache of compiled
// programs, and the threads. No result depends on how it is set up.
#ifndef ECSD_QUERY_ENGINE_H
#define ECSD_QUERY_ENGINE_H

#include "server/base/workers.h"
#include "server/expr/cache.h"
#include "server/expr/interpreter.h"

typedef struct Engine {
    Kernels kernels;
    ProgramCache *cache;
    Workers *workers;
    Interpreter *interpreters;  // one for each thread
    uint64_t (*clock_ns)(void); // only for timing systems
} Engine;

Engine *engine_new(size_t threads, InstructionSet instructions, uint64_t (*clock_ns)(void));

// Frees the threads' memory for intermediate values, until a program needs it again.
void engine_trim(Engine *engine);

// No world may still hold one of its programs.
void engine_free(Engine *engine);

#endif
