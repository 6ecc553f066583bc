#include "server/sim/diff.h"

#include <glib.h>

#include "server/store/side.h"
#include "server/store/table.h"

// Lists of ids by name. The keys are cells of one world's schema.
typedef GHashTable Findings;

// One direction of the comparison: what `own` has and `other` lacks, or has with other values.
typedef struct Comparison {
    const World *own, *other;
    GArray *entities;
    Findings *components;
    Findings *fields; // NULL in the direction that does not look at values
} Comparison;

static GArray *ids_new(void) {
    return g_array_new(FALSE, FALSE, sizeof(Entity));
}

static Findings *findings_new(void) {
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
}

// All that is found about one entity under one name is found in a row.
static void note(Findings *findings, const Cell *name, Entity entity) {
    GArray *ids = g_hash_table_lookup(findings, name);
    if (ids == NULL) {
        ids = ids_new();
        g_hash_table_insert(findings, (void *)name, ids);
    }
    if (ids->len == 0 || g_array_index(ids, Entity, ids->len - 1) != entity) {
        g_array_append_val(ids, entity);
    }
}

// NULL unless the entity lives and is born.
static const Slot *find_born(const World *world, Entity entity) {
    const Slot *slot = entity_index_find(&world->entities, entity);
    return slot != NULL && !row_is_unborn(world, slot->row) ? slot : NULL;
}

// NULL unless the other component has a field of that name and type.
static const Field *find_twin(const Component *other, const Field *field) {
    const Field *twin = component_find_field(other, field->name);
    return twin != NULL && twin->dtype == field->dtype && shape_equal(&twin->shape, &field->shape)
               ? twin
               : NULL;
}

static bool values_equal(const Field *field, const void *a, const void *b) {
    return memcmp(a, b, field->bytes) == 0 ||
           (field->holds_cells &&
            text_equal(cell_text(*(Cell *const *)a), cell_text(*(Cell *const *)b)));
}

// Rows that lie in a run in one chunk of each world.
typedef struct Run {
    const Chunk *own, *other;
    uint32_t first, other_first, count;
} Run;

static void compare_field(const Comparison *comparison, Run run, const Field *field,
                          const Field *twin) {
    const char *own =
        block_data(run.own->columns[archetype_find_column(run.own->archetype, field)]);
    const char *other = NULL;
    own += (size_t)run.first * field->bytes;
    if (twin != NULL) {
        other = block_data(run.other->columns[archetype_find_column(run.other->archetype, twin)]);
        other += (size_t)run.other_first * field->bytes;
    }
    for (size_t i = 0; own != other && i < run.count; i++) {
        if (other == NULL ||
            !values_equal(field, own + i * field->bytes, other + i * field->bytes)) {
            note(comparison->fields, field->full_name, chunk_ids(run.own)[run.first + i]);
        }
    }
}

static void compare_run(const Comparison *comparison, Run run) {
    ComponentList components = run.own->archetype->components;
    for (size_t c = 0; c < components.count; c++) {
        const Component *component = schema_get(&comparison->own->schema, components.ids[c]);
        const Component *other =
            schema_find(&comparison->other->schema, cell_text(component->name));
        bool has = other != NULL && archetype_has(run.other->archetype, other->id);
        for (uint32_t i = 0; !has && i < run.count; i++) {
            note(comparison->components, component->name, chunk_ids(run.own)[run.first + i]);
        }
        for (uint32_t i = 0; has && comparison->fields != NULL && i < component->field_count; i++) {
            compare_field(comparison, run, &component->fields[i],
                          find_twin(other, &component->fields[i]));
        }
    }
}

static void compare_chunk(const Comparison *comparison, const Chunk *chunk) {
    const Entity *ids = chunk_ids(chunk);
    for (uint32_t row = 0; row < chunk->count;) {
        const Slot *slot = find_born(comparison->other, ids[row]);
        if (slot == NULL) {
            g_array_append_val(comparison->entities, ids[row++]);
            continue;
        }
        Run run = {chunk, chunk_get(comparison->other, row_chunk(slot->row)), row,
                   row_in_chunk(slot->row), 1};
        const Entity *others = chunk_ids(run.other) + run.other_first;
        uint32_t most = MIN(chunk->count - row, run.other->count - run.other_first);
        run.count = others == ids + row ? most : 1;
        while (run.count < most && others[run.count] == ids[row + run.count]) {
            run.count++;
        }
        compare_run(comparison, run);
        row += run.count;
    }
}

static void compare_pairs(const Comparison *comparison, const Component *relation,
                          const Component *other, Entity source) {
    const Side *side = side_get(&comparison->own->sides, relation->id);
    const Side *other_side =
        other != NULL ? side_get(&comparison->other->sides, other->id) : &EMPTY_SIDE;
    const EntityIndex *others = &comparison->other->entities;
    for (LinkId link =
             links_first(&side->links, SOURCE, entity_number(&comparison->own->entities, source));
         link != 0; link = link_get(&side->links, link)->next[SOURCE]) {
        Entity target = link_end(comparison->own, link_get(&side->links, link), TARGET);
        LinkId same = entity_index_find(others, target) == NULL
                          ? 0
                          : links_find(&other_side->links, entity_number(others, source),
                                       entity_number(others, target));
        if (same == 0 || other == NULL) {
            note(comparison->components, relation->name, source);
            continue;
        }
        for (uint32_t i = 0; comparison->fields != NULL && i < relation->field_count; i++) {
            const Field *field = &relation->fields[i];
            const Field *twin = find_twin(other, field);
            if (twin == NULL || !values_equal(field, pair_value(side, field, link),
                                              pair_value(other_side, twin, same))) {
                note(comparison->fields, field->full_name, source);
            }
        }
    }
}

static void compare_side(const Comparison *comparison, const Component *component) {
    const World *own = comparison->own;
    const Component *other = schema_find(&comparison->other->schema, cell_text(component->name));
    const Side *side = side_get(&own->sides, component->id);
    const Side *other_side =
        other != NULL ? side_get(&comparison->other->sides, other->id) : &EMPTY_SIDE;
    if (side == other_side || !side_has_attachments(side)) {
        return;
    }
    for (uint32_t number = 0; number < own->entities.numbers.bound; number++) {
        Entity entity = side_has(side, component, number, ANY_NUMBER)
                            ? entity_of_number(&own->entities, number)
                            : 0;
        if (entity == 0 || find_born(comparison->other, entity) == NULL) {
            continue;
        }
        if (component->storage == STORAGE_PAIRS) {
            compare_pairs(comparison, component, other, entity);
        } else if (!bits_get(&other_side->bits,
                             entity_number(&comparison->other->entities, entity))) {
            note(comparison->components, component->name, entity);
        }
    }
}

static void compare(const Comparison *comparison) {
    const World *own = comparison->own;
    for (uint32_t i = 0; i < own->tables.listed; i++) {
        const Table *table = table_get(own, table_listed(own, i)->table);
        for (uint32_t position = 0; position < table->chunk_count; position++) {
            compare_chunk(comparison, chunk_get(own, table_chunk(table, position)));
        }
    }
    for (uint32_t i = 0; i < own->schema.with_sides.count; i++) {
        compare_side(comparison, schema_get(&own->schema, stack_at(&own->schema.with_sides, i)));
    }
}

static void pack_ids(msgpack_packer *packer, Text key, const GArray *ids) {
    pack_text(packer, key);
    msgpack_pack_bin_with_body(packer, ids->data, ids->len * sizeof(Entity));
}

static void pack_if_found(msgpack_packer *packer, Findings *findings, const Cell *name) {
    const GArray *ids = g_hash_table_lookup(findings, name);
    if (ids != NULL) {
        pack_ids(packer, cell_text(name), ids);
    }
}

// In the schema's order.
static void pack_findings(msgpack_packer *packer, const char *key, Findings *findings,
                          const Schema *schema) {
    pack_string(packer, key);
    msgpack_pack_map(packer, g_hash_table_size(findings));
    for (ComponentId id = 0; id < schema->count; id++) {
        const Component *component = schema_get(schema, id);
        pack_if_found(packer, findings, component->name);
        for (uint32_t i = 0; i < component->field_count; i++) {
            pack_if_found(packer, findings, component->fields[i].full_name);
        }
    }
}

void diff_pack(msgpack_packer *packer, const World *before, const World *after) {
    g_autoptr(GArray) spawned = ids_new();
    g_autoptr(GArray) despawned = ids_new();
    g_autoptr(GHashTable) added = findings_new();
    g_autoptr(GHashTable) removed = findings_new();
    g_autoptr(GHashTable) changed = findings_new();
    compare(&(Comparison){after, before, spawned, added, changed});
    compare(&(Comparison){before, after, despawned, removed, NULL});
    pack_ids(packer, TEXT("spawned"), spawned);
    pack_ids(packer, TEXT("despawned"), despawned);
    pack_findings(packer, "added", added, &after->schema);
    pack_findings(packer, "removed", removed, &before->schema);
    pack_findings(packer, "changed", changed, &after->schema);
}
