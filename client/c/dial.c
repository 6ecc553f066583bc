#include "client/c/dial.h"

#include <errno.h>
#include <limits.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include "client/c/socket.h"
#include "client/c/tls.h"
#include "proto/address.h"
#include "proto/trim.h"

#define MAX_TOKEN_BYTES 4096

static bool skip_prefix(const char **text, const char *prefix) {
    bool found = strncasecmp(*text, prefix, strlen(prefix)) == 0;
    *text += found ? strlen(prefix) : 0;
    return found;
}

// Returns 0, or the errno value that says why not.
static int connect_to(EcsdClient *client, const struct sockaddr *address, socklen_t size) {
    int opened = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (opened < 0) {
        return errno;
    }
    int cause = connect(opened, address, size) == 0 ? 0 : errno;
    if (cause == EINPROGRESS) {
        cause = ETIMEDOUT;
        if (socket_poll(opened, POLLOUT, client->timeout_ms) > 0) {
            getsockopt(opened, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause});
        }
    }
    if (cause == 0) {
        client->socket = opened;
    } else {
        close(opened);
    }
    return cause;
}

static bool connected(EcsdClient *client, const char *url, int cause) {
    bool nobody_there = cause == ECONNREFUSED || cause == ENOENT;
    return cause == 0 || client_fail(client, ECSD_CONNECTION, "cannot connect to %s: %s%s", url,
                                     strerror(cause), nobody_there ? "; is ecsd running?" : "");
}

static bool bad_url(EcsdClient *client, const char *url, const char *reason) {
    return client_fail(client, ECSD_BAD_REQUEST, "bad URL '%.300s': %s", url, reason);
}

static bool dial_unix(EcsdClient *client, const char *url, const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (*path == '\0' || strlen(path) >= sizeof address.sun_path) {
        return bad_url(client, url, "a socket's path must have 1 to 107 bytes");
    }
    memcpy(address.sun_path, path, strlen(path) + 1);
    return connected(client, url, connect_to(client, (struct sockaddr *)&address, sizeof address));
}

static bool parse_host_and_port(EcsdClient *client, const char *url, const char *host_and_port,
                                Address *address) {
    const char *slash = strchrnul(host_and_port, '/');
    if (*slash && slash[1]) {
        return bad_url(client, url, "expected tcp://HOST:PORT, tls://HOST:PORT or unix:///PATH");
    }
    char text[sizeof(Address) + 8];
    snprintf(text, sizeof text, "%.*s", (int)(slash - host_and_port), host_and_port);
    const char *problem = address_parse(text, address);
    return !problem || bad_url(client, url, problem);
}

static bool dial_tcp(EcsdClient *client, const char *url, const Address *address,
                     bool *is_loopback) {
    struct addrinfo *found;
    int status = getaddrinfo(address->host, address->port,
                             &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status != 0) {
        return client_fail(client, ECSD_CONNECTION, "cannot find the host '%s': %s", address->host,
                           gai_strerror(status));
    }
    int cause = EHOSTUNREACH;
    for (const struct addrinfo *each = found; each && cause != 0; each = each->ai_next) {
        cause = connect_to(client, each->ai_addr, each->ai_addrlen);
        *is_loopback = address_is_loopback(each->ai_addr);
    }
    freeaddrinfo(found);
    if (cause == 0) {
        setsockopt(client->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        setsockopt(client->socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    }
    return connected(client, url, cause);
}

// An empty variable counts as unset.
static const char *environment(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

bool dial(EcsdClient *client, const EcsdOptions *options, Route *route) {
    const char *url = options->url ? options->url : environment("ECSD_URL");
    url = url ? url : "tcp://" ECSD_DEFAULT_ADDRESS;
    const char *rest = url;
    *route = (Route){0};
    if (skip_prefix(&rest, "unix://") || skip_prefix(&rest, "unix:")) {
        return dial_unix(client, url, rest);
    }
    bool is_tls = !skip_prefix(&rest, "tcp://") && skip_prefix(&rest, "tls://");
    Address address;
    if (!parse_host_and_port(client, url, rest, &address) ||
        !dial_tcp(client, url, &address, &route->is_loopback)) {
        return false;
    }
    route->is_exposed = !is_tls && !route->is_loopback;
    const char *ca_file = options->ca_file ? options->ca_file : environment("ECSD_CA_FILE");
    return !is_tls || tls_start(client, address.host, ca_file);
}

static char *trimmed_copy(const char *text) {
    size_t size = strlen(text);
    trim_bom(&text, &size);
    trim_space(&text, &size);
    return size > 0 ? strndup(text, size) : NULL;
}

static char *read_token_file(char *source, size_t source_bytes) {
    const char *state = environment("XDG_STATE_HOME");
    const char *home = environment("HOME");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s/ecsd/token",
             state  ? state
             : home ? home
                    : "",
             state ? "" : "/.local/state");
    FILE *file = fopen(path, "re");
    if (!file) {
        snprintf(source, source_bytes, "ECSD_TOKEN is not set, and %.200s cannot be read: %s", path,
                 strerror(errno));
        return NULL;
    }
    char text[MAX_TOKEN_BYTES + 1];
    text[fread(text, 1, MAX_TOKEN_BYTES, file)] = '\0';
    fclose(file);
    snprintf(source, source_bytes, "the token came from %.200s", path);
    return trimmed_copy(text);
}

char *dial_token(const char *given, bool is_loopback, char *source, size_t source_bytes) {
    const char *token = given ? given : environment("ECSD_TOKEN");
    if (!token && is_loopback) {
        return read_token_file(source, source_bytes);
    }
    snprintf(source, source_bytes, "%s",
             given   ? "the token came from the program"
             : token ? "the token came from ECSD_TOKEN"
                     : "set ECSD_TOKEN: the token file is read only for a loopback address");
    return token ? trimmed_copy(token) : NULL;
}

bool dial_check_token(EcsdClient *client, const char *token, Route route) {
    return !token || !route.is_exposed ||
           client_break(client, "a token would leave this machine in the clear; use tls://");
}
