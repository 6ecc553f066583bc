// A Recording fills in one staged command. It is given the accepted entities in order, and copies
// their ids, targets and values, a run of them at a time.
#ifndef ECSD_STORE_RECORDING_H
#define ECSD_STORE_RECORDING_H

#include "server/store/stage.h"

typedef struct Recording {
    StagedCommand *command;
    Entity *ids;
    Values given;
    Targets targets;
    size_t count;
    size_t run_first, run_count; // selected rows whose values are still to be copied
} Recording;

// The memory that recording an edit takes. Its values are complete.
size_t recording_bytes(const Edit *edit, size_t count);

// Stages an edit for `count` entities, at least one.
Recording recording_start(World *world, const Edit *edit, size_t count);

// Copies the values of the last run. It must be called at the end.
void recording_flush(Recording *recording);

// Adds `count` entities, from the selection's row number `first`. `ids` may be unaligned.
static inline void recording_add(Recording *recording, const void *ids, size_t first,
                                 size_t count) {
    if (first != recording->run_first + recording->run_count) {
        recording_flush(recording);
        recording->run_first = first;
    }
    copy_value_bytes((char *)(recording->ids + recording->count), ids, count * sizeof(Entity));
    recording->count += count;
    recording->run_count += count;
}

#endif
