#include "client/cli/watch.h"

#include <glib.h>
#include <signal.h>
#include <stdio.h>

#include "client/cli/display.h"
#include "client/cli/terminal.h"

// A wait goes on after a signal, so this is how long an interrupt can take.
#define POLL_MS 100

typedef struct Watching {
    bool json;
    uint64_t deltas_left;
    Kept kept_fields;
    const EcsdValue *fields; // within `kept_fields`
    bool has_ended;
} Watching;

static volatile sig_atomic_t is_interrupted;

static void on_interrupt(int number) {
    (void)number;
    is_interrupted = true;
}

static void print_delta(Watching *watching, const EcsdValue *delta) {
    if (ecsd_get(delta, "fields")) {
        kept_free(&watching->kept_fields);
        watching->fields = kept_copy(&watching->kept_fields, ecsd_get(delta, "fields"));
    }
    (watching->json ? display_json : display_delta)(delta, watching->fields);
    // Whoever reads the output may have gone.
    bool is_written = fflush(stdout) == 0;
    watching->deltas_left = is_written ? watching->deltas_left - !ecsd_get(delta, "more") : 0;
}

static void on_notification(void *context, const char *name, const EcsdValue *contents) {
    Watching *watching = context;
    if (strcmp(name, "delta") == 0 && watching->deltas_left > 0) {
        print_delta(watching, contents);
    } else if (strcmp(name, "ended") == 0) {
        g_autofree char *code = kept_string(ecsd_at(ecsd_get(contents, "error"), 0));
        g_autofree char *message = kept_string(ecsd_at(ecsd_get(contents, "error"), 1));
        complain("%s [%s]", message, code);
        watching->has_ended = true;
    }
}

static const EcsdValue *subscribe(EcsdClient *client, const EcsdValue *parameters) {
    EcsdRequest *request = ecsd_request(client, "subscribe");
    for (size_t i = 0; i < ecsd_size(parameters); i++) {
        g_autofree char *key = kept_string(ecsd_key_at(parameters, i));
        if (strcmp(key, "count") != 0) {
            ecsd_put_value(request, key, ecsd_at(parameters, i));
        }
    }
    if (!ecsd_get(parameters, "immediate")) {
        ecsd_put_bool(request, "immediate", true);
    }
    return ecsd_get(ecsd_call(request), "subscription");
}

// The shell goes on with the same connection afterwards.
static bool follow(EcsdClient *client, Watching *watching, uint64_t id) {
    struct sigaction before;
    is_interrupted = false;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, &before);
    bool is_connected = true;
    while (is_connected && watching->deltas_left > 0 && !watching->has_ended && !is_interrupted) {
        is_connected = ecsd_poll(client, POLL_MS);
    }
    sigaction(SIGINT, &before, NULL);
    watching->deltas_left = 0;
    return is_connected && (watching->has_ended || ecsd_unsubscribe(client, id));
}

bool watch_run(Session *session, const EcsdValue *parameters) {
    const EcsdValue *count = ecsd_get(parameters, "count");
    Watching watching = {session->json, .deltas_left = count ? ecsd_uint(count) : UINT64_MAX};
    if (watching.deltas_left == 0) {
        return complain("count must be a whole number above 0");
    }
    ecsd_on_notification(session->client, on_notification, &watching);
    const EcsdValue *id = subscribe(session->client, parameters);
    bool ok = id && follow(session->client, &watching, ecsd_uint(id));
    ecsd_on_notification(session->client, NULL, NULL);
    kept_free(&watching.kept_fields);
    return !watching.has_ended && (ok || session_complain(session));
}
