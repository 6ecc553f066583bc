#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "client/c/dial.h"
#include "client/c/tls.h"
#include "client/c/watch.h"

#define CONNECT_TIMEOUT_MS 10000

// With one CPU, spinning only keeps the daemon from running.
static bool has_several_cpus(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) != 0 || CPU_COUNT(&allowed) > 1;
}

static bool greet(EcsdClient *client, const EcsdOptions *options, Route route) {
    char source[320];
    char *token = dial_token(options->token, route.is_loopback, source, sizeof source);
    if (!dial_check_token(client, token, route)) {
        free(token);
        return false;
    }
    EcsdRequest *request = ecsd_request(client, "hello");
    if (token) {
        ecsd_put_text(request, "token", token);
    }
    if (options->name) {
        ecsd_put_text(request, "name", options->name);
    }
    free(token);
    const EcsdValue *result = ecsd_call(request);
    if (client->error.code == ECSD_UNAUTHORIZED) {
        size_t used = strlen(client->error.message);
        snprintf(client->error.message + used, sizeof client->error.message - used, " (%s)",
                 source);
    }
    if (result && ecsd_int(ecsd_get(result, "protocol")) != ECSD_PROTOCOL) {
        return client_break(client, "the daemon speaks protocol %lld, and this client %d",
                            (long long)ecsd_int(ecsd_get(result, "protocol")), ECSD_PROTOCOL);
    }
    return result != NULL;
}

EcsdClient *ecsd_connect(const EcsdOptions *options, EcsdError *err) {
    options = options ? options : &(EcsdOptions){0};
    err = err ? err : &(EcsdError){0};
    EcsdClient *client = malloc(sizeof *client);
    msgpack_zone *zone = client ? msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE) : NULL;
    if (!zone) {
        free(client);
        *err = (EcsdError){.code = ECSD_LIMIT, .message = "out of memory"};
        return NULL;
    }
    *client = (EcsdClient){
        .socket = -1,
        .timeout_ms = options->timeout_ms > 0 ? options->timeout_ms : CONNECT_TIMEOUT_MS,
        .spins = !options->never_spin && has_several_cpus(),
        .request.client = client,
        .awaited = {.oldest_msgid = 1, .next_msgid = 1},
        .input.zone = zone,
    };
    Route route;
    bool ready = dial(client, options, &route) && greet(client, options, route);
    *err = client->error;
    if (!ready) {
        ecsd_close(client);
        return NULL;
    }
    ecsd_set_timeout(client, options->timeout_ms);
    return client;
}

void ecsd_close(EcsdClient *client) {
    if (!client) {
        return;
    }
    if (client->socket >= 0) {
        close(client->socket);
    }
    watch_free_all(client);
    tls_free(client->tls);
    msgpack_zone_free(client->input.zone);
    free(client->input.bytes);
    free(client->awaited.entries);
    free(client->request.buffer.data);
    free(client->world);
    free(client);
}

void ecsd_set_timeout(EcsdClient *client, int timeout_ms) {
    client->timeout_ms = timeout_ms > 0 ? timeout_ms : 0;
}

int ecsd_socket(const EcsdClient *client) {
    return client->socket;
}
