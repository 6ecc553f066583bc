#include "server/query/engine.h"

Engine *engine_new(size_t threads, InstructionSet instructions, uint64_t (*clock_ns)(void)) {
    Engine *engine = g_new(Engine, 1);
    kernels_init(&engine->kernels, instructions);
    engine->cache = program_cache_new(&engine->kernels);
    engine->workers = workers_new(threads);
    engine->interpreters = g_new0(Interpreter, threads);
    engine->clock_ns = clock_ns;
    return engine;
}

void engine_trim(Engine *engine) {
    for (size_t thread = 0; thread < workers_threads(engine->workers); thread++) {
        interpreter_clear(&engine->interpreters[thread]);
    }
}

void engine_free(Engine *engine) {
    engine_trim(engine);
    g_free(engine->interpreters);
    workers_free(engine->workers);
    program_cache_free(engine->cache);
    g_free(engine);
}
