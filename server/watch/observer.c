#include "server/watch/observer.h"

#include "server/base/limits.h"

#define MESSAGE_BYTES (256 * KIB)
// An entry's own memory, and its run's header.
#define ENTRY_BYTES 160

// A run of events, or with none a gap in them.
typedef struct Entry {
    GList link;
    uint64_t tick;
    Block *run;
    uint64_t lost;
    bool is_reset;
} Entry;

Observer *observer_new(Pool *pool, unsigned kinds, const Component **components, size_t count) {
    Observer *observer = g_new(Observer, 1);
    *observer = (Observer){.pool = pool, .budget_bytes = pool->limit_bytes, .kinds = kinds};
    if (components != NULL) {
        observer->components = g_hash_table_new_full(text_key_hash, text_key_equal, g_free, NULL);
    }
    for (size_t i = 0; components != NULL && i < count; i++) {
        Text name = cell_text(components[i]->name);
        Text *key = g_malloc(sizeof *key + name.size);
        *key = (Text){memcpy(key + 1, name.data, name.size), name.size};
        g_hash_table_add(observer->components, key);
    }
    return observer;
}

static size_t entry_bytes(const Entry *entry) {
    return ENTRY_BYTES + (entry->run != NULL ? entry->run->bytes : 0);
}

static Entry *push_entry(Observer *observer, uint64_t tick, Block *run) {
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){.link.data = entry, .tick = tick, .run = block_retain(run)};
    g_queue_push_tail_link(&observer->queue, &entry->link);
    observer->bytes += entry_bytes(entry);
    pool_charge(observer->pool, sizeof *entry);
    return entry;
}

static void drop_entry(Observer *observer, Entry *entry) {
    g_queue_unlink(&observer->queue, &entry->link);
    observer->bytes -= entry_bytes(entry);
    pool_refund(observer->pool, sizeof *entry);
    block_release(entry->run);
    g_free(entry);
}

void observer_free(Observer *observer) {
    while (observer->queue.length > 0) {
        drop_entry(observer, observer->queue.head->data);
    }
    g_clear_pointer(&observer->components, g_hash_table_unref);
    g_free(observer);
}

static bool names(const Observer *observer, const World *world, ComponentId component) {
    Text name = cell_text(schema_get(&world->schema, component)->name);
    return g_hash_table_contains(observer->components, &name);
}

// The rows of a spawn or a despawn are of one table, and are wanted for any of its components.
static bool wants(const Observer *observer, const World *world, const Happening *happening) {
    if (!(observer->kinds >> happening->kind & 1) || observer->components == NULL) {
        return observer->kinds >> happening->kind & 1;
    }
    ComponentList about = {&happening->part.component, 1};
    if (!event_has_part(happening->kind)) {
        about = chunk_get(world, row_chunk(span_row(happening->rows, 0)))->archetype->components;
    }
    for (size_t i = 0; i < about.count; i++) {
        if (names(observer, world, about.ids[i])) {
            return true;
        }
    }
    return false;
}

static bool has_room(const Observer *observer, size_t bytes) {
    return observer->bytes + bytes <= MIN(LIMIT_OBSERVER_BYTES, observer->budget_bytes / 8) &&
           observer->pool->used_bytes + bytes <= observer->budget_bytes / 8 * 7;
}

// Gaps that meet become one, so that an observer that never reads stays within its bound. A gap
// that is published never takes in one that is not.
static void close_gaps(Observer *observer) {
    const GQueue *queue = &observer->queue;
    while (queue->length >= 2 && observer->published != queue->length - 1) {
        Entry *last = queue->tail->data;
        Entry *earlier = queue->tail->prev->data;
        if (last->run != NULL || earlier->run != NULL) {
            return;
        }
        last->lost += earlier->lost;
        last->is_reset |= earlier->is_reset;
        observer->published -= observer->published == queue->length;
        drop_entry(observer, earlier);
    }
}

static void lose(Observer *observer, uint64_t tick, uint64_t count) {
    Entry *last = g_queue_peek_tail(&observer->queue);
    bool is_open = observer->queue.length > MAX(observer->published, observer->committed) &&
                   last->run == NULL && last->tick == tick;
    (is_open ? last : push_entry(observer, tick, NULL))->lost += count;
}

static void record(const GPtrArray *observers, const World *world, Happening happening) {
    // What happens between two ticks belongs to the later one.
    uint64_t tick = world->tick + 1;
    Block *run = NULL;
    for (guint i = 0; i < observers->len; i++) {
        Observer *observer = observers->pdata[i];
        if (!wants(observer, world, &happening)) {
            continue;
        }
        if (has_room(observer, event_run_bytes(world, &happening))) {
            run = run != NULL ? run : event_run_new(world, &happening);
            push_entry(observer, tick, run);
        } else {
            lose(observer, tick, happening.rows.count);
        }
    }
    block_release(run);
}

static void record_attachment_removals(const GPtrArray *observers, const World *world, Span rows) {
    for (uint32_t i = 0; i < rows.count; i++) {
        Entity entity = entity_in_row(world, span_row(rows, i));
        for (Attachment attachment = {0}; attachment_next(world, entity, &attachment);) {
            record(observers, world,
                   (Happening){EVENT_REMOVE, attachment.part, true, span_part(rows, i, 1)});
        }
    }
}

// For rows of one table that are spawned, cleared or despawned.
static void record_table(const GPtrArray *observers, const World *world, ChangeKind kind,
                         Span rows) {
    ComponentList components =
        chunk_get(world, row_chunk(span_row(rows, 0)))->archetype->components;
    if (kind == CHANGE_SPAWNED) {
        record(observers, world, (Happening){EVENT_SPAWN, .rows = rows});
    }
    for (size_t i = 0; i < components.count; i++) {
        record(observers, world,
               (Happening){kind == CHANGE_SPAWNED ? EVENT_ADD : EVENT_REMOVE,
                           {components.ids[i], 0},
                           kind == CHANGE_DESPAWNING,
                           rows});
    }
    if (kind == CHANGE_DESPAWNING) {
        record_attachment_removals(observers, world, rows);
        record(observers, world, (Happening){EVENT_DESPAWN, .rows = rows});
    }
}

void observers_report(void *context, const World *world, const Change *change) {
    static const EventKind KINDS[] = {[CHANGE_ADDED] = EVENT_ADD,
                                      [CHANGE_WRITTEN] = EVENT_CHANGE,
                                      [CHANGE_REMOVING] = EVENT_REMOVE};
    Span rows = change->rows;
    if (change->kind == CHANGE_ADDED || change->kind == CHANGE_WRITTEN ||
        change->kind == CHANGE_REMOVING) {
        record(context, world,
               (Happening){KINDS[change->kind], {change->component, change->target}, false, rows});
        return;
    }
    for (uint32_t first = 0, count = 0; first < rows.count; first += count) {
        count = span_count_in_table(world, rows, first);
        record_table(context, world, change->kind, span_part(rows, first, count));
    }
}

void observer_publish(Observer *observer, uint64_t tick) {
    guint later = 0;
    for (GList *link = observer->queue.tail;
         later < observer->queue.length - observer->published && ((Entry *)link->data)->tick > tick;
         link = link->prev) {
        later++;
    }
    observer->published = observer->queue.length - later;
    close_gaps(observer);
}

void observer_reset(Observer *observer, uint64_t tick) {
    push_entry(observer, tick, NULL)->is_reset = true;
    observer_publish(observer, UINT64_MAX);
}

void observer_begin_command(Observer *observer) {
    observer->committed = observer->queue.length;
}

void observer_keep_command(Observer *observer) {
    observer->committed = 0;
    close_gaps(observer);
}

void observer_undo_command(Observer *observer) {
    while (observer->queue.length > observer->committed) {
        drop_entry(observer, observer->queue.tail->data);
    }
    observer->committed = 0;
}

static const Entry *next_published(const Observer *observer) {
    return observer->published > 0 ? observer->queue.head->data : NULL;
}

static void finish_entry(Observer *observer) {
    drop_entry(observer, observer->queue.head->data);
    observer->published--;
    observer->written = 0;
}

// Returns how many events it packed.
static size_t pack_events(Observer *observer, Outbox *outbox, uint64_t tick) {
    size_t count = 0;
    for (const Entry *entry; (entry = next_published(observer)) != NULL && entry->run != NULL &&
                             entry->tick == tick && outbox_bytes(outbox) < MESSAGE_BYTES;
         count++) {
        event_run_pack(entry->run, observer->written, &outbox->packer);
        if (++observer->written == event_run_count(entry->run)) {
            finish_entry(observer);
        }
    }
    return count;
}

void observer_write(Observer *observer, Outbox *outbox, uint64_t subscription) {
    Entry first = *next_published(observer);
    if (first.run == NULL) {
        finish_entry(observer);
    }
    Outbox events;
    outbox_init(&events, observer->pool);
    size_t count = pack_events(observer, &events, first.tick);
    msgpack_packer *packer = &outbox->packer;
    rpc_begin_notification(packer, "events");
    msgpack_pack_map(packer, 3U + (first.lost > 0) + first.is_reset);
    pack_number_entry(packer, "subscription", subscription);
    pack_number_entry(packer, "tick", first.tick);
    if (first.lost > 0) {
        pack_number_entry(packer, "lost", first.lost);
    }
    if (first.is_reset) {
        pack_bool_entry(packer, "reset", true);
    }
    pack_string(packer, "events");
    msgpack_pack_array(packer, count);
    outbox_append(outbox, &events);
    outbox_clear(&events);
}
