// An Exchange is one HTTP request and its response. One that needs the daemon's state is translated
// into MessagePack-RPC, runs through the connection's intake like any client's frames, and has its
// replies translated back.
#ifndef ECSD_NET_HTTP_EXCHANGE_H
#define ECSD_NET_HTTP_EXCHANGE_H

#include <glib.h>

#include "server/base/message.h"

typedef struct HttpClient HttpClient;

// Unpacked replies, each `[1, msgid, error, result]`, in the order of their requests. If the daemon
// is stopping, the last are missing.
typedef List Replies;

typedef struct Translation {
    const char *type; // of the response
    // Packs the requests that a body stands for. What it returns is given to the other two.
    void *(*ask)(Text body, msgpack_packer *requests);
    GBytes *(*answer)(const void *state, Replies replies);
    void (*free)(void *state);
} Translation;

typedef struct Response {
    unsigned status;
    const char *type;
    const char *headers; // further lines, each with its CRLF
    GBytes *body;
} Response;

typedef enum ExchangeStage {
    EXCHANGE_IDLE,
    EXCHANGE_RECEIVING,
    EXCHANGE_RUNNING,
    EXCHANGE_RESPONDING,
} ExchangeStage;

// Zeroed memory is an idle exchange.
typedef struct Exchange {
    ExchangeStage stage;
    char *origin; // of the page that asks, once it is allowed; or NULL
    bool is_head;
    bool has_unread_body;
    bool is_last;      // the socket closes after it
    bool is_too_large; // its replies are being dropped
    GString *buffer;   // the request's body, then the replies, then the response's head
    const Translation *translation;
    void *state;
    GBytes *body; // of the response
    size_t sent_bytes;
} Exchange;

void exchange_begin(HttpClient *client, bool has_body, bool is_head);
void exchange_clear(HttpClient *client);

// The ways on from the headers. Responding takes the body. Refusing sends the error in JSON-RPC's
// form, ends the connection, and is false.
void exchange_respond(HttpClient *client, Response response);
bool exchange_refuse(HttpClient *client, unsigned status, const char *headers, const Error *err);
void exchange_run(HttpClient *client, const Translation *translation);
void exchange_await_json(HttpClient *client, bool client_awaits_leave);

// For libwebsockets' callbacks. Ending returns false if the socket must close.
void exchange_receive(HttpClient *client, Text bytes);
bool exchange_end_body(HttpClient *client);

// The connection's turn to send: collects replies, and sends the response once there is one.
void exchange_send(HttpClient *client);

#endif
