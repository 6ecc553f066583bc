// A projection is the fields that a read returns, and the names that it returns them under.
#ifndef ECSD_COMMAND_PROJECTION_H
#define ECSD_COMMAND_PROJECTION_H

#include "server/command/subject.h"
#include "server/query/slices.h"

// Opens a reader on a page of the subject's rows. Every page has the same fields and the same
// errors. The call must have a scope.
//
// `fields` that were given may be expressions, and keep the text that they were given as. Otherwise
// it has, as `Component.field`, every field of the match's `with` and `optional` components and, by
// ids, of the components that all the entities have.
bool projection_open(Call *call, const Subject *subject, const Selection *page, List fields,
                     bool with_ids, Reader *reader, Error *err);

#endif
