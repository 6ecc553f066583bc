// A Roster turns an Author into a name. It knows every connected client that gave one, and the last
// ones to leave, since a command stays staged when its sender goes.
#ifndef ECSD_WATCH_ROSTER_H
#define ECSD_WATCH_ROSTER_H

#include <glib.h>

#include "server/base/message.h"
#include "server/store/world.h"

typedef struct Roster {
    Pool *pool;
    GHashTable *names; // a client's id to its Cell *
    GQueue departed;   // of ids that are still in `names`, oldest first
} Roster;

void roster_init(Roster *roster, Pool *pool);
void roster_destroy(Roster *roster);

void roster_set_name(Roster *roster, uint64_t client, Text name);
void roster_note_departure(Roster *roster, uint64_t client);

// NULL if the client gave no name, or left long ago.
Cell *roster_find_name(const Roster *roster, uint64_t client);

// An author as clients see it: a client, which may have a name; a system, which has only a name; or
// neither.
typedef struct Credit {
    uint64_t client;
    Cell *name;
} Credit;

// The name is borrowed.
Credit roster_credit(const Roster *roster, const World *world, Author author);

// Packs the entry `by`.
void pack_credit_entry(msgpack_packer *packer, Credit credit);

#endif
