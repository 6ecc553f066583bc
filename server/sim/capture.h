// Workers may not stage commands, count cells or report writes. So they capture the rows of a mask,
// with any values that go with them, and the loop's thread acts on those when the run is over.
#ifndef ECSD_SIM_CAPTURE_H
#define ECSD_SIM_CAPTURE_H

#include <stdatomic.h>

#include "server/query/run.h"

typedef struct Capture {
    Output mask;
    const Output *outputs;
    Values values;    // a field for each output; the data is filled in by captures_finish
    Selection rows;   // likewise
    GString **pieces; // for each task, its rows and then each output's values; NULL for none
} Capture;

typedef struct Captures {
    const Run *run;
    Capture *items;
    size_t count;
    size_t room_bytes; // for values
    atomic_size_t used_bytes;
} Captures;

// Makes room for `most` captures, in the run's arena.
void captures_init(Captures *captures, const Run *run, size_t most);

// The caller fills in the capture's outputs and their fields.
Capture *captures_add(Captures *captures, Output mask, size_t value_count, Output **outputs);

// The TileVisitor, whose context is the captures.
void captures_visit(void *context, const Tile *tile);

// Joins each capture's pieces, in the selection's order, and retains their cells in the arena.
// Fails with `limit` if values had to be dropped for lack of memory.
bool captures_finish(Captures *captures, Error *err);

#endif
