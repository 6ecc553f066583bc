#include "server/net/http/http.h"

#include <dlfcn.h>
#include <fcntl.h>

#include "server/net/endpoint.h"
#include "server/net/http/client.h"
#include "server/net/http/routes.h"
#include "server/net/http/websocket.h"

// What a callback returns to have libwebsockets close the socket.
#define HANG_UP (-1)

void client_write(HttpClient *client, size_t bytes, enum lws_write_protocol framing) {
    Connection *connection = &client->connection;
    if (lws_write(client->socket, (unsigned char *)client_piece(client), bytes, framing) < 0) {
        connection_close(connection);
        return;
    }
    connection_note_sent(connection, bytes);
    // libwebsockets keeps what the socket did not take, and calls back once that has gone too.
    connection->is_blocked = lws_partial_buffered(client->socket);
}

static void update_reading(Connection *connection) {
    HttpClient *client = (HttpClient *)connection;
    if (client->is_websocket && client->socket != NULL) {
        websocket_update_reading(client);
    }
}

static void send_replies(Connection *connection) {
    HttpClient *client = (HttpClient *)connection;
    if (client->socket == NULL) {
        connection_close(connection);
    } else {
        (client->is_websocket ? websocket_send : exchange_send)(client);
    }
}

static void shut_down(Connection *connection) {
    HttpClient *client = (HttpClient *)connection;
    if (client->is_websocket) {
        websocket_shut_down(client);
    } else {
        shutdown(lws_get_socket_fd(client->socket), SHUT_WR);
    }
}

static void close_socket(Connection *connection) {
    HttpClient *client = (HttpClient *)connection;
    exchange_clear(client);
    if (client->socket != NULL) {
        // This may be inside one of the socket's callbacks, so it closes on a timer, which
        // libwebsockets starts only when it is woken.
        lws_set_timeout(client->socket, PENDING_TIMEOUT_KILLED_BY_PARENT, LWS_TO_KILL_ASYNC);
        lws_cancel_service_pt(client->socket);
    }
}

static const Transport HTTP = {update_reading, send_replies, shut_down, close_socket};

// A turn comes between the closing of a socket and its destruction, and must not use it.
static void on_closed(HttpClient *client) {
    client->socket = NULL;
    if (!client->connection.is_closed) {
        connection_note_writable(&client->connection);
        connection_note_end(&client->connection);
    }
}

static bool on_upgrade(HttpClient *client, char *protocol) {
    if (g_ascii_strcasecmp(protocol, "h2c") == 0) {
        // Java's client and `curl --http2` offer HTTP/2, which would bypass our connections. There
        // is no return value that declines an offer, but an empty one is passed over.
        protocol[0] = '\0';
        return true;
    }
    return g_ascii_strcasecmp(protocol, "websocket") == 0 && route_upgrade(client);
}

// Returns whether the socket stays open.
static bool handle(HttpClient *client, enum lws_callback_reasons reason, void *data, size_t size) {
    switch (reason) {
    case LWS_CALLBACK_HTTP:
        route_request(client, (Text){data, size});
        return true;
    case LWS_CALLBACK_HTTP_BODY:
        exchange_receive(client, (Text){data, size});
        return true;
    case LWS_CALLBACK_HTTP_BODY_COMPLETION:
        return exchange_end_body(client);
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        return on_upgrade(client, data);
    case LWS_CALLBACK_ESTABLISHED:
        client->is_websocket = true;
        client->connection.session.profile.transport = "websocket";
        return true;
    case LWS_CALLBACK_RECEIVE:
        return websocket_receive(client, (Text){data, size});
    case LWS_CALLBACK_HTTP_WRITEABLE:
    case LWS_CALLBACK_SERVER_WRITEABLE:
        connection_note_writable(&client->connection);
        return true;
    default:
        return true;
    }
}

static int on_event(struct lws *socket, enum lws_callback_reasons reason, void *unused, void *data,
                    size_t size) {
    (void)unused;
    HttpClient *client = socket != NULL ? lws_get_opaque_user_data(socket) : NULL;
    if (client == NULL) {
        return 0;
    }
    switch (reason) {
    case LWS_CALLBACK_CLOSED:
    case LWS_CALLBACK_CLOSED_HTTP:
        on_closed(client);
        return 0;
    case LWS_CALLBACK_WSI_DESTROY:
        on_closed(client);
        connection_release(&client->connection);
        return 0;
    default:
        return !client->connection.is_closed && handle(client, reason, data, size) ? 0 : HANG_UP;
    }
}

static void free_handle(uv_handle_t *handle) {
    g_free(handle);
}

// libuv gives up no descriptor that it accepted, so this returns a duplicate, or -1.
static int accept_descriptor(uv_stream_t *listener) {
    uv_tcp_t *tcp = g_new(uv_tcp_t, 1);
    uv_os_fd_t accepted = -1;
    uv_tcp_init(listener->loop, tcp);
    if (uv_accept(listener, (uv_stream_t *)tcp) == 0) {
        uv_tcp_nodelay(tcp, true);
        uv_fileno((uv_handle_t *)tcp, &accepted);
    }
    int descriptor = accepted >= 0 ? fcntl(accepted, F_DUPFD_CLOEXEC, 0) : -1;
    uv_close((uv_handle_t *)tcp, free_handle);
    return descriptor;
}

void http_accept(uv_stream_t *listener, bool is_trusted) {
    Server *server = listener->loop->data;
    int descriptor = accept_descriptor(listener);
    struct lws *socket =
        descriptor >= 0 ? lws_adopt_socket_vhost(server->http->vhost, descriptor) : NULL;
    if (socket == NULL) {
        return;
    }
    HttpClient *client = g_new0(HttpClient, 1);
    client->socket = socket;
    client->needs_token = !is_trusted;
    lws_set_opaque_user_data(socket, client);
    // Trust is given to each request, so a socket that sends none runs out of time.
    connection_open(&client->connection, server, &HTTP, false);
    client->connection.session.profile.transport = "http";
    client->connection.session.profile.address = endpoint_of_peer(descriptor);
    connection_start(&client->connection);
}

// A request in the clear is let through, so that routes.c can refuse it with a reason.
static void add_tls(struct lws_context_creation_info *settings, const Tls *tls) {
    settings->options |= LWS_SERVER_OPTION_ALLOW_NON_SSL_ON_SSL_PORT |
                         LWS_SERVER_OPTION_ALLOW_HTTP_ON_HTTPS_LISTENER;
    settings->ssl_cert_filepath = tls->files.certificate;
    settings->ssl_private_key_filepath = tls->files.key;
    settings->ssl_options_set = TLS_OLD_VERSIONS_OFF;
    // HTTP/2 would bypass our connections.
    settings->alpn = "http/1.1";
}

bool http_open(Server *server, const Access *access, Error *err) {
    static const struct lws_protocols PROTOCOLS[] = {
        {"ecsd", on_event, .rx_buffer_size = PIECE_BYTES},
        {0},
    };
    // By default a WebSocket that reads nothing for five minutes is dropped.
    static const lws_retry_bo_t NO_PINGS = {0};
    Http *http = server->http = g_new0(Http, 1);
    http->access = *access;
    struct lws_context_creation_info settings = {
        .options = LWS_SERVER_OPTION_LIBUV | LWS_SERVER_OPTION_EXPLICIT_VHOSTS,
        .foreign_loops = (void *[]){&server->loop},
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .protocols = PROTOCOLS,
        .pcontext = &http->context,
        .gid = -1,
        .uid = -1,
        .pt_serv_buf_size = PIECE_BYTES,
        .max_http_header_data2 = LIMIT_HTTP_HEADER_BYTES,
        .timeout_secs = LIMIT_GUEST_MS / 1000,
        .keepalive_timeout = LIMIT_GUEST_MS / 1000,
        .retry_and_idle_policy = &NO_PINGS,
    };
    if (server->tls != NULL) {
        add_tls(&settings, server->tls);
    }
    // Its log would repeat whatever a stranger sends.
    lws_set_log_level(0, NULL);
    http->context = lws_create_context(&settings);
    http->vhost = http->context != NULL ? lws_create_vhost(http->context, &settings) : NULL;
    return http->vhost != NULL ||
           FAIL(err, ECSD_CONNECTION,
                "cannot start libwebsockets; install its libuv plugin (libwebsockets-evlib-uv), or "
                "give --http off");
}

void http_close(Server *server) {
    if (server->http == NULL) {
        return;
    }
    // Version 4.1 unloads its libuv plugin from inside one of that plugin's callbacks.
    dlopen("libwebsockets-evlib_uv.so", RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
    // The first call closes its handles. Some versions then need a second to free it.
    for (int call = 0; call < 2 && server->http->context != NULL; call++) {
        lws_context_destroy(server->http->context);
        uv_run(&server->loop, UV_RUN_NOWAIT);
        uv_run(&server->loop, UV_RUN_NOWAIT);
    }
    g_free(g_steal_pointer(&server->http));
}
