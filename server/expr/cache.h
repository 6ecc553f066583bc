// Keeps compiled programs by their text. A program is used again only if every name in it still
// means the same, so one cache serves all worlds and nothing ever has to invalidate it.
#ifndef ECSD_EXPR_CACHE_H
#define ECSD_EXPR_CACHE_H

#include "server/expr/program.h"

typedef struct ProgramCache ProgramCache;

// `kernels` must outlive the cache and its programs.
ProgramCache *program_cache_new(const Kernels *kernels);
void program_cache_free(ProgramCache *cache);

// As program_compile.
bool program_cache_compile(ProgramCache *cache, const Section *sections, size_t count,
                           const Resolver *resolver, Program **program, Error *err);

#endif
