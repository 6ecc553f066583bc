#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "client/c/state.h"
#include "client/c/tls.h"

__attribute__((format(printf, 3, 0))) static void record(EcsdClient *client, EcsdCode code,
                                                         const char *format, va_list arguments) {
    client->error.code = code;
    client->error.request = client->place;
    vsnprintf(client->error.message, sizeof client->error.message, format, arguments);
}

bool client_fail(EcsdClient *client, EcsdCode code, const char *format, ...) {
    if (client->error.code == ECSD_OK) {
        va_list arguments;
        va_start(arguments, format);
        record(client, code, format, arguments);
        va_end(arguments);
    }
    return false;
}

bool client_break(EcsdClient *client, const char *format, ...) {
    if (client->socket >= 0) {
        close(client->socket);
        client->socket = -1;
        tls_free(client->tls);
        client->tls = NULL;
        va_list arguments;
        va_start(arguments, format);
        record(client, ECSD_CONNECTION, format, arguments);
        va_end(arguments);
    }
    return false;
}

bool client_reject(EcsdClient *client, const char *what) {
    return client_break(client, "the other end does not speak ecsd's protocol: it sent %s", what);
}

const EcsdError *ecsd_error(const EcsdClient *client) {
    return &client->error;
}
