// The Server is the event loop. One thread runs it and owns every world.
//
// Each turn: libuv reads what has arrived; every connection that has work runs its complete frames,
// up to a budget; each log is written once; then each connection sends, in one write, the replies
// that need not wait for a sync. After a request the loop polls for a
// moment before it sleeps, which more than halves a round trip. An idle daemon uses no CPU.
#ifndef ECSD_NET_SERVER_H
#define ECSD_NET_SERVER_H

#include <uv.h>

#include "server/command/host.h"

typedef struct Connection Connection;
typedef struct Http Http;
typedef struct Tls Tls;

typedef union Stream {
    uv_handle_t handle;
    uv_stream_t stream;
    uv_tcp_t tcp;
    uv_pipe_t pipe;
} Stream;

typedef struct Server {
    uv_loop_t loop; // its `data` is the server
    Host host;
    GQueue connections;
    GQueue ready;        // the connections that have work for the next turn
    Connection *running; // whose command is running, or NULL
    GSList *listeners;   // of Stream
    Http *http;          // NULL with no HTTP listener
    const Tls *tls;      // borrowed; NULL if TCP and HTTP are in the clear
    uv_check_t turn;
    uv_idle_t polling; // while it is active, the loop does not sleep
    uint64_t poll_until_ns;
    bool may_poll;        // on one CPU, polling would only delay the client
    uv_timer_t pacing;    // until a running world's next tick
    uv_timer_t reminding; // of deltas that wait for their interval
    uv_timer_t syncing;
    uv_timer_t tidying;
    bool was_active; // since the last tidying
    uv_signal_t signals[2];
    uv_poll_t lifeline; // standard input, if the server stops with it
    bool is_stopping;
} Server;

void server_init(Server *server, const HostOptions *options);

// Makes the end of standard input stop the server, as SIGTERM does. Unlike a parent's death signal,
// that follows a whole process and not one of its threads.
bool server_stop_with_stdin(Server *server, Error *err);

// Serves until SIGTERM or SIGINT, and then until every connection is gone.
void server_run(Server *server);

// Closes whatever is still open, and frees the worlds.
void server_destroy(Server *server);

// Makes sure that the loop takes another turn before it sleeps.
void server_wake(Server *server);

// Schedules the return of unused memory, for when things are quiet again.
void server_note_activity(Server *server);

#endif
