#include "server/watch/roster.h"

#include "server/base/limits.h"
#include "server/sim/systems.h"

static void release_name(void *name) {
    cell_release(name);
}

void roster_init(Roster *roster, Pool *pool) {
    *roster = (Roster){pool, .names = g_hash_table_new_full(NULL, NULL, NULL, release_name)};
}

void roster_destroy(Roster *roster) {
    g_hash_table_destroy(roster->names);
    g_queue_clear(&roster->departed);
}

void roster_set_name(Roster *roster, uint64_t client, Text name) {
    g_hash_table_insert(roster->names, GSIZE_TO_POINTER(client), cell_new(roster->pool, name));
}

void roster_note_departure(Roster *roster, uint64_t client) {
    if (roster_find_name(roster, client) != NULL) {
        g_queue_push_tail(&roster->departed, GSIZE_TO_POINTER(client));
    }
    if (roster->departed.length > LIMIT_DEPARTED_NAMES) {
        g_hash_table_remove(roster->names, g_queue_pop_head(&roster->departed));
    }
}

Cell *roster_find_name(const Roster *roster, uint64_t client) {
    return g_hash_table_lookup(roster->names, GSIZE_TO_POINTER(client));
}

Credit roster_credit(const Roster *roster, const World *world, Author author) {
    if (author & AUTHOR_SYSTEM) {
        return (Credit){.name = system_get(world, author & ~AUTHOR_SYSTEM)->name};
    }
    return (Credit){author, roster_find_name(roster, author)};
}

void pack_credit_entry(msgpack_packer *packer, Credit credit) {
    pack_string(packer, "by");
    if (credit.client != 0) {
        msgpack_pack_map(packer, 2);
        pack_number_entry(packer, "client", credit.client);
        pack_text_or_nil_entry(packer, "name", cell_text_or_none(credit.name));
    } else if (credit.name != NULL) {
        msgpack_pack_map(packer, 1);
        pack_text_entry(packer, "system", cell_text(credit.name));
    } else {
        msgpack_pack_nil(packer);
    }
}
