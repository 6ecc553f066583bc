// Nothing that tells of a durable world leaves a session's outbox until the log has kept what it
// tells of: neither the reply to a write, nor another client's read of it, nor a notification. A
// Receipt holds back such bytes, and with them all that is queued behind.
#ifndef ECSD_COMMAND_RECEIPTS_H
#define ECSD_COMMAND_RECEIPTS_H

#include "server/command/host.h"

// Where some bytes in an outbox come from.
typedef struct Telling {
    size_t start;   // the outbox's bytes before them
    bool is_answer; // they are a whole response, so an error can take their place
    uint64_t msgid;
    bool insists; // on a sync, even in a world that has `sync: "tick"`
} Telling;

// Zeroed memory is an empty queue.
typedef struct Receipts {
    GArray *queue; // of Receipt, in the outbox's order; or NULL
    GList link;    // among the host's waiting sessions
    bool is_lost;  // bytes can neither be sent nor replaced, so the connection must close
} Receipts;

// A dropped world's removal was synced at once, and a read-only one shows only what was kept.
static inline bool hosted_needs_receipts(const HostedWorld *hosted) {
    return hosted != NULL && hosted->log != NULL && !hosted->is_dropped && !hosted->is_read_only;
}

// Holds back what was just queued, until the log has kept the world as it is now.
void receipts_add(Session *session, Log *log, Telling telling);

// Likewise for what the caller queues next, such as a notification. If the log fails instead, the
// connection closes.
void session_await_world(Session *session, const HostedWorld *hosted);

// Releases what the logs have kept since, and answers with `storage` what they have lost.
void receipts_settle(Host *host);

void receipts_clear(Session *session);

#endif
