// A projection is the fields that a read returns, and the names that it returns them under.
#ifndef ECSD_COMMAND_PROJECTION_H
#define ECSD_COMMAND_PROJECTION_H

#include "server/command/subject.h"
#include "server/query/slices.h"

// Opens a reader on the subject's selection. `fields` that were given keep the names that they were
// given by. Otherwise it has, as `Component.field`, every field of the match's `with` and
// `optional` components and, by ids, of the components that all the entities have.
bool projection_open(Call *call, const Subject *subject, List fields, bool with_ids, Reader *reader,
                     Error *err);

#endif
