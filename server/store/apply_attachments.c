// Applying flags and pairs, an entity at a time.
#include "server/store/applier.h"

typedef struct Attacher {
    Applier *applier;
    World *world;
    const Component *component;
    Side *side;
    bool is_watched;
} Attacher;

static Attacher attacher_new(Applier *applier, ComponentId id) {
    World *world = applier->world;
    const Component *component = schema_get(&world->schema, id);
    return (Attacher){applier, world, component,
                      side_writable(world->pool, &world->sides, component),
                      world->sink != NULL || component->is_tracked};
}

static void report(const Attacher *attacher, ChangeKind kind, Entity entity, Entity target) {
    if (attacher->is_watched) {
        change_report_entity(attacher->world, kind, (Part){attacher->component->id, target},
                             entity);
    }
}

// Detaches whatever the entity has that fits the target, which may be ANY_NUMBER.
static inline void detach_all(const Attacher *attacher, Entity entity, uint32_t target) {
    World *world = attacher->world;
    const Links *links = &attacher->side->links;
    uint32_t source = entity_number(&world->entities, entity);
    while (side_has(attacher->side, attacher->component, source, target)) {
        if (attacher->is_watched) {
            LinkId link = links_find(links, source, target);
            report(attacher, CHANGE_REMOVING, entity,
                   link != 0 ? link_end(world, link_get(links, link), TARGET) : 0);
        }
        side_detach(world->pool, attacher->side, attacher->component, source, target);
        attacher->applier->changed_structure = true;
    }
}

static void write_pair_data(const Attacher *attacher, LinkId link, size_t index) {
    for (uint32_t i = 0; i < attacher->component->field_count; i++) {
        FieldValues values =
            staged_values(attacher->applier->command, &attacher->component->fields[i]);
        field_values_write(
            &values, pair_value_writable(attacher->world->pool, attacher->side, values.field, link),
            index, 1);
    }
}

// Returns false if the pair would close a loop after all.
static inline bool attach(const Attacher *attacher, Entity entity, Entity target, size_t index) {
    World *world = attacher->world;
    const Component *component = attacher->component;
    uint32_t source = entity_number(&world->entities, entity);
    uint32_t number = target_number(world, target);
    if (side_has(attacher->side, component, source, number)) {
        if (component->field_count > 0) {
            write_pair_data(attacher, links_find(&attacher->side->links, source, number), index);
            report(attacher, CHANGE_WRITTEN, entity, target);
        }
        return true;
    }
    if (attacher->applier->dropped_links && component->is_acyclic &&
        links_would_loop(&attacher->side->links, source, number, &(LoopSearch){0})) {
        return false;
    }
    if (component->is_exclusive) {
        detach_all(attacher, entity, ANY_NUMBER);
    }
    write_pair_data(attacher, side_attach(world->pool, attacher->side, component, source, number),
                    index);
    report(attacher, CHANGE_ADDED, entity, target);
    attacher->applier->changed_structure = true;
    return true;
}

static bool is_dead(const World *world, Entity entity) {
    return entity_index_find(&world->entities, entity) == NULL;
}

// Returns whether the change was made.
static inline bool apply_to_entity(Attacher *attacher, Entity entity, size_t index) {
    Applier *applier = attacher->applier;
    const World *world = attacher->world;
    const StagedCommand *command = applier->command;
    Entity target = staged_target(command, index);
    if (applier->has_cascaded && is_dead(world, entity)) {
        return false;
    }
    if (command->operation == OPERATION_REMOVE) {
        detach_all(attacher, entity, target_number(world, target));
        return true;
    }
    if (applier->has_cascaded && target != 0 && is_dead(world, target)) {
        // An entity that was to be born to a parent that has died does not outlive it.
        if (command->is_part_of_spawn && attacher->component->despawns_sources) {
            apply_despawn(applier, &entity, 1, &(Applied){0});
            applier->counts->applied--;
            applier->counts->skipped++;
        }
        applier->dropped_links = true;
        return false;
    }
    return attach(attacher, entity, target, index);
}

// With nobody to tell and nobody dead, a flag is only its bit.
static void set_bits(const Attacher *attacher, const Entity *ids, size_t count, bool value) {
    Pool *pool = attacher->world->pool;
    const EntityIndex index = attacher->world->entities;
    Paged *bits = &attacher->side->bits;
    size_t flipped = 0;
    for (size_t i = 0; i < count; i++) {
        flipped += bits_set(pool, bits, entity_number(&index, ids[i]), value);
    }
    attacher->side->bit_count += value ? flipped : -flipped;
    attacher->applier->changed_structure |= flipped > 0;
}

void apply_to_attachments(Applier *applier) {
    const StagedCommand *command = applier->command;
    const Entity *ids = staged_ids(command);
    Attacher attacher = attacher_new(applier, command->component);
    size_t applied = 0;
    bool is_plain_flag = attacher.component->storage == STORAGE_FLAG && !attacher.is_watched &&
                         !applier->has_cascaded;
    if (is_plain_flag) {
        set_bits(&attacher, ids, command->count, command->operation == OPERATION_ADD);
        applied = command->count;
    }
    for (size_t i = 0; !is_plain_flag && i < command->count; i++) {
        applied += apply_to_entity(&attacher, ids[i], i);
    }
    if (!command->is_part_of_spawn) {
        applier->counts->applied += applied;
        applier->counts->skipped += command->count - applied;
    }
}

void apply_attachment_clearing(Applier *applier, const Entity *ids, size_t count) {
    const World *world = applier->world;
    for (uint32_t index = 0; index < world->schema.with_sides.count; index++) {
        ComponentId component = stack_at(&world->schema.with_sides, index);
        if (side_has_attachments(side_get(&world->sides, component))) {
            Attacher attacher = attacher_new(applier, component);
            for (size_t i = 0; i < count; i++) {
                detach_all(&attacher, ids[i], ANY_NUMBER);
            }
        }
    }
}
