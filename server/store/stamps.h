// A tracked component keeps, for each entity, when it was last added, written and removed. Stamps
// are kept for as long as the entity lives, so no `since` is too old.
#ifndef ECSD_STORE_STAMPS_H
#define ECSD_STORE_STAMPS_H

#include "server/store/side.h"

// A moment: a tick, then a phase within it, then one bit that says whether the same thing happened
// in the tick before too. 0 is never. What happens between two ticks belongs to the later one.
typedef uint64_t Stamp;

#define STAMP_TICK_SHIFT 17
#define LAST_PHASE 0xffff

static inline Stamp stamp_now(const World *world) {
    return (world->tick + 1) << STAMP_TICK_SHIFT | world->phase << 1;
}

// Later than all that happened in a tick.
static inline Stamp stamp_after_tick(uint64_t tick) {
    const uint64_t highest = UINT64_MAX >> STAMP_TICK_SHIFT;
    return (tick < highest ? tick : highest) << STAMP_TICK_SHIFT | LAST_PHASE << 1;
}

// The moments that a change filter asks about. Zeroed, it is the last completed tick.
typedef struct Period {
    bool is_open; // all that came after `start`, until now
    Stamp start;
} Period;

static inline bool period_holds(Period period, const World *world, Stamp stamp) {
    if (period.is_open) {
        return stamp > (period.start | 1);
    }
    return stamp != 0 && (stamp >> STAMP_TICK_SHIFT == world->tick ||
                          (stamp >> STAMP_TICK_SHIFT == world->tick + 1 && (stamp & 1)));
}

static inline Stamp stamp_get(const Side *side, StampKind kind, uint32_t number) {
    return *PAGED_READ(Stamp, &side->stamps[kind], number);
}

// Stamps the rows of a span, for a component that is tracked.
void stamps_record(World *world, const Component *component, StampKind kind, Span rows);

// So that a reused slot starts clean.
void stamps_forget(Pool *pool, Side *side, uint32_t number);

#endif
