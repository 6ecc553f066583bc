// Reductions across entities, over all of them or by group. The program's results are reductions
// and, to group by, one key after them.
#ifndef ECSD_QUERY_REDUCE_H
#define ECSD_QUERY_REDUCE_H

#include "server/query/run.h"

// What one group, or the whole selection, came to.
typedef struct Totals {
    uint64_t count;
    Text key;      // of a group: a text's bytes, or the elements
    char values[]; // one after the other, each aligned to 8 bytes
} Totals;

// Both leave the totals in the scope's arena. Groups are sorted by key, and none is empty.
bool reduce_all(Run *run, Totals **totals, Error *err);
bool reduce_groups(Run *run, Totals ***groups, size_t *count, Error *err);

// Packs a map from `names` to the program's reductions. It finishes means in place, so only once.
void totals_pack(msgpack_packer *packer, const Program *program, const Text *names, size_t count,
                 Totals *totals);
void totals_pack_key(msgpack_packer *packer, const Program *program, const Totals *totals);

#endif
