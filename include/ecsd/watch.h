// Following a world. Callbacks run during any call on the client, or during ecsd_poll, and what
// they are given lasts until they return. In a pipeline, an EcsdSubscription or EcsdObserver must
// last until the end; after that the client has its own copy.
#ifndef ECSD_WATCH_H
#define ECSD_WATCH_H

#include "ecsd/query.h"

#ifdef __cplusplus
extern "C" {
#endif

// How a match has changed, or a part of that. Apply `left` first.
typedef struct EcsdDelta {
    uint64_t tick;
    bool reset; // it is the first, or the fields have changed: every row enters
    bool more;  // the same delta goes on in the next call
    const EcsdEntity *left;
    size_t left_count;
    const EcsdSlice *entered, *changed; // a changed slice has only the fields that changed
    size_t entered_count, changed_count;
} EcsdDelta;

typedef void EcsdOnDelta(void *context, const EcsdDelta *delta);

// The daemon has ended it: the world was dropped, or the match no longer resolves.
typedef void EcsdOnEnd(void *context, const EcsdError *why);

// Zero is the default for each member but `on_delta`.
typedef struct EcsdSubscription {
    const char *const *fields; // NULL: those of the match's components, named Component.field
    size_t field_count;
    uint64_t every;       // the fewest ticks between two deltas
    uint64_t interval_ms; // the fewest milliseconds between them
    bool immediate;       // also send what is written between ticks
    EcsdOnDelta *on_delta;
    EcsdOnEnd *on_end;
    void *context;
    uint64_t id; // set by the call
} EcsdSubscription;

bool ecsd_subscribe(EcsdClient *client, EcsdSelection selection, EcsdSubscription *subscription);

typedef enum EcsdEventKind {
    ECSD_EVENT_SPAWN = 1 << 0,
    ECSD_EVENT_ADD = 1 << 1,
    ECSD_EVENT_CHANGE = 1 << 2,
    ECSD_EVENT_REMOVE = 1 << 3,
    ECSD_EVENT_DESPAWN = 1 << 4,
    // Every observer gets these two, which are about no entity.
    ECSD_EVENT_LOST = 1 << 5,  // `lost` events were dropped here, because it had fallen behind
    ECSD_EVENT_RESET = 1 << 6, // the world changed as a whole, as by a restore
} EcsdEventKind;

typedef struct EcsdEvent {
    EcsdEventKind kind;
    uint64_t tick;
    EcsdEntity entity;
    const char *component; // "" if it is about none
    EcsdEntity target;     // of a pair, or 0
    const EcsdValue *data; // a map from Component.field to its value, or NULL
    bool despawning;
    uint64_t lost;
} EcsdEvent;

typedef void EcsdOnEvent(void *context, const EcsdEvent *event);

// Zero is the default for each member but `on_event`.
typedef struct EcsdObserver {
    unsigned events;               // a set of EcsdEventKind
    const char *const *components; // NULL: all
    size_t component_count;
    EcsdOnEvent *on_event;
    EcsdOnEnd *on_end;
    void *context;
    uint64_t id; // set by the call
} EcsdObserver;

bool ecsd_observe(EcsdClient *client, EcsdObserver *observer);

// Ends a subscription or an observer. Its callbacks are not called again.
bool ecsd_unsubscribe(EcsdClient *client, uint64_t id);

#ifdef __cplusplus
}
#endif

#endif
