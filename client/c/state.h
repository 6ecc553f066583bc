// What a client holds, and how it records failures.
//
// Requests are encoded into one buffer and queued as Pending entries. Replies come in request
// order, so the oldest entry always describes the next one. Nothing is resumable: once a message
// has begun to arrive it is read to its end, which is safe in the middle of a send because the
// daemon finishes a reply whether or not it is reading.
#ifndef ECSD_CLIENT_STATE_H
#define ECSD_CLIENT_STATE_H

#include <msgpack.h>

#include "client/c/request.h"
#include "ecsd/ecsd.h"

typedef struct Pending Pending;
typedef struct Tls Tls;
typedef struct Watcher Watcher;

// Consumes one result from the input. False only if the connection failed.
typedef bool ReadResult(EcsdClient *client, const Pending *pending);

struct Pending {
    ReadResult *read; // NULL passes over the result
    void *target;
    size_t target_count;
    EcsdOnReply *callback;
    size_t place; // in its pipeline
};

// A ring of the requests that await replies, indexed by msgid.
typedef struct Awaited {
    Pending *entries;
    uint32_t capacity; // a power of two
    uint32_t oldest_msgid, next_msgid;
} Awaited;

typedef struct Input {
    char *bytes;
    size_t start, end, capacity;
    msgpack_zone *zone; // holds what was unpacked from the current message or slice
    bool zone_has_columns;
} Input;

struct EcsdClient {
    int socket; // -1 once the connection has failed
    Tls *tls;   // NULL in the clear, and once the connection has failed
    int timeout_ms;
    bool spins;
    bool pipelining;
    bool receiving; // so a call now would come from a callback
    char *world;
    EcsdRequest request;
    Awaited awaited;
    Input input;
    EcsdValue result; // of ecsd_call
    EcsdOnNotification *on_notification;
    void *notification_context;
    Watcher *watchers;
    size_t calls; // since the pipeline began
    size_t place; // of the call that a failure now belongs to
    EcsdError error;
};

// Records a failure, unless an earlier one of this call or pipeline stands. Returns false.
bool client_fail(EcsdClient *client, EcsdCode code, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));

// Closes the connection and records why, unless it is closed already. Returns false.
bool client_break(EcsdClient *client, const char *format, ...)
    __attribute__((format(printf, 2, 3), cold));

// client_break for a reply that does not follow the protocol.
bool client_reject(EcsdClient *client, const char *what) __attribute__((cold));

// Forgets the last call's failure, unless the connection is gone or a pipeline or call is under
// way.
static inline void client_begin_call(EcsdClient *client) {
    if (!client->pipelining && !client->receiving) {
        client->calls = 0;
        if (client->socket >= 0) {
            client->error.code = ECSD_OK;
            client->error.message[0] = '\0';
        }
    }
}

// False, with the error set, in a callback or once the connection has failed.
static inline bool client_allows_call(EcsdClient *client) {
    if (client->receiving) {
        return client_fail(client, ECSD_BAD_REQUEST, "a callback may not make calls on its client");
    }
    return client->socket >= 0;
}

#endif
