// A Follower is one subscription or observer of one session. It decides when its client gets a
// notification, and queues it apart from the session's replies, so that none lands inside a
// response or is taken back with one. The session collects them between two messages.
#ifndef ECSD_COMMAND_FOLLOWER_H
#define ECSD_COMMAND_FOLLOWER_H

#include "server/command/view.h"
#include "server/command/watch.h"
#include "server/watch/observer.h"

typedef struct Subscriber {
    View *view;     // NULL once it has left its watch
    Snapshot *seen; // what the client has once it has read all that was queued
    bool is_owed;   // a delta, which may turn out to be empty
    Snapshot *kept; // the state that it is owed, if the world has moved on; or NULL
    uint64_t kept_tick;
    uint64_t every, due_tick;
    uint64_t interval_ns, due_ns;
    bool is_immediate;
} Subscriber;

struct Follower {
    uint64_t id;
    Session *session;
    Watch *watch; // NULL once its world is dropped
    GList session_link, watch_link;
    Outbox notices;
    uint64_t window, unacknowledged; // deltas, or notifications of events
    Error *ending;                   // to be told once all else is sent; or NULL
    Observer *observer;              // NULL for a subscription
    Subscriber subscriber;           // zeroed for an observer
};

// Takes over the observer or what the subscriber holds, and joins the session and the watch. It
// sends nothing until the call's response is complete.
Follower *follower_new(Session *session, Watch *watch, Follower settings);
void follower_free(Follower *follower);

// What a watch tells each of its followers. At a tick, `state` is the world or an earlier copy.
void follower_note_tick(Follower *follower, World *state);
void follower_note_write(Follower *follower);
void follower_note_upheaval(Follower *follower);
void follower_keep_state(Follower *follower);
void follower_end(Follower *follower, const Error *err);
void follower_give_back(Follower *follower);

// Wakes the session if there is something to send now, or sets the host's reminder.
void follower_announce(Follower *follower);

// Moves its notifications to the session's outbox, and may free it.
void follower_deliver(Follower *follower);

#endif
