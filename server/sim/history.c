#include "server/sim/history.h"

#include <inttypes.h>

typedef struct Moment {
    World world;
    uint64_t version; // the pool's last, when it was recorded
    size_t bytes;     // that it does not share with the moment before
} Moment;

static const Moment *moment_in(const GList *link) {
    return link != NULL ? link->data : NULL;
}

static void forget(History *history, Moment *moment) {
    history->bytes -= moment->bytes;
    world_release(&moment->world);
    pool_refund(moment->world.pool, sizeof *moment);
    g_free(moment);
}

bool history_forget_oldest(History *history) {
    if (history->moments.length == 0) {
        return false;
    }
    forget(history, g_queue_pop_head(&history->moments));
    Moment *oldest = g_queue_peek_head(&history->moments);
    if (oldest != NULL) {
        history->bytes -= oldest->bytes;
        oldest->bytes = 0;
    }
    return true;
}

void history_forget_from(History *history, uint64_t tick) {
    while (history->moments.length > 0 && moment_in(history->moments.tail)->world.tick >= tick) {
        forget(history, g_queue_pop_tail(&history->moments));
    }
}

void history_fit(History *history, HistoryLimits limits) {
    uint64_t most_moments = limits.ticks > 0 ? limits.ticks + 1 : 0;
    while (history->moments.length > most_moments || history->bytes > limits.bytes) {
        history_forget_oldest(history);
    }
}

void history_record(History *history, const World *world, HistoryLimits limits) {
    history_forget_from(history, world->tick);
    const Moment *last = moment_in(history->moments.tail);
    Moment *moment = g_new(Moment, 1);
    *moment = (Moment){world_retain(world), world->pool->last_version,
                       last != NULL ? sizeof *moment + world_weigh(world, last->version) : 0};
    pool_charge(world->pool, sizeof *moment);
    g_queue_push_tail(&history->moments, moment);
    history->bytes += moment->bytes;
    history_fit(history, limits);
}

const World *history_oldest(const History *history) {
    return history->moments.length > 0 ? &moment_in(history->moments.head)->world : NULL;
}

bool history_resolve(const History *history, uint64_t tick, const World **past, Error *err) {
    const World *oldest = history_oldest(history);
    if (oldest == NULL) {
        return FAIL(err, ECSD_NOT_FOUND,
                    "tick %" PRIu64 " is not kept: the world has no history; set 'history' with "
                    "'configure_world'",
                    tick);
    }
    if (tick - oldest->tick >= history->moments.length) {
        return FAIL(err, ECSD_NOT_FOUND,
                    "tick %" PRIu64 " is not kept: the history has ticks %" PRIu64 " to %" PRIu64,
                    tick, oldest->tick, moment_in(history->moments.tail)->world.tick);
    }
    const Moment *moment =
        g_queue_peek_nth((GQueue *)&history->moments, (guint)(tick - oldest->tick));
    *past = &moment->world;
    return true;
}
