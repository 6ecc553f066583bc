// A Pin is what a connection has asked the daemon to keep for it: which entities a selection had,
// and perhaps a value for each. With pins a client can hold a mask, or the rows that it has read,
// without moving a column.
//
// Pins are no part of any world. A request that uses them is rewritten into a plain one before it
// runs, so handlers and the log never see them.
#ifndef ECSD_COMMAND_PINS_H
#define ECSD_COMMAND_PINS_H

#include "server/command/subject.h"
#include "server/expr/type.h"

typedef struct Pin {
    Cell *name;
    uint64_t tick, epoch;
    Block *roll;
    Block *values; // side by side, in the roll's order; NULL if it has only the rows
    Type type;
} Pin;

// NULL if there is none. It lives until its name is stored again or unpinned.
const Pin *pin_find(const Session *session, Text name);

// Fails with `stale_epoch`: to a client, values that are gone are values that it must read again.
bool pin_resolve(const Session *session, Text name, const Pin **pin, Error *err);

// Keeps the blocks of `pin`, as of the call's world now, in place of any pin of that name.
bool pin_store(Call *call, Text name, Pin pin, Error *err);

// Pins the values of `expressions`, which maps names to text, for a subject whose rows are the
// roll's. The inputs must be plain.
bool pins_keep(Call *call, Map expressions, const SubjectArgs *subject, Map inputs, Block *roll,
               Error *err);

void pins_release(Session *session);

// Whether a request has the parameter `pins`.
bool pins_are_used(Map params);

// Does what that parameter asks, and replaces *params by a request in the arena that needs no pins.
bool pins_apply(Call *call, Map *params, Error *err);

#endif
