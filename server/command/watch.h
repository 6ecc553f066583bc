// A Watch is a world's subscribers and observers. A world that has none has no watch, and pays one
// test of a pointer for each command.
//
// A subscriber is owed the world as it was at the last tick. One that keeps up gets its delta at
// once. For one that does not, nothing is done until it can take a delta, or until a write is about
// to spoil that state, when a snapshot of it is kept. So a stalled subscriber costs a tick nothing.
#ifndef ECSD_COMMAND_WATCH_H
#define ECSD_COMMAND_WATCH_H

#include "server/command/host.h"

typedef struct Follower Follower;

struct Watch {
    Host *host;
    HostedWorld *hosted;
    GList link;           // among the host's
    GQueue followers;     // of Follower
    GHashTable *views;    // see view.h
    GPtrArray *observers; // of Observer; the sink is attached while there are any
    Sink *sink;
    uint64_t epoch;         // when it last looked
    size_t immediate_count; // subscribers that see writes between ticks
    bool may_owe_tick;      // some subscriber may be owed a state of which it has no snapshot
    bool is_writing;
    World *batch_tick; // the world at the batch's last tick, or NULL
};

Watch *watch_ensure(Host *host, HostedWorld *hosted);
void watch_join(Watch *watch, Follower *follower);
void watch_leave(Watch *watch, Follower *follower);
void watch_close_if_empty(Watch *watch);

// Around a command that writes outside a tick. Its followers hear nothing until it has landed, not
// even of the ticks in a batch.
void watch_begin_write(Watch *watch);
void watch_end_write(Watch *watch, bool has_landed);

// After a tick, and after any other change. Both accept NULL.
void watch_note_tick(Watch *watch);
void watch_note_change(Watch *watch);

// Ends the world's followers, each once it has been sent what it is owed. Accepts NULL.
void watch_note_drop(Watch *watch);

// Wakes the sessions whose subscribers have waited out their `interval_ms`. It is due at
// host->reminder_ns, unless that is 0.
void watches_remind(Host *host);

// Frees the old values that lagging subscribers keep, so that their next delta sends all rows anew.
void watches_give_back(Host *host);

#endif
