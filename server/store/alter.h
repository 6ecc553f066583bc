// Changing the fields of a component that entities have.
#ifndef ECSD_STORE_ALTER_H
#define ECSD_STORE_ALTER_H

#include "server/store/world.h"

// Whether `to` holds every value of `from` exactly, and is another dtype.
bool dtype_widens(EcsdDtype from, EcsdDtype to);

// Puts a component in the place of the one with its id, and rewrites that one's rows or pairs. For
// each of its fields, `sources` has the old field, of the same shape and of the same dtype or one
// that widens; or NULL, for a field that starts at its default. Nothing may be staged. Row order
// stays. After a failure, which is `limit`, the world is fit only to be released.
bool world_alter(World *world, Arena *arena, Block *component, const Field *const *sources,
                 Error *err);

#endif
