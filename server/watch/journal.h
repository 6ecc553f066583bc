// A Journal remembers who changed a world's entities, and when, within a number of bytes.
//
// It keeps one entry for each run of rows that is reported, and a write that repeats an earlier one
// only raises that entry's count. So a system that rewrites the same million rows in every tick
// takes a few hundred entries, once. What systems write has half of the bytes to itself, so that it
// cannot push out the rarer changes.
#ifndef ECSD_WATCH_JOURNAL_H
#define ECSD_WATCH_JOURNAL_H

#include "server/watch/roster.h"

typedef struct Journal Journal;

// The world and the roster must outlive it.
Journal *journal_start(World *world, const Roster *roster, uint64_t (*clock_ns)(void),
                       size_t most_bytes);
void journal_stop(Journal *journal);

// Forgets everything: the world's past is no longer the one that it recorded.
void journal_restart(Journal *journal);

// What happens between these two is held apart, and is kept only if it landed.
void journal_begin_attempt(Journal *journal);
void journal_end_attempt(Journal *journal, bool has_landed);

// The first tick of which nothing is missing.
uint64_t journal_complete_since(const Journal *journal);

// Packs a list of the newest changes to an entity, which may be dead. All writes to one component
// by one author make one item.
void journal_pack_entity(const Journal *journal, Arena *arena, Entity entity, size_t limit,
                         msgpack_packer *packer);

#endif
