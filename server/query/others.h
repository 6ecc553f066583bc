// Reading what is not in a program's own rows: another entity's fields, parents, and pairs' data.
#ifndef ECSD_QUERY_OTHERS_H
#define ECSD_QUERY_OTHERS_H

#include "server/query/scope.h"

// A fetcher for one of the symbols that are fetched, in the scope's arena. It reads `world`, and
// any thread may use it.
const Fetcher *others_fetcher(const Scope *scope, const World *world, const Symbol *symbol);

// Whether a program reads from other entities a field that it also writes.
bool others_are_written(const Program *program);

#endif
