// A column whose values an expression computes.
#ifndef ECSD_QUERY_COMPUTED_H
#define ECSD_QUERY_COMPUTED_H

#include "server/query/run.h"

// Runs a program of one SECTION_VALUE over `rows`, which are among `all`, into new blocks that the
// arena holds. The column can be read like a field's that was opened for `all`, but only at `rows`.
// A chunk has no block if the program passes over one of its rows.
bool computed_column(Scope *scope, Text name, const Program *program, const Selection *all,
                     const Selection *rows, Column *column, Error *err);

#endif
