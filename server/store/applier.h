// What the apply*.c files share. Nothing else includes it.
#ifndef ECSD_STORE_APPLIER_H
#define ECSD_STORE_APPLIER_H

#include "server/store/apply.h"
#include "server/store/sink.h"
#include "server/store/staged.h"

typedef struct Applier {
    World *world;
    Arena *arena;
    Applied *counts;
    const StagedCommand *command;
    bool changed_structure;
    bool has_cascaded;  // so the entities and targets of later commands may be dead
    bool dropped_links; // so staging's check for cycles no longer holds
    Paged dying;        // a bit for each entity that this tick has taken or is taking
} Applier;

// Applies the command to its entities in the tables.
void apply_to_rows(Applier *applier);

// Takes living, distinct entities out of the tables and the index, without reporting it.
void apply_row_removal(Applier *applier, const Entity *ids, size_t count);

// Applies a command that adds or removes a flag or a pair.
void apply_to_attachments(Applier *applier);

// Removes the flags and pairs of entities that are being cleared, reporting each.
void apply_attachment_clearing(Applier *applier, const Entity *ids, size_t count);

// Whether a despawn has more to do than remove rows.
bool despawn_has_consequences(const World *world);

// Despawns with all that follows: names, stamps, flags, pairs in both directions, and cascades.
// Adds to `counts`.
void apply_despawn(Applier *applier, const Entity *ids, size_t count, Applied *counts);

#endif
