// A History is a world as it was at the end of each of its last ticks. A tick costs the blocks that
// were written or made in it. Zeroed memory is an empty history.
#ifndef ECSD_SIM_HISTORY_H
#define ECSD_SIM_HISTORY_H

#include <glib.h>

#include "server/store/world.h"

typedef struct HistoryLimits {
    uint64_t ticks; // how far back it reaches; 0 keeps none
    uint64_t bytes; // for all that was written since the oldest
} HistoryLimits;

typedef struct History {
    GQueue moments; // of consecutive ticks, oldest first
    size_t bytes;
} History;

// Keeps the world as the state of its tick, in place of that tick and any later one. Then forgets
// the oldest ticks that do not fit the limits.
void history_record(History *history, const World *world, HistoryLimits limits);

void history_fit(History *history, HistoryLimits limits);

// Forgets this tick and all later ones.
void history_forget_from(History *history, uint64_t tick);

// Returns false if it was empty.
bool history_forget_oldest(History *history);

// NULL if it is empty.
const World *history_oldest(const History *history);

// Fails with `not_found`, saying which ticks there are. *past dies with the next change.
bool history_resolve(const History *history, uint64_t tick, const World **past, Error *err);

#endif
