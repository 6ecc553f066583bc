#include "server/base/outbox.h"

#include <glib.h>

#include "server/base/limits.h"

#define BUFFER_BYTES (32 * KIB)
#define SMALLEST_SHARED_BYTES (2 * KIB)

static int write_packed(void *outbox, const char *data, size_t bytes) {
    outbox_write(outbox, data, bytes);
    return 0;
}

void outbox_init(Outbox *outbox, Pool *pool) {
    *outbox = (Outbox){.pool = pool, .withheld_from = SIZE_MAX};
    msgpack_packer_init(&outbox->packer, outbox, write_packed);
}

Outbox *outbox_new(Pool *pool) {
    Outbox *outbox = g_new(Outbox, 1);
    outbox_init(outbox, pool);
    return outbox;
}

void outbox_free(Outbox *outbox) {
    outbox_clear(outbox);
    g_free(outbox);
}

static Segment *segment_at(Outbox *outbox, size_t index) {
    return (Segment *)block_writable(&outbox->segments) + index;
}

static void push_segment(Outbox *outbox, Segment segment) {
    if (outbox->first > outbox->count / 2) {
        outbox->count -= outbox->first;
        memmove(segment_at(outbox, 0), segment_at(outbox, outbox->first),
                outbox->count * sizeof segment);
        outbox->first = 0;
    }
    block_reserve(outbox->pool, &outbox->segments, (outbox->count + 1) * sizeof segment, NULL);
    *segment_at(outbox, outbox->count++) = segment;
    block_retain(segment.block);
    outbox->segment_bytes += segment.bytes;
    outbox->copied_bytes += segment.is_copy ? segment.bytes : 0;
}

static void close_segment(Outbox *outbox) {
    if (outbox->next > outbox->start) {
        size_t bytes = (size_t)(outbox->next - outbox->start);
        push_segment(outbox, (Segment){outbox->buffer, outbox->start, bytes, true});
        outbox->start = outbox->next;
    }
}

// Takes up to `bytes` off a segment's length and says how many. An emptied one is released.
static size_t shorten(Outbox *outbox, Segment *segment, size_t bytes) {
    bytes = MIN(bytes, segment->bytes);
    segment->bytes -= bytes;
    outbox->segment_bytes -= bytes;
    outbox->copied_bytes -= segment->is_copy ? bytes : 0;
    if (segment->bytes == 0) {
        block_release(segment->block);
    }
    return bytes;
}

void outbox_clear(Outbox *outbox) {
    outbox_truncate(outbox, 0);
    block_release(outbox->segments);
    block_release(outbox->buffer);
    outbox_init(outbox, outbox->pool);
}

void outbox_add_buffer(Outbox *outbox, size_t bytes) {
    close_segment(outbox);
    block_release(outbox->buffer);
    outbox->buffer = block_new(outbox->pool, MAX(bytes, BUFFER_BYTES), NULL);
    outbox->start = outbox->next = block_writable(&outbox->buffer);
    outbox->end = outbox->start + outbox->buffer->bytes;
}

void outbox_write(Outbox *outbox, const void *data, size_t bytes) {
    // Most writes are one type byte, for which a call to memcpy is the larger part of the cost.
    if (bytes == 1) {
        *(char *)outbox_extend(outbox, 1) = *(const char *)data;
    } else if (bytes > 0) {
        memcpy(outbox_extend(outbox, bytes), data, bytes);
    }
}

void outbox_share(Outbox *outbox, Block *block, const void *data, size_t bytes) {
    if (bytes < SMALLEST_SHARED_BYTES) {
        outbox_write(outbox, data, bytes);
        return;
    }
    close_segment(outbox);
    push_segment(outbox, (Segment){block, data, bytes, false});
}

void outbox_truncate(Outbox *outbox, size_t bytes) {
    close_segment(outbox);
    while (outbox->segment_bytes > bytes) {
        Segment *last = segment_at(outbox, outbox->count - 1);
        shorten(outbox, last, outbox->segment_bytes - bytes);
        outbox->count -= last->bytes == 0;
    }
}

const Segment *outbox_segments(Outbox *outbox, size_t *count) {
    close_segment(outbox);
    *count = outbox->count - outbox->first;
    return *count > 0 ? segment_at(outbox, outbox->first) : NULL;
}

void outbox_consume(Outbox *outbox, size_t bytes) {
    close_segment(outbox);
    outbox->sent_bytes += bytes;
    while (bytes > 0) {
        Segment *first = segment_at(outbox, outbox->first);
        size_t sent = shorten(outbox, first, bytes);
        first->data += sent;
        outbox->first += first->bytes == 0;
        bytes -= sent;
    }
    if (outbox->segment_bytes == 0) {
        outbox_clear(outbox);
    }
}

size_t outbox_take(Outbox *outbox, char *to, size_t most_bytes) {
    size_t count = 0;
    const Segment *segments = outbox_segments(outbox, &count);
    size_t taken = 0;
    most_bytes = MIN(most_bytes, outbox_sendable_bytes(outbox));
    for (size_t i = 0; i < count && taken < most_bytes; i++) {
        size_t bytes = MIN(segments[i].bytes, most_bytes - taken);
        memcpy(to + taken, segments[i].data, bytes);
        taken += bytes;
    }
    outbox_consume(outbox, taken);
    return taken;
}

static void share_range(Outbox *to, Outbox *from, size_t skipped_bytes, size_t bytes) {
    size_t count = 0;
    for (const Segment *segment = outbox_segments(from, &count); bytes > 0; segment++) {
        size_t skipped = MIN(skipped_bytes, segment->bytes);
        size_t taken = MIN(bytes, segment->bytes - skipped);
        outbox_share(to, segment->block, segment->data + skipped, taken);
        skipped_bytes -= skipped;
        bytes -= taken;
    }
}

void outbox_append(Outbox *to, Outbox *from) {
    share_range(to, from, 0, outbox_bytes(from));
}

void outbox_move(Outbox *to, Outbox *from, size_t bytes) {
    share_range(to, from, 0, bytes);
    outbox_consume(from, bytes);
}

void outbox_move_tail(Outbox *to, Outbox *from, size_t kept_bytes) {
    share_range(to, from, kept_bytes, outbox_bytes(from) - kept_bytes);
    outbox_truncate(from, kept_bytes);
}
