// Many small writes to random entities of a million, by one load generator for ecsd and for Valkey.
#ifndef ECSD_BENCH_WRITES_H
#define ECSD_BENCH_WRITES_H

#include "tests/bench/support/group.h"

// One thread goes round the connections: it waits for one's replies, then sends it `depth` more.
typedef struct WriteLoad {
    const char *title;
    size_t connections, depth;
    size_t turns; // in all
    bool sleeps;  // clients sleep for a reply, and never poll
    double target;
    bool syncs; // Valkey does, once it is filled; the first load says it for all
} WriteLoad;

// Fills both servers with the scene, and reports the median time for one write under each load.
void compare_writes(EcsdClient *client, const WriteLoad *loads, size_t load_count);

#endif
