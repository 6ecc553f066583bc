#include "server/net/http/routes.h"

#include "server/net/http/assets.h"
#include "server/net/http/metrics.h"

// Empty if the request has none, or one that is longer than any that could be right.
typedef struct Header {
    char text[2 * KIB];
} Header;

static Header get_header(const HttpClient *client, enum lws_token_indexes name) {
    Header header;
    if (lws_hdr_copy(client->socket, header.text, sizeof header.text, name) <= 0) {
        header.text[0] = '\0';
    }
    g_strstrip(header.text);
    return header;
}

static bool has_header(const HttpClient *client, enum lws_token_indexes name) {
    return lws_hdr_total_length(client->socket, name) > 0;
}

static bool check_access(HttpClient *client, Error *err) {
    const Access *access = &client->connection.server->http->access;
    Header host = get_header(client, WSI_TOKEN_HOST);
    Header origin = get_header(client, WSI_TOKEN_ORIGIN);
    bool is_from_page = has_header(client, WSI_TOKEN_ORIGIN);
    struct sockaddr_storage reached = {0};
    getsockname(lws_get_socket_fd(client->socket), (struct sockaddr *)&reached,
                &(socklen_t){sizeof reached});
    if (!access_check_host(access, host.text, (struct sockaddr *)&reached, err) ||
        (is_from_page && !access_check_origin(access, origin.text, host.text, err))) {
        return false;
    }
    client->exchange.origin = is_from_page ? g_strdup(origin.text) : NULL;
    return true;
}

static const Grant *find_grant(const HttpClient *client) {
    const Host *host = &client->connection.server->host;
    if (!client->needs_token) {
        return &host->full_grant;
    }
    const char scheme[] = "Bearer ";
    Header value = get_header(client, WSI_TOKEN_HTTP_AUTHORIZATION);
    return g_ascii_strncasecmp(value.text, scheme, strlen(scheme)) == 0
               ? host_find_grant(host, text_from(g_strchug(value.text + strlen(scheme))))
               : NULL;
}

// What every request must pass. It gives the session the trust that this request has earned.
static bool admit(HttpClient *client) {
    Error err;
    if (client->connection.server->tls != NULL && !lws_is_ssl(client->socket)) {
        error_set(&err, ECSD_BAD_REQUEST, "this port takes TLS; connect with https:// or wss://");
        return exchange_refuse(client, HTTP_STATUS_BAD_REQUEST, "", &err);
    }
    if (!check_access(client, &err)) {
        return exchange_refuse(client, HTTP_STATUS_FORBIDDEN, "", &err);
    }
    if (!connection_check_room(&client->connection, &err)) {
        return exchange_refuse(client, HTTP_STATUS_SERVICE_UNAVAILABLE, "", &err);
    }
    session_authorize(&client->connection.session, find_grant(client));
    return true;
}

static bool require_token(HttpClient *client) {
    if (client->connection.session.is_trusted) {
        return true;
    }
    Error err;
    error_set(&err, ECSD_UNAUTHORIZED,
              "send the header 'Authorization: Bearer TOKEN', with the token from the daemon's "
              "token file");
    return exchange_refuse(client, HTTP_STATUS_UNAUTHORIZED, "WWW-Authenticate: Bearer\r\n", &err);
}

static bool require_method(HttpClient *client, bool is_right, const char *method) {
    if (is_right) {
        return true;
    }
    Error err;
    error_set(&err, ECSD_BAD_REQUEST, "this path takes %s", method);
    g_autofree char *allow = g_strdup_printf("Allow: %s\r\n", method);
    return exchange_refuse(client, HTTP_STATUS_METHOD_NOT_ALLOWED, allow, &err);
}

static bool require_get(HttpClient *client) {
    bool is_get = has_header(client, WSI_TOKEN_GET_URI) || client->exchange.is_head;
    return require_method(client, is_get && !client->exchange.has_unread_body, "GET, HEAD");
}

static bool refuse_path(HttpClient *client, Text path, const char *expected) {
    Error err;
    error_set(&err, ECSD_NOT_FOUND, "nothing is at '%.*s'; %s", TEXT_ARGS(path), expected);
    return exchange_refuse(client, HTTP_STATUS_NOT_FOUND, "", &err);
}

static void route_json_rpc(HttpClient *client, const char *length) {
    guint64 bytes = 0;
    Error err;
    if (has_header(client, WSI_TOKEN_HTTP_TRANSFER_ENCODING) ||
        !g_ascii_string_to_unsigned(length, 10, 0, INT64_MAX, &bytes, NULL)) {
        error_set(&err, ECSD_BAD_REQUEST, "send the body whole, with its Content-Length");
        exchange_refuse(client, HTTP_STATUS_LENGTH_REQUIRED, "", &err);
    } else if (bytes > LIMIT_JSON_BYTES) {
        error_set(&err, ECSD_LIMIT, "a JSON request has at most %zu bytes; MessagePack takes more",
                  LIMIT_JSON_BYTES);
        exchange_refuse(client, HTTP_STATUS_REQ_ENTITY_TOO_LARGE, "", &err);
    } else {
        exchange_await_json(client, has_header(client, WSI_TOKEN_HTTP_EXPECT));
    }
}

static void respond_with_text(HttpClient *client, const char *type, const char *headers,
                              Text content) {
    exchange_respond(client, (Response){HTTP_STATUS_OK, type, headers,
                                        g_bytes_new_static(content.data, content.size)});
}

// A browser asks this before it lets an allowed page from elsewhere send the token.
static void answer_preflight(HttpClient *client) {
    respond_with_text(client, "text/plain",
                      "Access-Control-Allow-Methods: GET, POST\r\n"
                      "Access-Control-Allow-Headers: Authorization, Content-Type\r\n"
                      "Access-Control-Max-Age: 600\r\n",
                      TEXT(""));
}

void route_request(HttpClient *client, Text path) {
    Header length = get_header(client, WSI_TOKEN_HTTP_CONTENT_LENGTH);
    bool is_post = has_header(client, WSI_TOKEN_POST_URI);
    exchange_begin(client,
                   has_header(client, WSI_TOKEN_HTTP_CONTENT_LENGTH) ? strcmp(length.text, "0") != 0
                                                                     : is_post,
                   has_header(client, WSI_TOKEN_HEAD_URI));
    Asset asset;
    if (!admit(client)) {
        return;
    }
    if (has_header(client, WSI_TOKEN_OPTIONS_URI)) {
        answer_preflight(client);
    } else if (text_equal(path, TEXT("/rpc"))) {
        if (require_method(client, is_post, "POST") && require_token(client)) {
            route_json_rpc(client, length.text);
        }
    } else if (text_equal(path, TEXT("/metrics"))) {
        if (require_get(client) && require_token(client)) {
            exchange_run(client, &METRICS);
        }
    } else if (text_equal(path, TEXT("/healthz"))) {
        if (require_get(client)) {
            respond_with_text(client, "text/plain", "", TEXT("ok\n"));
        }
    } else if (!asset_find(path, &asset)) {
        refuse_path(client, path, "there are /, /rpc, /metrics and /healthz");
    } else if (require_get(client)) {
        respond_with_text(client, asset.type, ASSET_HEADERS, asset.content);
    }
}

bool route_upgrade(HttpClient *client) {
    Header path = get_header(client, WSI_TOKEN_GET_URI);
    return admit(client) && (strcmp(path.text, "/rpc") == 0 ||
                             refuse_path(client, text_from(path.text), "the WebSocket is at /rpc"));
}
