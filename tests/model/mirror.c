#include "tests/model/mirror.h"

#include "tests/model/trail.h"

typedef struct Likeness {
    Entity id; // 0 if the slot is free
    KindSet kinds;
    uint32_t prints[FIELD_COUNT];
} Likeness;

// The start of a value is enough to tell which it is.
static uint32_t print_of(Text value) {
    return text_hash((Text){value.data, MIN(value.size, 64)});
}

static Kind kind_of(const World *world, ComponentId component) {
    return catalog_kind_named(cell_text(schema_get(&world->schema, component)->name));
}

// How the columns of one table map to the catalog.
typedef struct Layout {
    const Archetype *archetype;
    KindSet kinds;
    int fields[FIELD_COUNT + 1]; // by column
} Layout;

static Layout layout_of(const World *world, const Archetype *archetype) {
    Layout layout = {.archetype = archetype};
    int column = ID_COLUMN;
    for (size_t i = 0; i < archetype->components.count; i++) {
        KindSet kind = BIT(kind_of(world, archetype->components.ids[i]));
        layout.kinds |= kind;
        FOR_EACH_BIT (field, catalog_fields(kind)) {
            layout.fields[++column] = field;
        }
    }
    return layout;
}

static Likeness read_row(const World *world, RowRef row, Layout *layout) {
    const Chunk *chunk = chunk_get(world, row_chunk(row));
    if (layout->archetype == NULL || layout->archetype != chunk->archetype) {
        *layout = layout_of(world, chunk->archetype);
    }
    Likeness likeness = {.id = entity_in_row(world, row), .kinds = layout->kinds};
    const Component *flag = schema_find(&world->schema, text_from(KIND_NAMES[KIND_STUNNED]));
    if (side_has(side_get(&world->sides, flag->id), flag,
                 entity_number(&world->entities, likeness.id), 0)) {
        likeness.kinds |= FLAG_KINDS;
    }
    for (uint32_t i = ID_COLUMN + 1; i < chunk->archetype->column_count; i++) {
        const Field *field = chunk->archetype->columns[i];
        const char *data = block_data(chunk->columns[i]);
        Text value = {data + (size_t)row_in_chunk(row) * field->bytes, field->bytes};
        likeness.prints[layout->fields[i]] =
            print_of(field->holds_cells ? cell_text(*(Cell *const *)value.data) : value);
    }
    return likeness;
}

static void copy_prints(Likeness *likeness, const Likeness *row, FieldSet fields) {
    FOR_EACH_BIT (field, fields) {
        likeness->prints[field] = row->prints[field];
    }
}

static void replay(Likeness *likeness, const Likeness *row, ChangeKind change, KindSet kind) {
    PROMISE(likeness->id == (change == CHANGE_SPAWNED ? 0 : row->id),
            "change %d is reported for %" PRIu64 " out of turn", change, row->id);
    if (change == CHANGE_SPAWNED) {
        *likeness = *row;
    } else if (change == CHANGE_ADDED || change == CHANGE_WRITTEN) {
        PROMISE(((likeness->kinds & kind) != 0) == (change == CHANGE_WRITTEN),
                "an add and a write are confused for %" PRIu64, row->id);
        likeness->kinds |= kind;
        copy_prints(likeness, row, catalog_fields(kind));
    } else {
        KindSet lost = change == CHANGE_REMOVING   ? kind
                       : change == CHANGE_CLEARING ? likeness->kinds & ~FLAG_KINDS
                                                   : likeness->kinds;
        bool has_last_values = (likeness->kinds & row->kinds & lost) == lost;
        FOR_EACH_BIT (field, catalog_fields(lost)) {
            has_last_values &= likeness->prints[field] == row->prints[field];
        }
        PROMISE(has_last_values, "%" PRIu64 " is not reported with its last values", row->id);
        copy_prints(likeness, &(Likeness){0}, catalog_fields(lost));
        likeness->kinds &= ~lost;
        likeness->id = change == CHANGE_DESPAWNING ? 0 : likeness->id;
    }
}

static void replay_pair(GArray *pairs, const World *world, const Change *change, Entity source) {
    const Component *relation = schema_get(&world->schema, change->component);
    const Side *side = side_get(&world->sides, relation->id);
    LinkId link = links_find(&side->links, entity_number(&world->entities, source),
                             target_number(world, change->target));
    PROMISE(link != 0, "a pair of %" PRIu64 " is reported while it is not there", source);
    Pair pair = {catalog_relation_named(cell_text(relation->name)), source, change->target, 0};
    if (relation->field_count > 0) {
        pair.value = print_of(cell_text(*(Cell *const *)pair_value(side, relation->fields, link)));
    }
    PROMISE(pairs_remove(pairs, pair) == (change->kind != CHANGE_ADDED),
            "change %d is reported for a pair of %" PRIu64 " out of turn", change->kind, source);
    if (change->kind != CHANGE_REMOVING) {
        g_array_append_val(pairs, pair);
    }
}

static void report(void *context, const World *world, const Change *change) {
    GArray *likenesses = ((Mirror *)context)->likenesses;
    GArray *pairs = ((Mirror *)context)->pairs;
    if (change->target != 0) {
        for (uint32_t i = 0; i < change->rows.count; i++) {
            replay_pair(pairs, world, change, entity_in_row(world, span_row(change->rows, i)));
        }
        return;
    }
    bool has_component = change->kind == CHANGE_ADDED || change->kind == CHANGE_WRITTEN ||
                         change->kind == CHANGE_REMOVING;
    KindSet kind = has_component ? BIT(kind_of(world, change->component)) : 0;
    Layout layout = {0};
    for (uint32_t i = 0; i < change->rows.count; i++) {
        Likeness row = read_row(world, span_row(change->rows, i), &layout);
        g_array_set_size(likenesses, MAX(likenesses->len, entity_slot(row.id) + 1));
        replay(&g_array_index(likenesses, Likeness, entity_slot(row.id)), &row, change->kind, kind);
        if (change->kind == CHANGE_DESPAWNING) {
            pairs_remove(pairs, (Pair){EVERY_RELATION, row.id, EVERY_TARGET, 0});
        }
    }
}

void mirror_attach(Mirror *mirror, World *world) {
    *mirror = (Mirror){
        {report, .context = mirror}, g_array_new(false, true, sizeof(Likeness)), pairs_new()};
    sink_attach(world, &mirror->sink);
}

void mirror_detach(Mirror *mirror, World *world) {
    sink_detach(world, &mirror->sink);
    mirror_restore(mirror, (Mirror){0});
}

Mirror mirror_save(const Mirror *mirror) {
    return (Mirror){.likenesses = g_array_copy(mirror->likenesses),
                    .pairs = g_array_copy(mirror->pairs)};
}

void mirror_restore(Mirror *mirror, Mirror saved) {
    g_array_unref(mirror->likenesses);
    g_array_unref(mirror->pairs);
    mirror->likenesses = saved.likenesses;
    mirror->pairs = saved.pairs;
}

static void compare_pairs(const GArray *mirrored, const GArray *pairs) {
    PROMISE(pairs_equal(pairs, mirrored), "the sink's reports give other pairs");
    for (size_t i = 0; i < pairs->len; i++) {
        Pair pair = g_array_index(pairs, Pair, i);
        PROMISE(pair.relation != RELATION_LIKES ||
                    pairs_find(mirrored, pair)->value ==
                        (Value)print_of(value_bytes(PAIR_VALUES, pair.value)),
                "the sink's reports give other data for a pair of %" PRIu64, pair.source);
    }
}

void mirror_compare(const Mirror *mirror, const Reference *reference) {
    compare_pairs(mirror->pairs, reference->pairs);
    g_array_set_size(mirror->likenesses, MAX(mirror->likenesses->len, reference->records->len));
    for (size_t slot = 0; slot < reference->records->len; slot++) {
        const Record *record = &g_array_index(reference->records, Record, slot);
        Likeness expected = {.id = record->life == LIFE_ALIVE ? record->id : 0,
                             .kinds = record->kinds};
        FOR_EACH_BIT (field, catalog_fields(record->kinds)) {
            expected.prints[field] = print_of(value_bytes(field, record->values[field]));
        }
        PROMISE(memcmp(&expected, &g_array_index(mirror->likenesses, Likeness, slot),
                       sizeof expected) == 0,
                "the sink's reports give another entity %" PRIu64, record->id);
    }
}
