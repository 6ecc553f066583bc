#include "server/command/watch.h"

#include "server/command/follower.h"

static void each_follower(Watch *watch, void (*visit)(Follower *follower)) {
    for (GList *link = watch->followers.head; link != NULL; link = link->next) {
        visit(link->data);
    }
}

static void each_observer(Watch *watch, void (*visit)(Observer *observer)) {
    for (guint i = 0; i < watch->observers->len; i++) {
        visit(watch->observers->pdata[i]);
    }
}

Watch *watch_ensure(Host *host, HostedWorld *hosted) {
    if (hosted->watch == NULL) {
        Watch *watch = hosted->watch = g_new(Watch, 1);
        *watch = (Watch){
            .host = host,
            .hosted = hosted,
            .link.data = watch,
            .views = views_new(),
            .observers = g_ptr_array_new(),
            .epoch = hosted->world.epoch,
        };
        watch->sink = g_new(Sink, 1);
        *watch->sink = (Sink){.report = observers_report, .context = watch->observers};
        g_queue_push_tail_link(&host->watches, &watch->link);
    }
    return hosted->watch;
}

void watch_close_if_empty(Watch *watch) {
    if (watch->followers.length == 0) {
        watch->hosted->watch = NULL;
        g_queue_unlink(&watch->host->watches, &watch->link);
        g_hash_table_unref(watch->views);
        g_ptr_array_unref(watch->observers);
        g_free(watch->sink);
        g_free(watch);
    }
}

void watch_join(Watch *watch, Follower *follower) {
    follower->watch = watch;
    g_queue_push_tail_link(&watch->followers, &follower->watch_link);
    watch->immediate_count += follower->subscriber.is_immediate;
    if (follower->observer != NULL) {
        if (watch->observers->len == 0) {
            sink_attach(&watch->hosted->world, watch->sink);
        }
        g_ptr_array_add(watch->observers, follower->observer);
    }
}

void watch_leave(Watch *watch, Follower *follower) {
    follower->watch = NULL;
    g_queue_unlink(&watch->followers, &follower->watch_link);
    watch->immediate_count -= follower->subscriber.is_immediate;
    g_clear_pointer(&follower->subscriber.view, view_release);
    if (g_ptr_array_remove_fast(watch->observers, follower->observer) &&
        watch->observers->len == 0) {
        sink_detach(&watch->hosted->world, watch->sink);
    }
}

static void publish(Watch *watch, World *state) {
    watch->epoch = state->epoch;
    watch->may_owe_tick = true;
    for (GList *link = watch->followers.head; link != NULL; link = link->next) {
        follower_note_tick(link->data, state);
    }
}

void watch_note_tick(Watch *watch) {
    if (watch == NULL) {
        return;
    }
    World *world = &watch->hosted->world;
    if (!watch->is_writing) {
        publish(watch, world);
    } else if (watch->batch_tick == NULL) {
        World state = world_retain(world);
        watch->batch_tick = g_memdup2(&state, sizeof state);
    } else {
        world_replace(watch->batch_tick, world_retain(world));
    }
}

void watch_begin_write(Watch *watch) {
    if (watch->may_owe_tick) {
        watch->may_owe_tick = false;
        each_follower(watch, follower_keep_state);
    }
    watch->is_writing = true;
    each_observer(watch, observer_begin_command);
}

void watch_end_write(Watch *watch, bool has_landed) {
    watch->is_writing = false;
    each_observer(watch, has_landed ? observer_keep_command : observer_undo_command);
    World *state = g_steal_pointer(&watch->batch_tick);
    if (state != NULL) {
        if (has_landed) {
            publish(watch, state);
        }
        world_release(state);
        g_free(state);
    }
    if (has_landed) {
        watch_note_change(watch);
    }
}

void watch_note_change(Watch *watch) {
    if (watch == NULL || watch->is_writing) {
        return;
    }
    // Between ticks, only a restore, a load or a change of schema makes a new epoch.
    if (watch->epoch != watch->hosted->world.epoch) {
        watch->epoch = watch->hosted->world.epoch;
        watch->may_owe_tick = true;
        each_follower(watch, follower_note_upheaval);
    } else if (watch->immediate_count > 0) {
        each_follower(watch, follower_note_write);
    }
}

void watch_note_drop(Watch *watch) {
    if (watch == NULL) {
        return;
    }
    Error err;
    error_set(&err, ECSD_UNKNOWN_WORLD, "world '%.*s' was dropped", TEXT_ARGS(watch->hosted->name));
    for (Follower *follower; (follower = g_queue_peek_head(&watch->followers)) != NULL;) {
        follower_keep_state(follower);
        follower_end(follower, &err);
        watch_leave(watch, follower);
    }
    watch_close_if_empty(watch);
}

void watches_remind(Host *host) {
    host->reminder_ns = 0;
    for (GList *link = host->watches.head; link != NULL; link = link->next) {
        each_follower(link->data, follower_announce);
    }
}

void watches_give_back(Host *host) {
    for (GList *link = host->watches.head; link != NULL; link = link->next) {
        each_follower(link->data, follower_give_back);
    }
}
