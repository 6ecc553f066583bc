// A Tracer watches one tick and writes down its steps. It works out where rows went by looking at
// the tables before and after each move, so it cannot disagree with the code that moves them.
//
// One rule replays every step, and undoes it if read backwards: entities[i] leaves row from_rows[i]
// of table `from`, and takes row to_rows[i] of table `to`.
#ifndef ECSD_WATCH_TRACER_H
#define ECSD_WATCH_TRACER_H

#include "server/watch/transcript.h"

typedef struct Tracer Tracer;

// Call just before the tick.
Tracer *tracer_start(World *world, const Roster *roster, TraceLimits limits);

// Whether the tick applied any structural command.
bool tracer_saw_commands(const Tracer *tracer);

// Frees the tracer, and returns the packed trace, which the caller holds.
Cell *tracer_finish(Tracer *tracer);

#endif
