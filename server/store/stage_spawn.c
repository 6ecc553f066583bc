// A spawn makes `count` entities of one kind, or with a prefab, of one kind for the prefab and one
// for each of its descendants. Every kind is planned and checked first; then all get their rows and
// ids; then their flags and pairs, which may point at one another.
#include "server/store/staging.h"

#include <glib.h>
#include <stdlib.h>

#include "server/store/names.h"
#include "server/store/recording.h"
#include "server/store/rows.h"

typedef struct Kind {
    TableId table;
    Values values; // for each of the table's fields
    Edit *attachments;
    size_t attachment_count;
    const Entity *ids; // once it is spawned
} Kind;

typedef struct Plan {
    World *world;
    Arena *arena;
    size_t count; // of each kind
    Kind *kinds;
    size_t kind_count;
    GHashTable *kind_of_original; // NULL without a prefab
    size_t bytes, chunks;
} Plan;

static const Kind *find_copy(const Plan *plan, Entity original) {
    return plan->kind_of_original != NULL ? g_hash_table_lookup(plan->kind_of_original, &original)
                                          : NULL;
}

// Exclusive relations compare equal whatever their targets.
static int compare_parts(const void *a, const void *b, void *schema) {
    const Part *left = a;
    const Part *right = b;
    if (left->component != right->component) {
        return left->component < right->component ? -1 : 1;
    }
    return schema_get(schema, left->component)->is_exclusive
               ? 0
               : (left->target > right->target) - (left->target < right->target);
}

// Returns the parts in sorted order.
static bool check_given_parts(const Plan *plan, const Spawn *spawn, Part **sorted, Error *err) {
    Schema *schema = &plan->world->schema;
    Part *parts = *sorted = ARENA_NEW(plan->arena, Part, spawn->part_count);
    for (size_t i = 0; i < spawn->part_count; i++) {
        parts[i] = spawn->parts[i];
        if (!staging_check_part(plan->world, parts[i], err)) {
            return false;
        }
    }
    qsort_r(parts, spawn->part_count, sizeof *parts, compare_parts, schema);
    for (size_t i = 1; i < spawn->part_count; i++) {
        if (compare_parts(&parts[i - 1], &parts[i], schema) == 0) {
            return FAIL(err, ECSD_BAD_REQUEST, "'%.*s' is listed twice",
                        COMPONENT_ARGS(schema_get(schema, parts[i].component)));
        }
    }
    return true;
}

// The values in `base`, then those in `given` that belong to `component`, or to the tables if NULL.
static Values layer_values(Arena *arena, Values base, Values given, const Component *component) {
    Values values = {ARENA_NEW(arena, FieldValues, base.count + given.count), 0};
    for (size_t i = 0; i < base.count; i++) {
        values.items[values.count++] = base.items[i];
    }
    for (size_t i = 0; i < given.count; i++) {
        const Field *field = given.items[i].field;
        if (component != NULL ? field->component == component->id : !field->is_pair_data) {
            values.items[values.count++] = given.items[i];
        }
    }
    return values;
}

static bool plan_attachment(Plan *plan, Kind *kind, const Part *part, Values base, Values given,
                            Error *err) {
    const Schema *schema = &plan->world->schema;
    const Component *component = schema_get(schema, part->component);
    Edit *edit = &kind->attachments[kind->attachment_count++];
    *edit = (Edit){OPERATION_ADD, component->id, .targets = {&part->target, false}};
    if (!stage_complete_values(schema, plan->arena, (ComponentList){&part->component, 1},
                               layer_values(plan->arena, base, given, component), &edit->values,
                               err)) {
        return false;
    }
    plan->bytes += recording_bytes(edit, plan->count) + plan->count * sizeof(Entity) +
                   staging_attachment_bytes(component, plan->count);
    return true;
}

static int compare_ids(const void *a, const void *b) {
    ComponentId left = *(const ComponentId *)a;
    ComponentId right = *(const ComponentId *)b;
    return (left > right) - (left < right);
}

static bool plan_table(Plan *plan, Kind *kind, ComponentId *ids, size_t count, Values values,
                       Error *err) {
    World *world = plan->world;
    qsort(ids, count, sizeof *ids, compare_ids);
    ComponentList components = {ids, count};
    if (!stage_complete_values(&world->schema, plan->arena, components, values, &kind->values,
                               err)) {
        return false;
    }
    kind->table = table_ensure(world, components);
    plan->chunks += plan->count / table_archetype(world, kind->table)->chunk_rows;
    plan->bytes += rows_append_bytes(world, kind->table, plan->count) +
                   plan->count * (sizeof(Slot) + sizeof(Entity));
    return true;
}

// Data for a relation needs a pair to go to.
static bool check_pair_data_is_used(const Kind *kind, Values given, Error *err) {
    for (size_t i = 0; i < given.count; i++) {
        const Field *field = given.items[i].field;
        bool is_used = !field->is_pair_data;
        for (size_t a = 0; !is_used && a < kind->attachment_count; a++) {
            is_used = kind->attachments[a].component == field->component;
        }
        if (!is_used) {
            return field_refuse_stranger(field, err);
        }
    }
    return true;
}

// What the template has for a pair that is given as well.
static Values find_pair_data(const Template *template, const Part *part) {
    for (size_t i = 0; i < template->part_count; i++) {
        if (template->parts[i].component == part->component &&
            template->parts[i].target == part->target) {
            return template->part_values[i];
        }
    }
    return (Values){0};
}

// `spawn` has what is given for this kind, which beats what the template has.
static bool plan_kind(Plan *plan, Kind *kind, const Template *template, const Spawn *spawn,
                      Error *err) {
    World *world = plan->world;
    Part *sorted = NULL;
    if (!check_given_parts(plan, spawn, &sorted, err)) {
        return false;
    }
    size_t most = template->part_count + spawn->part_count;
    ComponentId *ids = ARENA_NEW(plan->arena, ComponentId, most);
    size_t id_count = 0;
    *kind = (Kind){.attachments = ARENA_NEW(plan->arena, Edit, most)};
    for (size_t i = 0; i < most; i++) {
        bool is_copied = i < template->part_count;
        const Part *part =
            is_copied ? &template->parts[i] : &spawn->parts[i - template->part_count];
        Values base = is_copied ? template->part_values[i] : find_pair_data(template, part);
        bool is_given_too = false;
        for (size_t given = 0; is_copied && !is_given_too && given < spawn->part_count; given++) {
            is_given_too = compare_parts(part, &sorted[given], &world->schema) == 0;
        }
        if (is_given_too || (is_copied && part->target != 0 && !find_copy(plan, part->target) &&
                             staging_is_doomed(world, part->target))) {
            continue;
        }
        if (schema_get(&world->schema, part->component)->storage == STORAGE_TABLE) {
            ids[id_count++] = part->component;
        } else if (!plan_attachment(plan, kind, part, base, spawn->values, err)) {
            return false;
        } else if (is_copied && find_copy(plan, part->target) != NULL) {
            // The ids of the copies replace it, when they have some.
            kind->attachments[kind->attachment_count - 1].targets.each = true;
        }
    }
    return check_pair_data_is_used(kind, spawn->values, err) &&
           plan_table(plan, kind, ids, id_count,
                      layer_values(plan->arena, template->copied, spawn->values, NULL), err);
}

static bool plan_spawn(Plan *plan, const Spawn *spawn, const Template *templates, Error *err) {
    World *world = plan->world;
    size_t room = entity_index_room(&world->entities);
    if (plan->count > room || plan->count * plan->kind_count > room) {
        return FAIL(err, ECSD_LIMIT, "this world has ids left for %zu more entities, not %zu", room,
                    plan->count * plan->kind_count);
    }
    if (spawn->name.data != NULL && plan->count != 1) {
        return FAIL(err, ECSD_BAD_REQUEST, "a name is for one entity, not %zu", plan->count);
    }
    for (size_t i = 0; i < plan->kind_count; i++) {
        if (!plan_kind(plan, &plan->kinds[i], &templates[i], i == 0 ? spawn : &(Spawn){0}, err)) {
            return false;
        }
    }
    return (spawn->name.data == NULL || name_admit(world, spawn->name, 0, err)) &&
           staging_check_room(world, plan->chunks, err) &&
           pool_admit(world->pool, DEMAND_GROWTH, plan->bytes, err);
}

static void write_rows(World *world, Span range, const Entity *ids, Values values, size_t first) {
    Chunk *chunk = chunk_writable(world, row_chunk(range.first));
    for (uint32_t column = 0; column <= values.count; column++) {
        FieldValues source = column == ID_COLUMN ? (FieldValues){&ID_FIELD, ids, .each = true}
                                                 : values.items[column - 1];
        char *data = block_writable(&chunk->columns[column]);
        field_values_write(&source, data + (size_t)row_in_chunk(range.first) * source.field->bytes,
                           first, range.count);
    }
}

static void spawn_rows(World *world, Kind *kind, size_t count) {
    Entity *ids = NULL;
    staged_push(world, OPERATION_SPAWN, count, &ids)->table = kind->table;
    for (size_t done = 0; done < count;) {
        Span range = rows_append(world, kind->table, count - done);
        entity_index_issue(world->pool, &world->entities, range.first, range.count, ids + done);
        write_rows(world, range, ids, kind->values, done);
        done += range.count;
    }
    world->staged.unborn += count;
    kind->ids = ids;
}

// A copied field that points into the prefab is made to point into the same placement.
static void redirect_field(const Plan *plan, const Kind *kind, const FieldValues *copied) {
    World *world = plan->world;
    const Field *field = copied->field;
    uint32_t column = archetype_find_column(table_archetype(world, kind->table), field);
    for (size_t element = 0; element < shape_elements(&field->shape); element++) {
        const Kind *copy = find_copy(plan, entity_at(copied->data, element));
        for (size_t i = 0; copy != NULL && i < plan->count; i++) {
            RowRef row = entity_index_find(&world->entities, kind->ids[i])->row;
            char *data = block_writable(&chunk_writable(world, row_chunk(row))->columns[column]);
            ((Entity *)(data + (size_t)row_in_chunk(row) * field->bytes))[element] = copy->ids[i];
        }
    }
}

static void connect_kind(const Plan *plan, const Kind *kind, const Template *template) {
    for (size_t i = 0; i < kind->attachment_count; i++) {
        Edit edit = kind->attachments[i];
        const Kind *copy =
            edit.targets.each ? find_copy(plan, entity_at(edit.targets.ids, 0)) : NULL;
        edit.targets.ids = copy != NULL ? copy->ids : edit.targets.ids;
        stage_attachment_at_birth(plan->world, kind->ids, plan->count, &edit);
    }
    for (size_t i = 0; i < template->copied.count; i++) {
        const FieldValues *copied = &template->copied.items[i];
        uint32_t column =
            archetype_find_column(table_archetype(plan->world, kind->table), copied->field);
        if (copied->field->dtype == ECSD_ENTITY &&
            kind->values.items[column - 1].data == copied->data) {
            redirect_field(plan, kind, copied);
        }
    }
}

static void commit_spawn(const Plan *plan, const Spawn *spawn, const Template *templates) {
    for (size_t i = 0; i < plan->kind_count; i++) {
        spawn_rows(plan->world, &plan->kinds[i], plan->count);
    }
    for (size_t i = 0; i < plan->kind_count; i++) {
        connect_kind(plan, &plan->kinds[i], &templates[i]);
    }
    if (spawn->name.data != NULL) {
        name_set(plan->world, plan->kinds[0].ids[0], spawn->name);
    }
}

bool stage_spawn(World *world, Arena *arena, const Spawn *spawn, const StagedCommand **staged,
                 Error *err) {
    Template *templates = &(Template){0};
    Plan plan = {world, arena, spawn->count, .kind_count = 1};
    if (spawn->prefab != 0 &&
        !prefab_read(world, arena, spawn->prefab, &templates, &plan.kind_count, err)) {
        return false;
    }
    plan.kinds = ARENA_NEW(arena, Kind, plan.kind_count);
    g_autoptr(GHashTable) originals = NULL;
    if (spawn->prefab != 0) {
        plan.kind_of_original = originals = g_hash_table_new(g_int64_hash, g_int64_equal);
        for (size_t i = 0; i < plan.kind_count; i++) {
            g_hash_table_insert(originals, &templates[i].original, &plan.kinds[i]);
        }
    }
    TablesMark mark = tables_mark(world);
    size_t first_command = world->staged.command_count;
    bool sound = plan_spawn(&plan, spawn, templates, err);
    if (sound && spawn->count > 0) {
        commit_spawn(&plan, spawn, templates);
        *staged = staged_command(world, first_command);
    } else {
        tables_rewind(world, mark);
        *staged = NULL;
    }
    return sound;
}
