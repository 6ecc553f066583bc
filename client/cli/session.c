#include "client/cli/session.h"

#include <inttypes.h>
#include <stdio.h>

#include "client/cli/display.h"
#include "client/cli/terminal.h"
#include "client/cli/transfer.h"

bool session_ensure_open(Session *session, EcsdError *err) {
    if (session->methods && ecsd_poll(session->client, 0)) {
        return true;
    }
    session_close(session);
    session->client = ecsd_connect(&session->options, err);
    if (!session->client) {
        return false;
    }
    const EcsdValue *description = ecsd_call_json(session->client, "describe", NULL);
    *err = *ecsd_error(session->client);
    session->methods = ecsd_get(kept_copy(&session->description, description), "methods");
    return description != NULL;
}

void session_close(Session *session) {
    ecsd_close(session->client);
    kept_free(&session->description);
    *session = (Session){session->options, .json = session->json};
}

bool session_complain(const Session *session) {
    const EcsdError *err = ecsd_error(session->client);
    return complain("%s [%s]", err->message, ecsd_code_name(err->code));
}

EcsdRequest *session_request(const Session *session, const char *method,
                             const EcsdValue *parameters) {
    EcsdRequest *request = ecsd_request(session->client, method);
    for (size_t i = 0; i < ecsd_size(parameters); i++) {
        const EcsdValue *name = ecsd_key_at(parameters, i);
        const EcsdValue *value = ecsd_at(parameters, i);
        // A result is printed whole, so streaming would change only how it travels.
        if (ecsd_text_is(name, "stream") && ecsd_bool(value)) {
            continue;
        }
        char key[128];
        snprintf(key, sizeof key, "%.*s", (int)ecsd_size(name), ecsd_bytes(name));
        ecsd_put_value(request, key, value);
    }
    return request;
}

// JSON has 64-bit integer fields as strings, and get_data does not say which they are. An empty
// query of the same fields does.
static const EcsdValue *fetch_fields(EcsdClient *client, const EcsdValue *world,
                                     const EcsdValue *entity) {
    const EcsdValue *data = ecsd_get(entity, "data");
    EcsdRequest *request = ecsd_request(client, "query");
    if (world) {
        ecsd_put_value(request, "world", world);
    }
    ecsd_put_value(request, "entity", ecsd_get(entity, "entity"));
    ecsd_put_uint(request, "limit", 0);
    ecsd_begin_list(request, "fields");
    for (size_t i = 0; i < ecsd_size(data); i++) {
        ecsd_put_value(request, NULL, ecsd_key_at(data, i));
    }
    ecsd_end(request);
    return ecsd_get(ecsd_call(request), "fields");
}

static void print_json(Session *session, const EcsdValue *parameters, const EcsdValue *result) {
    Kept entity = {0};
    const EcsdValue *fields = NULL;
    if (ecsd_get(result, "entity") && ecsd_get(result, "data")) {
        result = kept_copy(&entity, result);
        fields = fetch_fields(session->client, ecsd_get(parameters, "world"), result);
    }
    display_json(result, fields);
    kept_free(&entity);
}

bool session_transfer(Session *session, const char *method, const char *path,
                      const EcsdValue *parameters) {
    const EcsdValue *result = transfer_run(session, method, path, parameters);
    const EcsdValue *bytes = ecsd_get(result, "bytes");
    const EcsdValue *entities = ecsd_get(result, "entities");
    if (!result || (bytes && strcmp(path, "-") == 0)) {
        return result != NULL;
    }
    if (session->json) {
        print_json(session, parameters, result);
    } else if (bytes) {
        printf("wrote %" PRIu64 " bytes\n", ecsd_uint(bytes));
    } else {
        uint64_t count = ecsd_uint(entities) + ecsd_size(entities) / sizeof(EcsdEntity);
        printf("%sed %" PRIu64 " %s\n", method, count, count == 1 ? "entity" : "entities");
    }
    return true;
}

bool session_call(Session *session, const char *method, const EcsdValue *parameters) {
    const EcsdValue *result = ecsd_call(session_request(session, method, parameters));
    if (!result) {
        return session_complain(session);
    }
    if (session->json) {
        print_json(session, parameters, result);
    } else {
        display_result(result);
    }
    return true;
}
