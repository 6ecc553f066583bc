// What a debugger has switched on in one world. It belongs to the world's name and to this run of
// the daemon: it is not stored, forked, restored or digested. Zeroed, it is all off.
#ifndef ECSD_COMMAND_INSPECTION_H
#define ECSD_COMMAND_INSPECTION_H

#include "server/watch/journal.h"
#include "server/watch/tracer.h"

// A trace of the next real tick that applies a structural command.
typedef struct TickCapture {
    bool is_armed, was_armed_before_attempt;
    TraceLimits limits;
    Tracer *tracer; // during a tick
    Cell *trace;    // once it is taken
} TickCapture;

typedef struct Inspection {
    Journal *journal;
    TickCapture capture;
    GPtrArray *breakpoints; // see breakpoints.h
    Cell *stopped_by;  // the name of the one that paused the world, until it next ticks or runs
    unsigned attempts; // that are under way
    uint64_t last_tick_ns, total_tick_ns;
} Inspection;

// Call while the world is still there.
void inspection_clear(Inspection *inspection);

void inspection_begin_tick(Inspection *inspection, World *world, const Roster *roster);
void inspection_end_tick(Inspection *inspection, uint64_t took_ns);

// For a command that puts the world back if it fails: nothing is kept of what it undid.
// Attempts may nest, since an inner one that fails makes the outer one fail.
void inspection_begin_attempt(Inspection *inspection);
void inspection_end_attempt(Inspection *inspection, bool has_landed);

// The world was given a state that its past does not lead to.
void inspection_note_jump(Inspection *inspection);

#endif
