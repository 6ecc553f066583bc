// Commands that start, pace and stop the following of a world.
#include <inttypes.h>

#include "server/base/limits.h"
#include "server/command/commands.h"
#include "server/command/follower.h"
#include "server/command/session.h"

#define WINDOW_PARAM(Args, what)                                                                   \
    PARAM(Args, window, PARAM_INTEGER, OPTIONAL,                                                   \
          "Send at most this many " what                                                           \
          " that `acknowledge` has not answered. Default: no limit.")

static bool check_may_follow(const Call *call, Integer window, Error *err) {
    if (window.given && window.value == 0) {
        return FAIL(err, ECSD_BAD_REQUEST, "'window' is at least 1");
    }
    if (call->session->followers.length >= LIMIT_SUBSCRIPTIONS) {
        return FAIL(err, ECSD_LIMIT, "a connection has at most %d subscriptions and observers",
                    LIMIT_SUBSCRIPTIONS);
    }
    // About what a snapshot and a queue of notifications start with.
    return call_check_notifiable(call, "this method", err) &&
           pool_admit(&call->host->pool, DEMAND_GROWTH, 128 * KIB, err);
}

static Follower *start_following(Call *call, Integer window, Follower settings) {
    settings.window = window.given ? window.value : UINT64_MAX;
    Follower *follower =
        follower_new(call->session, watch_ensure(call->host, call->hosted), settings);
    call->answers_first = true;
    msgpack_packer *packer = call_result(call);
    msgpack_pack_map(packer, 1);
    pack_number_entry(packer, "subscription", follower->id);
    return follower;
}

typedef struct SubscribeArgs {
    Text world;
    SubjectArgs subject;
    List fields;
    Integer every;
    Integer interval_ms;
    Truth immediate;
    Integer window;
} SubscribeArgs;

static bool check_rates(const SubscribeArgs *args, Error *err) {
    if (args->every.given && (args->every.value == 0 || args->every.value > LIMIT_STEPS)) {
        return FAIL(err, ECSD_BAD_REQUEST, "'every' is from 1 to %d", LIMIT_STEPS);
    }
    return args->interval_ms.value <= UINT32_MAX ||
           FAIL(err, ECSD_BAD_REQUEST, "'interval_ms' is at most %u", UINT32_MAX);
}

static bool subscribe(Call *call, void *arguments, Error *err) {
    const SubscribeArgs *args = arguments;
    if (!check_rates(args, err) || !check_may_follow(call, args->window, err)) {
        return false;
    }
    Watch *watch = watch_ensure(call->host, call->hosted);
    Subscriber subscriber = {
        .is_owed = true,
        .kept_tick = call->world->tick,
        .every = args->every.given ? args->every.value : 1,
        .interval_ns = args->interval_ms.value * 1000000,
        .is_immediate = args->immediate.value,
    };
    if (!view_ensure(call, watch->views, &args->subject, args->fields, &subscriber.view, err) ||
        !view_capture(subscriber.view, call->host, call->world, &subscriber.kept, err)) {
        g_clear_pointer(&subscriber.view, view_release);
        watch_close_if_empty(watch);
        return false;
    }
    // A delta from a forgotten snapshot describes its fields, and so is sent even with no rows.
    subscriber.seen = snapshot_new(&call->host->pool);
    snapshot_forget(subscriber.seen);
    follower_announce(start_following(call, args->window, (Follower){.subscriber = subscriber}));
    return true;
}

const Command COMMAND_SUBSCRIBE = {
    .name = COMMAND_NAME("subscribe"),
    .summary = "Follow a query: a `delta` notification with all its rows, then one for each tick "
               "that changes them.",
    .returns = "{subscription}",
    .flags = COMMAND_IN_WORLD | COMMAND_GROWS,
    .params = PARAMS(
        WORLD_PARAM, SUBJECT_PARAMS(SubscribeArgs),
        PARAM(SubscribeArgs, fields, PARAM_LIST, OPTIONAL,
              "The fields and expressions to follow, as in `query`."),
        PARAM(SubscribeArgs, every, PARAM_INTEGER, OPTIONAL,
              "The fewest ticks between two deltas. Default: 1."),
        PARAM(SubscribeArgs, interval_ms, PARAM_INTEGER, OPTIONAL,
              "The fewest milliseconds between two deltas. Default: 0."),
        PARAM(SubscribeArgs, immediate, PARAM_BOOL, OPTIONAL,
              "Also send what is written between ticks, as a viewer of a paused world wants."),
        WINDOW_PARAM(SubscribeArgs, "deltas")),
    .args_bytes = sizeof(SubscribeArgs),
    .run = subscribe,
};

typedef struct ObserveArgs {
    Text world;
    List events;
    List components;
    Integer window;
} ObserveArgs;

static bool decode_name(const char *list, const Message *item, Text *name, Error *err) {
    return message_text(item, name) || FAIL(err, ECSD_BAD_REQUEST, "'%s' holds names, got %s in it",
                                            list, message_summary(item).text);
}

static bool decode_kinds(const ObserveArgs *args, unsigned *kinds, Error *err) {
    const unsigned about_components = 1 << EVENT_ADD | 1 << EVENT_CHANGE | 1 << EVENT_REMOVE;
    if (args->events.items == NULL) {
        *kinds = args->components.items != NULL ? about_components : ~0U;
        return true;
    }
    for (size_t i = 0; i < args->events.count; i++) {
        Text name;
        int kind = 0;
        if (!decode_name("events", &args->events.items[i], &name, err) ||
            !params_choose("events", name, EVENT_NAMES, &kind, err)) {
            return false;
        }
        *kinds |= 1U << kind;
    }
    return true;
}

static bool observe(Call *call, void *arguments, Error *err) {
    const ObserveArgs *args = arguments;
    unsigned kinds = 0;
    if (!decode_kinds(args, &kinds, err) || !check_may_follow(call, args->window, err)) {
        return false;
    }
    size_t count = args->components.count;
    const Component **components =
        args->components.items != NULL ? ARENA_NEW(call->arena, const Component *, count) : NULL;
    for (size_t i = 0; components != NULL && i < count; i++) {
        Text name;
        if (!decode_name("components", &args->components.items[i], &name, err) ||
            !schema_resolve(&call->world->schema, name, &components[i], err)) {
            return false;
        }
    }
    Observer *observer = observer_new(&call->host->pool, kinds, components, count);
    start_following(call, args->window, (Follower){.observer = observer});
    return true;
}

const Command COMMAND_OBSERVE = {
    .name = COMMAND_NAME("observe"),
    .summary = "Get `events` notifications after each tick: what happened to entities, in order.",
    .returns = "{subscription}",
    .flags = COMMAND_IN_WORLD | COMMAND_GROWS,
    .params = PARAMS(
        WORLD_PARAM,
        PARAM(ObserveArgs, events, PARAM_LIST, OPTIONAL,
              "Any of spawn, add, change, remove and despawn. Default: all, or with `components` "
              "add, change and remove."),
        PARAM(ObserveArgs, components, PARAM_LIST, OPTIONAL,
              "Only events about these components and relations. Default: all."),
        WINDOW_PARAM(ObserveArgs, "notifications")),
    .args_bytes = sizeof(ObserveArgs),
    .run = observe,
};

typedef struct FollowerArgs {
    Text world;
    Integer subscription;
} FollowerArgs;

#define FOLLOWER_PARAMS                                                                            \
    PARAMS(PARAM(FollowerArgs, subscription, PARAM_INTEGER, REQUIRED,                              \
                 "What `subscribe` or `observe` returned on this connection."),                    \
           PARAM(FollowerArgs, world, PARAM_TEXT, OPTIONAL,                                        \
                 "Ignored, so that a client may send its world with every call."))

static bool resolve_follower(const Call *call, const FollowerArgs *args, Follower **follower,
                             Error *err) {
    for (GList *link = call->session->followers.head; link != NULL; link = link->next) {
        *follower = link->data;
        if ((*follower)->id == args->subscription.value) {
            return true;
        }
    }
    return FAIL(err, ECSD_NOT_FOUND, "this connection has no subscription %" PRIu64,
                args->subscription.value);
}

static bool acknowledge(Call *call, void *arguments, Error *err) {
    Follower *follower = NULL;
    if (!resolve_follower(call, arguments, &follower, err)) {
        return false;
    }
    follower->unacknowledged -= follower->unacknowledged > 0;
    follower_announce(follower);
    return true;
}

const Command COMMAND_ACKNOWLEDGE = {
    .name = COMMAND_NAME("acknowledge"),
    .summary = "Say that one delta, or one notification of events, was dealt with. See `window`.",
    .returns = "nil",
    .flags = COMMAND_FOR_ANY_GRANT,
    .params = FOLLOWER_PARAMS,
    .args_bytes = sizeof(FollowerArgs),
    .run = acknowledge,
};

static bool unsubscribe(Call *call, void *arguments, Error *err) {
    Follower *follower = NULL;
    if (!resolve_follower(call, arguments, &follower, err)) {
        return false;
    }
    follower_free(follower);
    return true;
}

const Command COMMAND_UNSUBSCRIBE = {
    .name = COMMAND_NAME("unsubscribe"),
    .summary = "End a subscription or an observer. Nothing of it comes after the response.",
    .returns = "nil",
    .flags = COMMAND_FOR_ANY_GRANT,
    .params = FOLLOWER_PARAMS,
    .args_bytes = sizeof(FollowerArgs),
    .run = unsubscribe,
};
