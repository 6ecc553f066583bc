#include "server/command/follower.h"

#include "server/command/session.h"
#include "server/watch/delta.h"

Follower *follower_new(Session *session, Watch *watch, Follower settings) {
    Follower *follower = g_memdup2(&settings, sizeof settings);
    follower->id = ++session->last_subscription;
    follower->session = session;
    follower->session_link.data = follower->watch_link.data = follower;
    outbox_init(&follower->notices, &session->host->pool);
    g_queue_push_tail_link(&session->followers, &follower->session_link);
    session->host->counters.subscriptions++;
    watch_join(watch, follower);
    return follower;
}

void follower_free(Follower *follower) {
    Watch *watch = follower->watch;
    if (watch != NULL) {
        watch_leave(watch, follower);
        watch_close_if_empty(watch);
    }
    g_queue_unlink(&follower->session->followers, &follower->session_link);
    follower->session->host->counters.subscriptions--;
    g_clear_pointer(&follower->observer, observer_free);
    snapshot_release(follower->subscriber.seen);
    snapshot_release(follower->subscriber.kept);
    outbox_clear(&follower->notices);
    g_free(follower->ending);
    g_free(follower);
}

static bool has_backlog(const Follower *follower) {
    return follower->observer != NULL ? observer_has_events(follower->observer)
                                      : follower->subscriber.is_owed;
}

// Whether nothing but a slow reader could keep it from writing a notification now.
static bool is_due(const Follower *follower) {
    Host *host = follower->session->host;
    uint64_t due_ns = follower->subscriber.due_ns;
    if (!has_backlog(follower) || follower->unacknowledged >= follower->window) {
        return false;
    }
    if (due_ns == 0 || follower->ending != NULL || due_ns <= host->options.clock_ns()) {
        return true;
    }
    host->reminder_ns = host->reminder_ns == 0 ? due_ns : MIN(host->reminder_ns, due_ns);
    return false;
}

static bool is_over(const Follower *follower) {
    return follower->ending != NULL && !has_backlog(follower);
}

void follower_announce(Follower *follower) {
    if (outbox_bytes(&follower->notices) > 0 || is_due(follower) || is_over(follower)) {
        follower->session->has_news = true;
        session_wake(follower->session);
    }
}

void follower_end(Follower *follower, const Error *err) {
    if (follower->ending == NULL) {
        follower->ending = g_memdup2(err, sizeof *err);
    }
    follower_announce(follower);
}

// If its read no longer resolves, all of its rows leave and it ends.
static void keep(Follower *follower, World *state) {
    Subscriber *subscriber = &follower->subscriber;
    Error err;
    if (!subscriber->is_owed || subscriber->kept != NULL) {
        return;
    }
    subscriber->kept_tick = state->tick;
    if (!view_capture(subscriber->view, follower->watch->host, state, &subscriber->kept, &err)) {
        subscriber->kept = snapshot_new(state->pool);
        follower_end(follower, &err);
    }
}

static void keep_present(Follower *follower) {
    if (follower->watch != NULL) {
        keep(follower, &follower->watch->hosted->world);
    }
}

// If there is no memory for it, *next becomes empty: all of its rows leave and it ends.
static const Delta *find_delta(Follower *follower, Snapshot **next) {
    Host *host = follower->session->host;
    Snapshot *seen = follower->subscriber.seen;
    const Delta *delta = delta_ensure(seen, *next, &host->counters.deltas_encoded);
    if (delta != NULL) {
        return delta;
    }
    Error err;
    error_set(&err, ECSD_LIMIT, "not enough memory: the delta does not fit in --max-memory");
    follower_end(follower, &err);
    snapshot_release(*next);
    *next = snapshot_new(&host->pool);
    return delta_ensure(seen, *next, &host->counters.deltas_encoded);
}

static void write_delta(Follower *follower) {
    Host *host = follower->session->host;
    Subscriber *subscriber = &follower->subscriber;
    if (subscriber->kept != NULL && snapshot_is_forgotten(subscriber->kept)) {
        g_clear_pointer(&subscriber->kept, snapshot_release);
    }
    keep_present(follower);
    subscriber->is_owed = false;
    Snapshot *next = g_steal_pointer(&subscriber->kept);
    if (next == NULL) {
        return;
    }
    const Delta *delta = next != subscriber->seen ? find_delta(follower, &next) : NULL;
    if (delta != NULL && !delta_is_empty(delta)) {
        delta_write(delta, &follower->notices, follower->id, subscriber->kept_tick);
        follower->unacknowledged++;
        host->counters.deltas_sent++;
        subscriber->due_ns =
            subscriber->interval_ns > 0 ? host->options.clock_ns() + subscriber->interval_ns : 0;
    }
    subscriber->due_tick = subscriber->kept_tick + subscriber->every;
    snapshot_release(subscriber->seen);
    subscriber->seen = next;
}

// `unsent_bytes` is what the client has to read before this follower's notifications.
static void write_due(Follower *follower, size_t unsent_bytes) {
    while (unsent_bytes + outbox_bytes(&follower->notices) < NEWS_BACKLOG_BYTES &&
           is_due(follower)) {
        if (follower->observer != NULL) {
            observer_write(follower->observer, &follower->notices, follower->id);
            follower->unacknowledged++;
        } else {
            write_delta(follower);
        }
    }
}

static void owe_present(Follower *follower) {
    if (follower->observer == NULL && follower->ending == NULL) {
        follower->subscriber.is_owed = true;
        g_clear_pointer(&follower->subscriber.kept, snapshot_release);
    }
}

void follower_note_tick(Follower *follower, World *state) {
    Subscriber *subscriber = &follower->subscriber;
    if (follower->observer != NULL) {
        observer_publish(follower->observer, state->tick);
    } else if (state->tick >= subscriber->due_tick || subscriber->is_owed) {
        owe_present(follower);
    }
    if (state != &follower->watch->hosted->world && !subscriber->is_immediate) {
        keep(follower, state);
    }
    write_due(follower, outbox_bytes(&follower->session->outbox));
    follower_announce(follower);
}

void follower_note_write(Follower *follower) {
    if (follower->subscriber.is_immediate) {
        owe_present(follower);
        follower_announce(follower);
    }
}

void follower_note_upheaval(Follower *follower) {
    if (follower->observer != NULL) {
        observer_reset(follower->observer, follower->watch->hosted->world.tick);
    }
    owe_present(follower);
    follower_announce(follower);
}

void follower_keep_state(Follower *follower) {
    if (!follower->subscriber.is_immediate) {
        keep_present(follower);
    }
}

void follower_give_back(Follower *follower) {
    Subscriber *subscriber = &follower->subscriber;
    if (subscriber->is_owed && follower->ending == NULL) {
        g_clear_pointer(&subscriber->kept, snapshot_release);
        snapshot_forget(subscriber->seen);
    }
}

static void write_ending(Follower *follower) {
    msgpack_packer *packer = &follower->notices.packer;
    rpc_begin_notification(packer, "ended");
    msgpack_pack_map(packer, 2);
    pack_number_entry(packer, "subscription", follower->id);
    pack_string(packer, "error");
    msgpack_pack_array(packer, 2);
    pack_string(packer, ecsd_code_name(follower->ending->code));
    pack_string(packer, follower->ending->message);
}

void follower_deliver(Follower *follower) {
    Session *session = follower->session;
    write_due(follower, 0);
    if (is_over(follower)) {
        write_ending(follower);
    }
    if (follower->watch != NULL && outbox_bytes(&follower->notices) > 0) {
        session_await_world(session, follower->watch->hosted);
    }
    outbox_append(&session->outbox, &follower->notices);
    outbox_clear(&follower->notices);
    if (is_over(follower)) {
        follower_free(follower);
    } else {
        session->has_news |= is_due(follower);
    }
}
