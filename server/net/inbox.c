#include "server/net/inbox.h"

#include <glib.h>
#include <sys/mman.h>

#include "server/base/check.h"
#include "server/base/limits.h"

#define IDLE_BYTES (16 * KIB)
#define PIPELINE_BYTES (256 * KIB) // a stream of small requests gains nothing from more
#define HUGE_PAGE_BYTES (2 * MIB)

void inbox_init(Inbox *inbox, Pool *pool) {
    void *data = mmap(NULL, IDLE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    check_allocated(data != MAP_FAILED);
    *inbox = (Inbox){.pool = pool, .data = data, .capacity = IDLE_BYTES};
}

void inbox_destroy(Inbox *inbox) {
    pool_refund(inbox->pool, inbox_extra_bytes(inbox));
    munmap(inbox->data, inbox->capacity);
}

size_t inbox_extra_bytes(const Inbox *inbox) {
    return inbox->capacity - IDLE_BYTES;
}

static void compact(Inbox *inbox) {
    if (inbox->start > 0) {
        inbox->end -= inbox->start;
        memmove(inbox->data, inbox->data + inbox->start, inbox->end);
        inbox->start = 0;
    }
}

static void resize(Inbox *inbox, size_t capacity) {
    void *data = mremap(inbox->data, inbox->capacity, capacity, MREMAP_MAYMOVE);
    check_allocated(data != MAP_FAILED);
    if (capacity >= HUGE_PAGE_BYTES) {
        madvise(data, capacity, MADV_HUGEPAGE);
    }
    pool_refund(inbox->pool, inbox->capacity);
    pool_charge(inbox->pool, capacity);
    inbox->data = data;
    inbox->capacity = capacity;
}

bool inbox_make_room(Inbox *inbox, size_t frame_bytes, Error *err) {
    bool was_full = inbox_is_full(inbox);
    compact(inbox);
    if (was_full && inbox->capacity < PIPELINE_BYTES) {
        resize(inbox, inbox->capacity * 4);
    }
    if (!inbox_is_full(inbox)) {
        return true;
    }
    size_t wanted = CLAMP(frame_bytes, inbox->capacity + inbox->capacity / 4, inbox->capacity * 4);
    wanted = (wanted + HUGE_PAGE_BYTES - 1) & ~(HUGE_PAGE_BYTES - 1);
    if (!pool_admit(inbox->pool, DEMAND_SCRATCH, MAX(wanted, frame_bytes) - inbox->capacity, err)) {
        return false;
    }
    resize(inbox, wanted);
    return true;
}

void inbox_append(Inbox *inbox, Text bytes) {
    if (bytes.size > inbox->capacity - inbox->end) {
        compact(inbox);
    }
    if (bytes.size > inbox->capacity - inbox->end) {
        resize(inbox, inbox->end + bytes.size);
    }
    if (bytes.size > 0) {
        memcpy(inbox->data + inbox->end, bytes.data, bytes.size);
        inbox->end += bytes.size;
    }
}

void inbox_shrink(Inbox *inbox) {
    if (inbox->capacity > IDLE_BYTES && inbox_pending(inbox).size < IDLE_BYTES) {
        compact(inbox);
        resize(inbox, IDLE_BYTES);
    }
}
