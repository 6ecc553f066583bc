// Running statements: they write fields at once, and stage their effects.
#ifndef ECSD_SIM_EVAL_H
#define ECSD_SIM_EVAL_H

#include "server/query/scope.h"

// Refuses effects that could never be staged, such as one that leaves out a required field.
bool eval_check_effects(const Scope *scope, const Program *program, Error *err);

// The selection must not repeat a row. *count is the rows that the statements ran for.
//
// Only a limit can make a checked program fail. Outside a tick, nothing has then changed. In a
// tick, the fields are written and some effects are not staged.
bool eval_program(Scope *scope, const Program *program, const Selection *selection, size_t *count,
                  Error *err);

#endif
