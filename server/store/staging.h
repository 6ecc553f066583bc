// What the stage_*.c files share. Nothing else includes it.
#ifndef ECSD_STORE_STAGING_H
#define ECSD_STORE_STAGING_H

#include "server/store/stage.h"

// What an edit means for one entity.
typedef enum Verdict {
    VERDICT_NONE,
    VERDICT_APPLY,
    VERDICT_REDUNDANT, // a repeat of what is staged: silently nothing
    VERDICT_DOOMED,
    VERDICT_HAS,
    VERDICT_LACKS,
} Verdict;

// Fails with the error for one of the last three.
bool staging_refuse(const World *world, Entity entity, Part part, Verdict verdict, Error *err);

// Fails with `limit` unless the world has room for the tables that it has made, and for this many
// more chunks.
bool staging_check_room(const World *world, size_t chunks, Error *err);

// Whether a living or pending entity is staged to despawn.
bool staging_is_doomed(const World *world, Entity entity);

// Checks a part that is about to be added: a relation needs a target that lives and will, and
// nothing else may have one.
bool staging_check_part(const World *world, Part part, Error *err);

// stage_edit for a component in the tables, and for a flag or a relation. Values are complete.
bool stage_table_edit(World *world, Arena *arena, const Selection *selection, const Edit *edit,
                      size_t *count, Error *err);
bool stage_attachment_edit(World *world, Arena *arena, const Selection *selection, const Edit *edit,
                           size_t *count, Error *err);

// The memory that attaching a flag or a pair to `count` entities takes, until and after the tick.
size_t staging_attachment_bytes(const Component *component, size_t count);

// Stages a checked attachment for entities that were just spawned, as part of their spawn.
void stage_attachment_at_birth(World *world, const Entity *ids, size_t count, const Edit *edit);

// Takes every attachment off the future of entities that are staged to be cleared.
void stage_clear_attachments(World *world, const Entity *ids, size_t count);

// A Template is one kind of entity that a spawn makes: the spawn's own, or a prefab's child.
typedef struct Template {
    Entity original; // the prefab or the child that it copies; or 0
    Part *parts;
    const Values *part_values; // for each part: a copied pair's own data, or none
    size_t part_count;
    Values copied; // the original's values in the tables
} Template;

// Lists a prefab and its descendants, parents first, with copies of their values.
bool prefab_read(const World *world, Arena *arena, Entity prefab, Template **templates,
                 size_t *count, Error *err);

#endif
