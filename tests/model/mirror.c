#include "tests/model/mirror.h"

#include "tests/model/trail.h"

typedef struct Image {
    Entity id; // 0 if the slot is free
    KindSet kinds;
    uint32_t prints[FIELD_COUNT];
} Image;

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

static Image read_row(const World *world, RowRef row, Layout *layout) {
    const Chunk *chunk = chunk_get(world, row_chunk(row));
    if (layout->archetype == NULL || layout->archetype != chunk->archetype) {
        *layout = layout_of(world, chunk->archetype);
    }
    Image image = {.id = entity_in_row(world, row), .kinds = layout->kinds};
    for (uint32_t i = ID_COLUMN + 1; i < chunk->archetype->column_count; i++) {
        const Field *field = chunk->archetype->columns[i];
        const char *data = block_data(chunk->columns[i]);
        Text value = {data + (size_t)row_in_chunk(row) * field->bytes, field->bytes};
        image.prints[layout->fields[i]] =
            print_of(field->holds_cells ? cell_text(*(Cell *const *)value.data) : value);
    }
    return image;
}

static void copy_prints(Image *image, const Image *row, FieldSet fields) {
    FOR_EACH_BIT (field, fields) {
        image->prints[field] = row->prints[field];
    }
}

static void replay(Image *image, const Image *row, ChangeKind change, KindSet kind) {
    PROMISE(image->id == (change == CHANGE_SPAWNED ? 0 : row->id),
            "change %d is reported for %" PRIu64 " out of turn", change, row->id);
    if (change == CHANGE_SPAWNED) {
        *image = *row;
    } else if (change == CHANGE_ADDED || change == CHANGE_WRITTEN) {
        PROMISE(((image->kinds & kind) != 0) == (change == CHANGE_WRITTEN),
                "an add and a write are confused for %" PRIu64, row->id);
        image->kinds |= kind;
        copy_prints(image, row, catalog_fields(kind));
    } else {
        PROMISE(memcmp(image, row, sizeof *row) == 0 && (image->kinds & kind) == kind,
                "%" PRIu64 " is not reported with its last values", row->id);
        KindSet lost = change == CHANGE_REMOVING ? kind : image->kinds;
        copy_prints(image, &(Image){0}, catalog_fields(lost));
        image->kinds &= ~lost;
        image->id = change == CHANGE_DESPAWNING ? 0 : image->id;
    }
}

static void report(void *context, const World *world, const Change *change) {
    GArray *images = ((Mirror *)context)->images;
    bool has_component = change->kind == CHANGE_ADDED || change->kind == CHANGE_WRITTEN ||
                         change->kind == CHANGE_REMOVING;
    KindSet kind = has_component ? BIT(kind_of(world, change->component)) : 0;
    Layout layout = {0};
    for (uint32_t i = 0; i < change->rows.count; i++) {
        Image row = read_row(world, span_row(change->rows, i), &layout);
        g_array_set_size(images, MAX(images->len, entity_slot(row.id) + 1));
        replay(&g_array_index(images, Image, entity_slot(row.id)), &row, change->kind, kind);
    }
}

void mirror_attach(Mirror *mirror, World *world) {
    *mirror = (Mirror){{report, .context = mirror}, g_array_new(false, true, sizeof(Image))};
    sink_attach(world, &mirror->sink);
}

void mirror_detach(Mirror *mirror, World *world) {
    sink_detach(world, &mirror->sink);
    g_array_unref(mirror->images);
}

void mirror_compare(const Mirror *mirror, const Reference *reference) {
    g_array_set_size(mirror->images, MAX(mirror->images->len, reference->records->len));
    for (size_t slot = 0; slot < reference->records->len; slot++) {
        const Record *record = &g_array_index(reference->records, Record, slot);
        Image expected = {.id = record->life == LIFE_ALIVE ? record->id : 0,
                          .kinds = record->kinds};
        FOR_EACH_BIT (field, catalog_fields(record->kinds)) {
            expected.prints[field] = print_of(value_bytes(field, record->values[field]));
        }
        PROMISE(memcmp(&expected, &g_array_index(mirror->images, Image, slot), sizeof expected) ==
                    0,
                "the sink's reports give another entity %" PRIu64, record->id);
    }
}
