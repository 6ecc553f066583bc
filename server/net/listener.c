#include "server/net/listener.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "proto/address.h"
#include "server/net/endpoint.h"
#include "server/net/http/http.h"
#include "server/net/stream.h"
#include "server/net/tls_stream.h"

#define BACKLOG 4096

typedef struct Listener {
    Stream socket;
    void (*accept)(uv_stream_t *listener, bool is_trusted);
    bool is_trusted;
} Listener;

static void on_client(uv_stream_t *socket, int status) {
    const Listener *listener = (Listener *)socket;
    if (status == 0) {
        listener->accept(socket, listener->is_trusted);
    }
}

static Stream *add_listener(Server *server, Listener listener) {
    server->listeners = g_slist_prepend(server->listeners, g_memdup2(&listener, sizeof listener));
    return server->listeners->data;
}

static bool refuse(const char *place, const char *reason, Error *err) {
    return FAIL(err, ECSD_CONNECTION, "cannot listen on %s: %s", place, reason);
}

static bool resolve_address(Server *server, const char *text, bool needs_token,
                            struct sockaddr_storage *resolved, Error *err) {
    Address address;
    const char *problem = address_parse(text, &address);
    if (problem != NULL) {
        return refuse(text, problem, err);
    }
    uv_getaddrinfo_t lookup;
    int status = uv_getaddrinfo(&server->loop, &lookup, NULL, address.host, address.port,
                                &(struct addrinfo){.ai_socktype = SOCK_STREAM});
    if (status < 0) {
        return refuse(text, uv_strerror(status), err);
    }
    memcpy(resolved, lookup.addrinfo->ai_addr, lookup.addrinfo->ai_addrlen);
    uv_freeaddrinfo(lookup.addrinfo);
    if (address_is_loopback((struct sockaddr *)resolved)) {
        return true;
    }
    if (!needs_token) {
        return refuse(text, "--no-auth is only for a loopback address", err);
    }
    return server->tls != NULL ||
           refuse(text, "beyond loopback it needs TLS; give --tls-cert and --tls-key", err);
}

static void announce(Server *server, const char *scheme, const uv_handle_t *listener) {
    uv_os_fd_t socket = -1;
    uv_fileno(listener, &socket);
    g_autofree char *endpoint = endpoint_of_self(socket);
    printf("listening %s://%s\n", scheme, endpoint);
    if (g_str_has_prefix(scheme, "http")) {
        server->host.http_url = g_strconcat(scheme, "://", endpoint, NULL);
    }
}

static bool listen_on_port(Server *server, const char *scheme, const char *address, Listener kind,
                           Error *err) {
    struct sockaddr_storage resolved;
    if (!resolve_address(server, address, !kind.is_trusted, &resolved, err)) {
        return false;
    }
    Stream *listener = add_listener(server, kind);
    uv_tcp_init(&server->loop, &listener->tcp);
    int status = uv_tcp_bind(&listener->tcp, (struct sockaddr *)&resolved, 0);
    if (status == 0) {
        status = uv_listen(&listener->stream, BACKLOG, on_client);
    }
    if (status < 0) {
        return refuse(address, uv_strerror(status), err);
    }
    announce(server, scheme, (uv_handle_t *)listener);
    return true;
}

bool listen_on_tcp(Server *server, const char *address, bool needs_token, Error *err) {
    Listener kind = {.accept = server->tls != NULL ? tls_stream_accept : stream_accept,
                     .is_trusted = !needs_token};
    return listen_on_port(server, server->tls != NULL ? "tls" : "tcp", address, kind, err);
}

bool listen_on_http(Server *server, const Access *access, bool needs_token, Error *err) {
    Listener kind = {.accept = http_accept, .is_trusted = !needs_token};
    return http_open(server, access, err) &&
           listen_on_port(server, server->tls != NULL ? "https" : "http", access->address, kind,
                          err);
}

static void remove_if_abandoned(const struct sockaddr_un *address) {
    struct stat status;
    if (lstat(address->sun_path, &status) < 0 || !S_ISSOCK(status.st_mode)) {
        return;
    }
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (probe >= 0) {
        if (connect(probe, (const struct sockaddr *)address, sizeof *address) < 0 &&
            errno == ECONNREFUSED) {
            unlink(address->sun_path);
        }
        close(probe);
    }
}

bool listen_on_unix(Server *server, const char *path, Error *err) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (path[0] == '\0' ||
        g_strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path) {
        return refuse(path, "a socket's path has from 1 to 107 bytes", err);
    }
    remove_if_abandoned(&address);
    Stream *listener =
        add_listener(server, (Listener){.accept = stream_accept, .is_trusted = true});
    uv_pipe_init(&server->loop, &listener->pipe, false);
    mode_t old_mask = umask(0177);
    int status = uv_pipe_bind(&listener->pipe, path);
    umask(old_mask);
    if (status == 0) {
        status = uv_listen(&listener->stream, BACKLOG, on_client);
    }
    if (status < 0) {
        // libuv reports a missing directory as a lack of permission.
        return refuse(path,
                      status == UV_EACCES ? "its directory is missing or cannot be written"
                                          : uv_strerror(status),
                      err);
    }
    char *absolute = g_canonicalize_filename(path, NULL);
    printf("listening unix://%s\n", absolute);
    g_free(absolute);
    return true;
}

static void free_listener(uv_handle_t *handle) {
    g_free(handle);
}

static void close_listener(void *listener) {
    uv_close(listener, free_listener);
}

void listeners_close(Server *server) {
    g_slist_free_full(g_steal_pointer(&server->listeners), close_listener);
}
