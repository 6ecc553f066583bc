// A Lineup is the entities that a request with pins runs for, and puts the request's columns in
// their order. Pins and the client's own columns go by row; when rows have moved since, a lineup
// that follows them matches them up by id, and leaves out the entities that are gone.
#ifndef ECSD_COMMAND_LINEUP_H
#define ECSD_COMMAND_LINEUP_H

#include "server/command/pins.h"

typedef struct Lineup {
    Block *roll;
    // If it has followed: how many rows the client's columns have, and the place of each entity.
    size_t given_count;
    const uint32_t *given_places;
} Lineup;

// Lines up those of `count` ids, which may be unaligned, that live, pass `match` unless it is NULL,
// and are in each of the pins.
bool lineup_follow(Call *call, const void *ids, size_t count, const Message *match,
                   const Pin *const *pins, size_t pin_count, Lineup *lineup, Error *err);

// The pin's name, if a column is written as `{pin: name}`.
bool column_names_pin(const Message *column, Text *name);

// Replaces a column, in any form, by one that is plain and has the lineup's rows.
bool lineup_arrange(Call *call, const Lineup *lineup, Message *column, Error *err);

// lineup_arrange for each value of a map.
bool lineup_arrange_all(Call *call, const Lineup *lineup, Map *columns, Error *err);

#endif
