#include "server/watch/delta.h"

#include <glib.h>

#include "server/base/limits.h"
#include "server/base/message.h"
#include "server/watch/difference.h"

#define MESSAGE_BYTES MIB

// The entries of one notification that are the same for all subscribers.
typedef struct DeltaMessage {
    Outbox entries;
    size_t count;
} DeltaMessage;

struct Delta {
    uint64_t to; // the later snapshot's serial
    GPtrArray *messages;
};

typedef struct Slices {
    Outbox bytes;
    size_t count;
} Slices;

// The message that is being filled.
typedef struct Encoder {
    Delta *delta;
    const Reader *fields; // to describe, or NULL
    Block *left;
    size_t left_first, left_count;
    Slices entered, changed;
    size_t used_before_bytes; // of the pool
} Encoder;

static size_t pending_bytes(const Encoder *encoder) {
    return encoder->left_count * sizeof(Entity) + outbox_bytes(&encoder->entered.bytes) +
           outbox_bytes(&encoder->changed.bytes);
}

static void take_slices(Outbox *outbox, const char *key, Slices *slices) {
    pack_string(&outbox->packer, key);
    msgpack_pack_array(&outbox->packer, slices->count);
    outbox_append(outbox, &slices->bytes);
    outbox_clear(&slices->bytes);
    slices->count = 0;
}

static void end_message(Encoder *encoder) {
    DeltaMessage *message = g_new(DeltaMessage, 1);
    Outbox *outbox = &message->entries;
    outbox_init(outbox, encoder->left->pool);
    message->count = encoder->fields != NULL ? 4 : 3;
    if (encoder->fields != NULL) {
        pack_string(&outbox->packer, "fields");
        reader_pack_fields(g_steal_pointer(&encoder->fields), &outbox->packer);
    }
    pack_string(&outbox->packer, "left");
    msgpack_pack_bin(&outbox->packer, encoder->left_count * sizeof(Entity));
    outbox_share(outbox, encoder->left,
                 (const Entity *)block_data(encoder->left) + encoder->left_first,
                 encoder->left_count * sizeof(Entity));
    encoder->left_first += encoder->left_count;
    encoder->left_count = 0;
    take_slices(outbox, "entered", &encoder->entered);
    take_slices(outbox, "changed", &encoder->changed);
    g_ptr_array_add(encoder->delta->messages, message);
}

static void add_left(Encoder *encoder, size_t count) {
    const size_t most = MESSAGE_BYTES / sizeof(Entity);
    for (; count > most; count -= most) {
        encoder->left_count = most;
        end_message(encoder);
    }
    encoder->left_count = count;
}

// Scattered rows and text are copied, and the copy may be far larger than the world. Reclaiming
// could free the very snapshots being read, so the budget is given some slack instead.
static bool is_unaffordable(const Encoder *encoder) {
    const Pool *pool = encoder->left->pool;
    return pool->used_bytes > encoder->used_before_bytes + MESSAGE_BYTES &&
           pool->used_bytes - MIN(pool->used_bytes, pool->limit_bytes) > pool->limit_bytes / 4;
}

static bool add_slices(Encoder *encoder, Slices *slices, Reader reader, Selection rows) {
    for (reader_select(&reader, rows); !reader_is_done(&reader); slices->count++) {
        if (pending_bytes(encoder) >= MESSAGE_BYTES / 2) {
            end_message(encoder);
        }
        if (is_unaffordable(encoder)) {
            return false;
        }
        reader_write_slice(&reader, &slices->bytes, 0, NULL, NULL);
    }
    return true;
}

static Reader narrow(Arena *arena, const Reader *whole, ColumnMask columns) {
    Reader reader = *whole;
    reader.columns = ARENA_NEW(arena, NamedColumn, whole->column_count);
    reader.column_count = 0;
    for (size_t i = 0; i < whole->column_count; i++) {
        if (columns & column_bit(i)) {
            reader.columns[reader.column_count++] = whole->columns[i];
        }
    }
    return reader;
}

static void free_message(void *message) {
    outbox_clear(&((DeltaMessage *)message)->entries);
    g_free(message);
}

static Delta *delta_new(const Snapshot *before, const Snapshot *after) {
    Arena arena = {.pool = after->arena.pool};
    Difference difference = difference_find(&arena, before, after);
    Delta *delta = g_new(Delta, 1);
    *delta = (Delta){after->serial, g_ptr_array_new_with_free_func(free_message)};
    Encoder encoder = {delta, snapshots_are_comparable(before, after) ? NULL : &after->reader,
                       .left = difference.left, .used_before_bytes = arena.pool->used_bytes};
    outbox_init(&encoder.entered.bytes, arena.pool);
    outbox_init(&encoder.changed.bytes, arena.pool);
    add_left(&encoder, difference.left_count);
    bool fits = add_slices(&encoder, &encoder.entered, after->reader, difference.entered);
    for (size_t i = 0; fits && i < difference.group_count; i++) {
        const ChangeGroup *group = &difference.changed[i];
        fits = add_slices(&encoder, &encoder.changed,
                          narrow(&arena, &after->reader, group->columns), group->rows);
    }
    if (pending_bytes(&encoder) > 0 || encoder.fields != NULL) {
        end_message(&encoder);
    }
    arena_destroy(&arena);
    if (!fits) {
        g_clear_pointer(&delta, delta_free);
    }
    return delta;
}

const Delta *delta_ensure(Snapshot *before, const Snapshot *after, uint64_t *encoded) {
    if (before->delta == NULL || before->delta->to != after->serial) {
        g_clear_pointer(&before->delta, delta_free);
        before->delta = delta_new(before, after);
        ++*encoded;
    }
    return before->delta;
}

void delta_free(Delta *delta) {
    g_ptr_array_unref(delta->messages);
    g_free(delta);
}

bool delta_is_empty(const Delta *delta) {
    return delta->messages->len == 0;
}

void delta_write(const Delta *delta, Outbox *outbox, uint64_t subscription, uint64_t tick) {
    msgpack_packer *packer = &outbox->packer;
    for (guint i = 0; i < delta->messages->len; i++) {
        DeltaMessage *message = delta->messages->pdata[i];
        bool has_more = i + 1 < delta->messages->len;
        rpc_begin_notification(packer, "delta");
        msgpack_pack_map(packer, 2 + has_more + message->count);
        pack_number_entry(packer, "subscription", subscription);
        pack_number_entry(packer, "tick", tick);
        if (has_more) {
            pack_bool_entry(packer, "more", true);
        }
        outbox_append(outbox, &message->entries);
    }
}
