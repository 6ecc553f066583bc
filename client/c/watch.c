#include "client/c/watch.h"

#include <stdio.h>
#include <string.h>

#include "client/c/exchange.h"
#include "client/c/input.h"
#include "client/c/receive.h"

// In the order of EcsdEventKind's bits.
static const char *const EVENT_NAMES[] = {"spawn", "add", "change", "remove", "despawn"};
#define EVENT_KINDS (sizeof EVENT_NAMES / sizeof *EVENT_NAMES)

struct Watcher {
    uint64_t id;
    EcsdOnDelta *on_delta;
    EcsdOnEvent *on_event;
    EcsdOnEnd *on_end;
    void *context;
    // The last `fields` that a delta had, against which its slices are checked.
    msgpack_sbuffer packed_fields;
    msgpack_unpacked fields;
    Watcher *next;
};

static Watcher **find_link(EcsdClient *client, uint64_t id) {
    Watcher **link = &client->watchers;
    while (*link && (*link)->id != id) {
        link = &(*link)->next;
    }
    return link;
}

static void forget(Watcher **link) {
    Watcher *watcher = *link;
    if (watcher) {
        *link = watcher->next;
        msgpack_sbuffer_destroy(&watcher->packed_fields);
        msgpack_unpacked_destroy(&watcher->fields);
        free(watcher);
    }
}

void watch_free_all(EcsdClient *client) {
    while (client->watchers) {
        forget(&client->watchers);
    }
}

// Reads `{subscription}`. Notifications may follow at once, so the watcher is added here.
static bool read_id(EcsdClient *client, Watcher watcher, uint64_t *id) {
    EcsdValue result;
    if (!input_value(client, &result)) {
        return false;
    }
    Watcher *added = malloc(sizeof *added);
    if (!added) {
        return client_break(client, "out of memory for a subscription");
    }
    *added = watcher;
    added->id = *id = ecsd_uint(ecsd_get(&result, "subscription"));
    added->next = client->watchers;
    client->watchers = added;
    return true;
}

static bool read_subscription(EcsdClient *client, const Pending *pending) {
    EcsdSubscription *given = pending->target;
    Watcher watcher = {
        .on_delta = given->on_delta, .on_end = given->on_end, .context = given->context};
    return read_id(client, watcher, &given->id);
}

static bool read_observer(EcsdClient *client, const Pending *pending) {
    EcsdObserver *given = pending->target;
    Watcher watcher = {
        .on_event = given->on_event, .on_end = given->on_end, .context = given->context};
    return read_id(client, watcher, &given->id);
}

bool ecsd_subscribe(EcsdClient *client, EcsdSelection selection, EcsdSubscription *subscription) {
    EcsdRequest *request = ecsd_world_request(client, "subscribe", &selection);
    request_put_names(request, "fields", subscription->fields, subscription->field_count);
    ecsd_put_uint(request, "every", subscription->every > 0 ? subscription->every : 1);
    ecsd_put_uint(request, "interval_ms", subscription->interval_ms);
    ecsd_put_bool(request, "immediate", subscription->immediate);
    if (!subscription->on_delta) {
        request_refuse(request, ECSD_BAD_VALUE, "an EcsdSubscription has no on_delta");
    }
    return exchange_submit(request, (Pending){.read = read_subscription, .target = subscription});
}

bool ecsd_observe(EcsdClient *client, EcsdObserver *observer) {
    EcsdRequest *request = ecsd_world_request(client, "observe", NULL);
    const char *events[EVENT_KINDS];
    size_t count = 0;
    for (size_t i = 0; i < EVENT_KINDS; i++) {
        events[count] = EVENT_NAMES[i];
        count += observer->events >> i & 1;
    }
    request_put_names(request, "events", observer->events != 0 ? events : NULL, count);
    request_put_names(request, "components", observer->components, observer->component_count);
    if (!observer->on_event) {
        request_refuse(request, ECSD_BAD_VALUE, "an EcsdObserver has no on_event");
    }
    return exchange_submit(request, (Pending){.read = read_observer, .target = observer});
}

bool ecsd_unsubscribe(EcsdClient *client, uint64_t id) {
    EcsdRequest *request = ecsd_request(client, "unsubscribe");
    ecsd_put_uint(request, "subscription", id);
    if (!client->receiving) {
        forget(find_link(client, id));
    }
    return ecsd_send(request, NULL, NULL);
}

static bool keep_fields(Watcher *watcher, const EcsdValue *fields) {
    msgpack_sbuffer *packed = &watcher->packed_fields;
    msgpack_sbuffer_clear(packed);
    return msgpack_pack_object(&(msgpack_packer){packed, msgpack_sbuffer_write}, *fields) == 0 &&
           msgpack_unpack_next(&watcher->fields, packed->data, packed->size, NULL) > 0;
}

static bool view_slices(EcsdClient *client, const Watcher *watcher, const EcsdValue *list,
                        const EcsdSlice **views, size_t *count) {
    *count = ecsd_size(list);
    EcsdSlice *slices = msgpack_zone_malloc(client->input.zone, (*count + 1) * sizeof *slices);
    bool is_sound = slices != NULL;
    for (size_t i = 0; is_sound && i < *count; i++) {
        is_sound = ecsd_slice_view(client, ecsd_at(list, i), &watcher->fields.data, &slices[i]);
    }
    *views = slices;
    return is_sound;
}

static void tell_delta(EcsdClient *client, Watcher *watcher, const EcsdValue *contents) {
    const EcsdValue *fields = ecsd_get(contents, "fields");
    const EcsdValue *left = ecsd_get(contents, "left");
    EcsdDelta delta = {
        .tick = ecsd_uint(ecsd_get(contents, "tick")),
        .reset = fields != NULL,
        .more = ecsd_bool(ecsd_get(contents, "more")),
        .left = input_align(client, left, sizeof(EcsdEntity)),
        .left_count = ecsd_size(left) / sizeof(EcsdEntity),
    };
    if (delta.left && (!fields || keep_fields(watcher, fields)) &&
        view_slices(client, watcher, ecsd_get(contents, "entered"), &delta.entered,
                    &delta.entered_count) &&
        view_slices(client, watcher, ecsd_get(contents, "changed"), &delta.changed,
                    &delta.changed_count)) {
        watcher->on_delta(watcher->context, &delta);
    } else {
        // Going on without it would leave the caller's copy wrong for good.
        client_break(client, "a delta could not be read");
    }
}

static void tell_event(const Watcher *watcher, uint64_t tick, const EcsdValue *entry) {
    const EcsdValue *name = ecsd_get(entry, "component");
    char component[256];
    snprintf(component, sizeof component, "%.*s", (int)ecsd_size(name),
             name ? ecsd_bytes(name) : "");
    EcsdEvent event = {
        .tick = tick,
        .entity = ecsd_uint(ecsd_get(entry, "entity")),
        .component = component,
        .target = ecsd_uint(ecsd_get(entry, "target")),
        .data = ecsd_get(entry, "data"),
        .despawning = ecsd_bool(ecsd_get(entry, "despawning")),
    };
    for (size_t i = 0; i < EVENT_KINDS; i++) {
        if (ecsd_text_is(ecsd_get(entry, "event"), EVENT_NAMES[i])) {
            event.kind = 1 << i;
            watcher->on_event(watcher->context, &event);
        }
    }
}

static void tell_events(const Watcher *watcher, const EcsdValue *contents) {
    uint64_t tick = ecsd_uint(ecsd_get(contents, "tick"));
    uint64_t lost = ecsd_uint(ecsd_get(contents, "lost"));
    if (lost > 0) {
        watcher->on_event(watcher->context,
                          &(EcsdEvent){ECSD_EVENT_LOST, tick, .component = "", .lost = lost});
    }
    if (ecsd_bool(ecsd_get(contents, "reset"))) {
        watcher->on_event(watcher->context, &(EcsdEvent){ECSD_EVENT_RESET, tick, .component = ""});
    }
    const EcsdValue *events = ecsd_get(contents, "events");
    for (size_t i = 0; i < ecsd_size(events); i++) {
        tell_event(watcher, tick, ecsd_at(events, i));
    }
}

bool watch_notify(EcsdClient *client, const char *name, const EcsdValue *contents) {
    Watcher **link = find_link(client, ecsd_uint(ecsd_get(contents, "subscription")));
    Watcher *watcher = *link;
    if (!watcher) {
        return false;
    }
    if (strcmp(name, "delta") == 0 && watcher->on_delta) {
        tell_delta(client, watcher, contents);
    } else if (strcmp(name, "events") == 0 && watcher->on_event) {
        tell_events(watcher, contents);
    } else if (strcmp(name, "ended") == 0) {
        EcsdError why = {0};
        receive_decode_error(ecsd_get(contents, "error"), &why);
        if (watcher->on_end) {
            watcher->on_end(watcher->context, &why);
        }
        forget(link);
    }
    return true;
}
