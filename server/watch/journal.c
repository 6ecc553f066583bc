#include "server/watch/journal.h"

#include "server/store/sink.h"

typedef struct Deed {
    ChangeKind kind;
    Cell *component; // its name, or NULL
    Entity target;
    Credit by;
} Deed;

// A deed that was done to some entities, once or more.
typedef struct Entry {
    Deed deed;
    Block *ids;
    uint32_t count;
    uint64_t times, first_tick;
    uint64_t tick, time_ns, serial; // of the last time
    GList link;
} Entry;

typedef struct Shelf {
    GQueue entries; // oldest first
    size_t bytes;
} Shelf;

enum {
    SYSTEM_WRITES,
    OTHER_CHANGES,
    SHELF_COUNT
};

typedef struct Ledger {
    Shelf shelves[SHELF_COUNT];
    GHashTable *writes; // the set of entries that a repeat can join
    uint64_t complete_since;
} Ledger;

struct Journal {
    Sink sink;
    World *world;
    const Roster *roster;
    uint64_t (*clock_ns)(void);
    size_t shelf_bytes;
    uint64_t serial;
    Ledger kept, attempted;
    bool is_attempting;
};

static unsigned deed_hash(const void *key) {
    const Deed *deed = key;
    return (g_direct_hash(deed->component) * 31 + g_direct_hash(deed->by.name)) * 31 +
           (unsigned)(deed->by.client * 31 + deed->target);
}

static int deed_equal(const void *first, const void *second) {
    const Deed *a = first, *b = second;
    return a->kind == b->kind && a->component == b->component && a->target == b->target &&
           a->by.client == b->by.client && a->by.name == b->by.name;
}

static Text entry_ids(const Entry *entry) {
    return (Text){block_data(entry->ids), entry->count * sizeof(Entity)};
}

// A chunk's own ids are not hashed, so that a repeat of a whole chunk never reads them.
static unsigned entry_hash(const void *key) {
    const Entry *entry = key;
    bool is_chunk = entry->count == CHUNK_ROWS;
    Text ids = entry_ids(entry);
    return deed_hash(&entry->deed) ^ text_hash((Text){ids.data, is_chunk ? 64 : ids.size});
}

static int entry_equal(const void *first, const void *second) {
    const Entry *a = first, *b = second;
    return deed_equal(&a->deed, &b->deed) && a->count == b->count &&
           (a->ids == b->ids || text_equal(entry_ids(a), entry_ids(b)));
}

// Shares the ids of a whole chunk that is written, and copies any others.
static Block *keep_ids(const World *world, const Change *change) {
    Span rows = change->rows;
    if (change->kind == CHANGE_WRITTEN && rows.rows == NULL) {
        const Chunk *chunk = chunk_get(world, row_chunk(rows.first));
        if (rows.count == chunk->count) {
            return block_retain(chunk->columns[ID_COLUMN]);
        }
    }
    Block *block = block_new(world->pool, rows.count * sizeof(Entity), NULL);
    Entity *ids = block_writable(&block);
    memmove(ids, span_ids(world, rows, ids), block->bytes);
    return block;
}

static Entry *entry_new(Journal *journal, const World *world, const Change *change) {
    bool has_component = change->kind == CHANGE_ADDED || change->kind == CHANGE_WRITTEN ||
                         change->kind == CHANGE_REMOVING;
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){
        .deed = {change->kind,
                 has_component ? schema_get(&world->schema, change->component)->name : NULL,
                 change->target, roster_credit(journal->roster, world, world->author)},
        .ids = keep_ids(world, change),
        .count = change->rows.count,
        .times = 1,
        .first_tick = world->tick + 1,
        .tick = world->tick + 1,
        .time_ns = journal->clock_ns(),
        .serial = ++journal->serial,
        .link.data = entry,
    };
    cell_retain(entry->deed.component);
    cell_retain(entry->deed.by.name);
    pool_charge(world->pool, sizeof *entry);
    return entry;
}

static void entry_free(Entry *entry) {
    pool_refund(entry->ids->pool, sizeof *entry);
    cell_release(entry->deed.component);
    cell_release(entry->deed.by.name);
    block_release(entry->ids);
    g_free(entry);
}

static size_t entry_bytes(const Entry *entry) {
    return sizeof *entry + 2 * HEAP_ALIGNMENT + entry->ids->bytes;
}

static void entry_absorb(Entry *entry, const Entry *older) {
    entry->times += older->times;
    entry->first_tick = MIN(entry->first_tick, older->first_tick);
}

static Shelf *shelf_for(Ledger *ledger, const Entry *entry) {
    bool is_system_write = entry->deed.kind == CHANGE_WRITTEN && entry->deed.by.client == 0;
    return &ledger->shelves[is_system_write ? SYSTEM_WRITES : OTHER_CHANGES];
}

static Entry *ledger_take(Ledger *ledger, Entry *entry) {
    Shelf *shelf = shelf_for(ledger, entry);
    g_queue_unlink(&shelf->entries, &entry->link);
    shelf->bytes -= entry_bytes(entry);
    if (entry->deed.kind == CHANGE_WRITTEN) {
        g_hash_table_remove(ledger->writes, entry);
    }
    return entry;
}

// Takes over an entry that is newer than all on its shelf.
static void ledger_add(Ledger *ledger, Entry *entry, size_t shelf_bytes) {
    if (entry->deed.kind == CHANGE_WRITTEN) {
        Entry *repeated = g_hash_table_lookup(ledger->writes, entry);
        if (repeated != NULL) {
            entry_absorb(entry, repeated);
            entry_free(ledger_take(ledger, repeated));
        }
        g_hash_table_add(ledger->writes, entry);
    }
    Shelf *shelf = shelf_for(ledger, entry);
    g_queue_push_tail_link(&shelf->entries, &entry->link);
    shelf->bytes += entry_bytes(entry);
    while (shelf->bytes > shelf_bytes) {
        Entry *oldest = ledger_take(ledger, g_queue_peek_head(&shelf->entries));
        ledger->complete_since = MAX(ledger->complete_since, oldest->tick + 1);
        entry_free(oldest);
    }
}

// Moves every entry to `heir`, or frees it if that is NULL.
static void ledger_empty(Ledger *ledger, Ledger *heir, size_t shelf_bytes) {
    for (Shelf *shelf = ledger->shelves; shelf < ledger->shelves + SHELF_COUNT; shelf++) {
        while (shelf->entries.length > 0) {
            Entry *entry = ledger_take(ledger, g_queue_peek_head(&shelf->entries));
            if (heir != NULL) {
                ledger_add(heir, entry, shelf_bytes);
            } else {
                entry_free(entry);
            }
        }
    }
    if (heir != NULL) {
        heir->complete_since = MAX(heir->complete_since, ledger->complete_since);
    }
    ledger->complete_since = 0;
}

static void record(void *context, const World *world, const Change *change) {
    Journal *journal = context;
    ledger_add(journal->is_attempting ? &journal->attempted : &journal->kept,
               entry_new(journal, world, change), journal->shelf_bytes);
}

Journal *journal_start(World *world, const Roster *roster, uint64_t (*clock_ns)(void),
                       size_t most_bytes) {
    Journal *journal = g_new(Journal, 1);
    *journal = (Journal){
        .sink = {.report = record, .context = journal},
        .world = world,
        .roster = roster,
        .clock_ns = clock_ns,
        .shelf_bytes = most_bytes / SHELF_COUNT,
        .kept.writes = g_hash_table_new(entry_hash, entry_equal),
        .attempted.writes = g_hash_table_new(entry_hash, entry_equal),
    };
    journal_restart(journal);
    sink_attach(world, &journal->sink);
    return journal;
}

void journal_stop(Journal *journal) {
    sink_detach(journal->world, &journal->sink);
    ledger_empty(&journal->kept, NULL, 0);
    g_hash_table_destroy(journal->kept.writes);
    g_hash_table_destroy(journal->attempted.writes);
    g_free(journal);
}

void journal_restart(Journal *journal) {
    ledger_empty(&journal->kept, NULL, 0);
    // Writes since the last tick belong to the next one, and were not seen.
    journal->kept.complete_since = journal->world->tick + 2;
}

void journal_begin_attempt(Journal *journal) {
    journal->is_attempting = true;
}

void journal_end_attempt(Journal *journal, bool has_landed) {
    journal->is_attempting = false;
    ledger_empty(&journal->attempted, has_landed ? &journal->kept : NULL, journal->shelf_bytes);
}

uint64_t journal_complete_since(const Journal *journal) {
    return journal->kept.complete_since;
}

// Steps back the cursor, of the two, whose entry is newer. Returns that entry, or NULL at the end.
static const Entry *next_newest(const GList *cursors[SHELF_COUNT]) {
    const Entry *a = cursors[0] != NULL ? cursors[0]->data : NULL;
    const Entry *b = cursors[1] != NULL ? cursors[1]->data : NULL;
    const Entry *newest = a == NULL || (b != NULL && b->serial > a->serial) ? b : a;
    if (newest != NULL) {
        cursors[newest == b] = newest->link.prev;
    }
    return newest;
}

static void pack_entry(msgpack_packer *packer, const Entry *entry, uint64_t now_ns) {
    static const char *const EVENTS[] = {
        [CHANGE_SPAWNED] = "spawn",   [CHANGE_ADDED] = "add",      [CHANGE_WRITTEN] = "change",
        [CHANGE_REMOVING] = "remove", [CHANGE_CLEARING] = "clear", [CHANGE_DESPAWNING] = "despawn",
    };
    const Deed *deed = &entry->deed;
    msgpack_pack_map(packer, 6 + (deed->component != NULL) + (deed->target != 0));
    pack_number_entry(packer, "tick", entry->tick);
    pack_text_entry(packer, "event", text_from(EVENTS[deed->kind]));
    if (deed->component != NULL) {
        pack_text_entry(packer, "component", cell_text(deed->component));
    }
    if (deed->target != 0) {
        pack_number_entry(packer, "target", deed->target);
    }
    pack_credit_entry(packer, deed->by);
    pack_number_entry(packer, "times", entry->times);
    pack_number_entry(packer, "first_tick", entry->first_tick);
    pack_number_entry(packer, "age_ms", (now_ns - entry->time_ns) / 1000000);
}

void journal_pack_entity(const Journal *journal, Arena *arena, Entity entity, size_t limit,
                         msgpack_packer *packer) {
    Entry *found = ARENA_NEW(arena, Entry, limit);
    g_autoptr(GHashTable) writes = g_hash_table_new(deed_hash, deed_equal); // to one of `found`
    size_t count = 0;
    const GList *cursors[] = {journal->kept.shelves[0].entries.tail,
                              journal->kept.shelves[1].entries.tail};
    for (const Entry *entry = NULL; (entry = next_newest(cursors)) != NULL;) {
        if (entity_find_last(block_data(entry->ids), entry->count, entity) == entry->count) {
            continue;
        }
        Entry *newer = g_hash_table_lookup(writes, &entry->deed);
        if (newer != NULL) {
            entry_absorb(newer, entry);
        } else if (count < limit) {
            found[count++] = *entry;
            if (entry->deed.kind == CHANGE_WRITTEN) {
                g_hash_table_insert(writes, &found[count - 1].deed, &found[count - 1]);
            }
        }
    }
    uint64_t now_ns = journal->clock_ns();
    msgpack_pack_array(packer, count);
    for (size_t i = 0; i < count; i++) {
        pack_entry(packer, &found[i], now_ns);
    }
}
