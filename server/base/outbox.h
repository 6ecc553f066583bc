// An Outbox is a queue of bytes waiting to be sent: small copies in buffers of its own, between
// runs of retained blocks. It knows nothing of sockets. Queued bytes never move, so a write may be
// in flight while more are added.
#ifndef ECSD_BASE_OUTBOX_H
#define ECSD_BASE_OUTBOX_H

#include <msgpack.h>

#include "server/base/block.h"

typedef struct Segment {
    Block *block; // held
    const char *data;
    size_t bytes;
    bool is_copy;
} Segment;

typedef struct Outbox {
    Pool *pool;
    msgpack_packer packer; // packs into this outbox, which therefore must not be moved
    Block *segments;       // of Segment; those before `first` are sent
    size_t first, count;
    Block *buffer;            // where copies go
    char *start, *next, *end; // start..next is queued but not yet a segment; next..end is free
    size_t segment_bytes;     // in segments
    size_t copied_bytes;      // the part of those that is copies
    size_t sent_bytes;        // since it was last empty
    size_t withheld_from;     // as `sent_bytes` counts: what must not be sent yet; or SIZE_MAX
} Outbox;

void outbox_init(Outbox *outbox, Pool *pool);

Outbox *outbox_new(Pool *pool);
void outbox_free(Outbox *outbox);

// Drops all that is queued. The outbox can be used again.
void outbox_clear(Outbox *outbox);

static inline size_t outbox_bytes(const Outbox *outbox) {
    return outbox->segment_bytes + (size_t)(outbox->next - outbox->start);
}

// How many of the queue's first bytes a transport may send.
static inline size_t outbox_sendable_bytes(const Outbox *outbox) {
    size_t released_bytes = outbox->withheld_from - outbox->sent_bytes;
    return released_bytes < outbox_bytes(outbox) ? released_bytes : outbox_bytes(outbox);
}

// The memory that the queue adds to the daemon's, as opposed to sharing it with a world.
static inline size_t outbox_own_bytes(const Outbox *outbox) {
    return outbox->copied_bytes + (size_t)(outbox->next - outbox->start) +
           (outbox->count - outbox->first) * sizeof(Segment);
}

void outbox_add_buffer(Outbox *outbox, size_t bytes);

// Queues `bytes` unaligned bytes, which the caller fills in before anything is sent.
static inline void *outbox_extend(Outbox *outbox, size_t bytes) {
    if (__builtin_expect(bytes >= (size_t)(outbox->end - outbox->next), 0)) {
        outbox_add_buffer(outbox, bytes);
    }
    outbox->next += bytes;
    return outbox->next - bytes;
}

void outbox_write(Outbox *outbox, const void *data, size_t bytes);

// Queues part of a block without copying it, unless it is so small that a copy is cheaper.
void outbox_share(Outbox *outbox, Block *block, const void *data, size_t bytes);

// Takes back what was queued last, leaving `bytes`. None of it may have been sent.
void outbox_truncate(Outbox *outbox, size_t bytes);

// Queues what another outbox has, sharing its blocks. That one is unchanged.
void outbox_append(Outbox *to, Outbox *from);

// These move to the end of another outbox the first `bytes`, or all but the first `kept_bytes`.
void outbox_move(Outbox *to, Outbox *from, size_t bytes);
void outbox_move_tail(Outbox *to, Outbox *from, size_t kept_bytes);

// Returns the queue's segments in order. The array dies with the next change to the outbox.
const Segment *outbox_segments(Outbox *outbox, size_t *count);

// Forgets the first `bytes`, which were sent.
void outbox_consume(Outbox *outbox, size_t bytes);

// Moves up to `most_bytes` that may be sent from the front to `to`, and returns how many.
size_t outbox_take(Outbox *outbox, char *to, size_t most_bytes);

#endif
