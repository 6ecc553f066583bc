// An Inbox holds the bytes that a connection has received and not yet run. It is one mapping, which
// grows in place as bytes really arrive, never for a length that a header merely claims.
#ifndef ECSD_NET_INBOX_H
#define ECSD_NET_INBOX_H

#include "server/base/pool.h"
#include "server/base/text.h"

typedef struct Inbox {
    Pool *pool;
    char *data;
    size_t capacity;
    size_t start, end; // of the bytes not yet run
} Inbox;

void inbox_init(Inbox *inbox, Pool *pool);
void inbox_destroy(Inbox *inbox);

static inline Text inbox_pending(const Inbox *inbox) {
    return (Text){inbox->data + inbox->start, inbox->end - inbox->start};
}

static inline bool inbox_is_full(const Inbox *inbox) {
    return inbox->end == inbox->capacity;
}

static inline void inbox_consume(Inbox *inbox, size_t bytes) {
    inbox->start += bytes;
}

// Makes room to read the rest of a frame that has at least `frame_bytes`. Fails with `limit` if the
// budget has none.
bool inbox_make_room(Inbox *inbox, size_t frame_bytes, Error *err);

// For a transport that cannot read straight into the inbox. It grows, unasked, by what does not
// fit.
void inbox_append(Inbox *inbox, Text bytes);

// The memory beyond what an idle connection keeps.
size_t inbox_extra_bytes(const Inbox *inbox);

// Gives that memory back, if what is pending fits without it.
void inbox_shrink(Inbox *inbox);

#endif
