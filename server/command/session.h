// A Session is one client's conversation with the host, whatever carries it: frames go in, and
// replies collect in its outbox, in request order.
#ifndef ECSD_COMMAND_SESSION_H
#define ECSD_COMMAND_SESSION_H

#include "server/command/call.h"
#include "server/command/profile.h"
#include "server/command/receipts.h"

// The parts of a file that a client has sent so far.
typedef struct Upload {
    Block *block; // or NULL
    size_t bytes;
} Upload;

static inline void upload_clear(Upload *upload) {
    block_release(upload->block);
    *upload = (Upload){0};
}

// With this much unsent, a session takes no notifications, and its deltas merge.
#define NEWS_BACKLOG_BYTES ((size_t)1 << 20)

struct Session {
    Host *host;
    Outbox outbox;
    bool is_trusted;    // it gave a token, or needs none
    const Grant *grant; // the last that it was trusted with, or NULL
    bool speaks_json;   // so it takes no notifications, and values need their types beside them
    GSList *worlds;     // of HostedWorld: the ones that go when it does
    GHashTable *pins;   // by name; NULL until it has one
    Call suspended;     // while its `continuation` is set
    ClientProfile profile;
    Receipts receipts;
    Upload upload;
    GQueue followers; // of Follower
    uint64_t last_subscription;
    bool has_news; // some follower may have a notification
    // Asks whatever carries the session to give it a turn. May be NULL.
    void (*wake)(void *context);
    void *wake_context;
};

// For when something other than a request gives the session work to do or bytes to send.
static inline void session_wake(const Session *session) {
    if (session->wake != NULL) {
        session->wake(session->wake_context);
    }
}

void session_open(Session *session, Host *host, bool is_trusted);

// Trusts the session with a grant or, given NULL, makes it a guest. What it held under another
// grant goes, since a proxy may send several users' requests over one connection.
void session_authorize(Session *session, const Grant *grant);

// Forgets the replies that are unsent or unfinished, and so frees what they retain. It changes no
// world, so it is safe in the middle of another session's command.
void session_abandon_replies(Session *session);

// Also drops its `connection` worlds.
void session_close(Session *session);

// Runs one complete frame, in which the scanner counted `values`. The session must not be
// suspended. Returns false if the frame is no RPC message, after which the connection must close.
bool session_receive(Session *session, Text frame, size_t values);

// session_receive for a frame that is unpacked already.
bool session_run(Session *session, const Message *message);

// Answers with an error the request that starts with these bytes, without reading the rest.
// Returns false if they are not the start of a request.
bool session_refuse(Session *session, Text frame_start, const Error *err);

void session_respond_with_error(Session *session, uint64_t msgid, const Error *err);

static inline bool session_is_suspended(const Session *session) {
    return session->suspended.continuation != NULL;
}

// Whether session_resume would get anywhere.
static inline bool session_can_resume(const Session *session) {
    return session_is_suspended(session) && !call_should_yield(&session->suspended);
}

// Runs the next part of the suspended call.
void session_resume(Session *session);

// Whether session_tell_news would get anywhere. Nothing can be put inside a response.
static inline bool session_can_tell_news(const Session *session) {
    return session->has_news && !session->suspended.has_result &&
           outbox_bytes(&session->outbox) < NEWS_BACKLOG_BYTES;
}

// Queues its subscriptions' and observers' notifications.
void session_tell_news(Session *session);

#endif
