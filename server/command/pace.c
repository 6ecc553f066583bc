#include "server/command/pace.h"

#include "server/base/limits.h"
#include "server/command/breakpoints.h"
#include "server/command/durable.h"

// A world that is further behind than this gives up on the ticks that it missed.
#define MOST_BACKLOG_NS 1000000000

static uint64_t due_ns(const Pace *pace) {
    return pace->started_ns + (uint64_t)((double)(pace->ticks + 1) * 1e9 / pace->hz);
}

void pace_set(Host *host, HostedWorld *hosted, double hz) {
    Pace *pace = &hosted->pace;
    if (hz == pace->hz || hosted->is_replaying) {
        pace->hz = hz;
        return;
    }
    if (pace->hz > 0) {
        g_queue_unlink(&host->running, &pace->link);
    }
    *pace = (Pace){.hz = hz, .started_ns = host->options.clock_ns(), .link.data = hosted};
    if (hz > 0) {
        g_queue_push_tail_link(&host->running, &pace->link);
        breakpoints_prime(host, hosted);
    }
}

// The worlds take turns, a tick at a time, so that a slow one cannot starve the rest.
void pace_run_due(Host *host) {
    uint64_t now_ns = host->options.clock_ns();
    uint64_t deadline_ns = now_ns + TURN_NS;
    for (size_t idle = 0; idle < host->running.length && now_ns < deadline_ns;) {
        GList *link = g_queue_pop_head_link(&host->running);
        g_queue_push_tail_link(&host->running, link);
        HostedWorld *hosted = link->data;
        Pace *pace = &hosted->pace;
        if (due_ns(pace) > now_ns) {
            idle++;
            continue;
        }
        if (now_ns - due_ns(pace) > MOST_BACKLOG_NS) {
            pace->started_ns = now_ns;
            pace->ticks = 0;
        } else {
            pace->ticks++;
        }
        // A world that has no memory, or no disk space, for a tick stands still until it has.
        Error unused;
        if (host_tick(host, hosted, host->arena, 1 / pace->hz, &(Applied){0}, &unused) &&
            breakpoints_check(host, hosted)) {
            hosted_log_pause(hosted);
            pace_set(host, hosted, 0);
        }
        now_ns = host->options.clock_ns();
        idle = 0;
    }
}

uint64_t pace_wait_ns(const Host *host) {
    uint64_t soonest_ns = UINT64_MAX;
    for (const GList *link = host->running.head; link != NULL; link = link->next) {
        soonest_ns = MIN(soonest_ns, due_ns(&((const HostedWorld *)link->data)->pace));
    }
    uint64_t now_ns = host->options.clock_ns();
    return soonest_ns - MIN(soonest_ns, now_ns);
}
