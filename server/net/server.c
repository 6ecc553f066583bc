#include "server/net/server.h"

#include <sched.h>
#include <signal.h>
#include <unistd.h>

#include "server/base/check.h"
#include "server/command/pace.h"
#include "server/command/watch.h"
#include "server/net/connection.h"
#include "server/net/http/http.h"
#include "server/net/listener.h"
#include "server/net/storing.h"
#include "server/query/engine.h"

#define POLL_NS 100000
#define TIDY_MS 200
#define NS_PER_MS 1000000

static void poll_briefly(uv_idle_t *polling) {
    Server *server = polling->loop->data;
    if (server->ready.length > 0) {
        return;
    }
    if (!server->may_poll || uv_hrtime() > server->poll_until_ns) {
        uv_idle_stop(polling);
    } else {
        // The client may be waiting for this very CPU.
        sched_yield();
    }
}

void server_wake(Server *server) {
    uv_idle_start(&server->polling, poll_briefly);
}

// Runs while there is traffic or the budget is exceeded, and once more after that.
static void tidy(uv_timer_t *tidying) {
    Server *server = tidying->loop->data;
    for (GList *link = server->connections.head; link != NULL; link = link->next) {
        connection_tidy(link->data);
    }
    // A tick asks for no memory, so nothing else would free what stalled readers made it copy.
    Pool *pool = &server->host.pool;
    if (pool_reclaim_down_to(pool, pool->limit_bytes) && !server->was_active) {
        engine_trim(server->host.engine);
        pool_trim(pool);
        uv_timer_stop(tidying);
    }
    server->was_active = false;
}

void server_note_activity(Server *server) {
    server->was_active = true;
    if (!uv_is_active((uv_handle_t *)&server->tidying) && !server->is_stopping) {
        uv_timer_start(&server->tidying, tidy, TIDY_MS, TIDY_MS);
    }
}

// These timers are set anew in every turn, which comes before they can fire. So one that is due
// must be set to 0, or it would be put off for ever.
static void start_timer(uv_timer_t *timer, uv_timer_cb callback, uint64_t wait_ns) {
    uv_update_time(timer->loop);
    uv_timer_start(timer, callback, (wait_ns + NS_PER_MS - 1) / NS_PER_MS, 0);
}

static void remind(uv_timer_t *reminding) {
    Server *server = reminding->loop->data;
    watches_remind(&server->host);
    server_wake(server);
}

static void set_reminder(Server *server) {
    uint64_t due_ns = server->host.reminder_ns;
    if (due_ns != 0 && !server->is_stopping) {
        uint64_t now_ns = uv_hrtime();
        start_timer(&server->reminding, remind, due_ns - MIN(due_ns, now_ns));
    }
}

static void wake_for_ticks(uv_timer_t *pacing) {
    server_wake(pacing->loop->data);
}

// Runs the ticks that are due, and sees that the loop is awake for the next.
static void keep_pace(Server *server) {
    if (server->host.running.length == 0 || server->is_stopping) {
        return;
    }
    pace_run_due(&server->host);
    storing_commit(server);
    if (pool_is_overdrawn(&server->host.pool)) {
        server_note_activity(server);
    }
    start_timer(&server->pacing, wake_for_ticks, pace_wait_ns(&server->host));
}

static void serve_connections(Server *server) {
    if (server->ready.length == 0) {
        return;
    }
    // Running one connection can close another, which then leaves the queue.
    for (GList *link = server->ready.head; link != NULL; link = link->next) {
        server->running = link->data;
        connection_run(link->data);
    }
    server->running = NULL;
    storing_commit(server);
    for (guint left = server->ready.length; left > 0 && server->ready.head != NULL; left--) {
        connection_end_turn(server->ready.head->data);
    }
    server->poll_until_ns = uv_hrtime() + POLL_NS;
    server_wake(server);
    server_note_activity(server);
}

static void take_turn(uv_check_t *turn) {
    serve_connections(turn->loop->data);
    keep_pace(turn->loop->data);
    set_reminder(turn->loop->data);
}

// Gives up the memory of idle connections and lagging subscribers first, then the oldest history,
// then the stalled connection that holds the most.
static bool reclaim(void *context) {
    Server *server = context;
    size_t used_bytes = server->host.pool.used_bytes;
    Connection *worst = NULL;
    size_t worst_bytes = 0;
    uv_update_time(&server->loop);
    for (GList *link = server->connections.head; link != NULL; link = link->next) {
        if (link->data != server->running) {
            size_t bytes = connection_give_back(link->data);
            worst = bytes > worst_bytes ? link->data : worst;
            worst_bytes = MAX(bytes, worst_bytes);
        }
    }
    watches_give_back(&server->host);
    if (server->host.pool.used_bytes < used_bytes || host_forget_history(&server->host)) {
        return true;
    }
    if (worst != NULL) {
        server->host.counters.closed_for_memory++;
        connection_close(worst);
    }
    return worst != NULL;
}

static void stop(Server *server) {
    server->is_stopping = true;
    listeners_close(server);
    for (GList *link = server->connections.head; link != NULL; link = link->next) {
        connection_finish(link->data);
    }
    uv_timer_stop(&server->tidying);
    uv_timer_stop(&server->pacing);
    uv_unref((uv_handle_t *)&server->turn);
    for (size_t i = 0; i < G_N_ELEMENTS(server->signals); i++) {
        uv_unref((uv_handle_t *)&server->signals[i]);
    }
}

static void on_signal(uv_signal_t *handle, int number) {
    (void)number;
    stop(handle->loop->data);
}

static void on_stdin(uv_poll_t *lifeline, int status, int events) {
    (void)events;
    char ignored[256];
    if (status < 0 || read(STDIN_FILENO, ignored, sizeof ignored) == 0) {
        uv_poll_stop(lifeline);
        stop(lifeline->loop->data);
    }
}

bool server_stop_with_stdin(Server *server, Error *err) {
    if (uv_poll_init(&server->loop, &server->lifeline, STDIN_FILENO) < 0) {
        return FAIL(err, ECSD_BAD_VALUE, "--exit-with-stdin needs a pipe as standard input");
    }
    uv_poll_start(&server->lifeline, UV_READABLE, on_stdin);
    uv_unref((uv_handle_t *)&server->lifeline);
    return true;
}

void server_init(Server *server, const HostOptions *options) {
    *server = (Server){.may_poll = uv_available_parallelism() > 1};
    uv_loop_t *loop = &server->loop;
    CHECK(uv_loop_init(loop) == 0);
    loop->data = server;
    host_init(&server->host, options);
    server->host.pool.reclaim = reclaim;
    server->host.pool.reclaim_context = server;
    uv_check_init(loop, &server->turn);
    uv_check_start(&server->turn, take_turn);
    uv_idle_init(loop, &server->polling);
    uv_timer_init(loop, &server->tidying);
    uv_timer_init(loop, &server->pacing);
    uv_timer_init(loop, &server->reminding);
    uv_timer_init(loop, &server->syncing);
    uv_unref((uv_handle_t *)&server->syncing);
    signal(SIGPIPE, SIG_IGN);
    for (size_t i = 0; i < G_N_ELEMENTS(server->signals); i++) {
        uv_signal_init(loop, &server->signals[i]);
        uv_signal_start(&server->signals[i], on_signal, i == 0 ? SIGTERM : SIGINT);
    }
}

void server_run(Server *server) {
    while (!server->is_stopping || server->connections.length > 0) {
        uv_run(&server->loop, UV_RUN_ONCE);
    }
}

static void close_handle(uv_handle_t *handle, void *unused) {
    (void)unused;
    if (!uv_is_closing(handle)) {
        uv_close(handle, NULL);
    }
}

void server_destroy(Server *server) {
    stop(server);
    server_run(server);
    http_close(server);
    uv_walk(&server->loop, close_handle, NULL);
    uv_run(&server->loop, UV_RUN_DEFAULT);
    CHECK(uv_loop_close(&server->loop) == 0);
    host_destroy(&server->host);
}
