#include "server/watch/event_run.h"

#include "server/store/value.h"

const char *const EVENT_NAMES[] = {"spawn", "add", "change", "remove", "despawn", NULL};

// After the ids comes each field's column, padded to a multiple of 8 bytes.
typedef struct EventRun {
    Block *component; // NULL for a spawn or a despawn
    Entity target;
    EventKind kind;
    bool is_despawning;
    uint32_t count;
    Entity ids[];
} EventRun;

static size_t column_bytes(const Field *field, uint32_t count) {
    return ((size_t)count * field->bytes + 7) & ~(size_t)7;
}

static size_t count_fields(const EventRun *run) {
    return run->component != NULL ? ((const Component *)block_data(run->component))->field_count
                                  : 0;
}

static const Field *field_at(const EventRun *run, size_t index) {
    return &((const Component *)block_data(run->component))->fields[index];
}

static void hold_run(void *data, size_t bytes, Hold hold) {
    (void)bytes;
    EventRun *run = data;
    char *column = (char *)(run->ids + run->count);
    for (size_t i = 0; i < count_fields(run);
         column += column_bytes(field_at(run, i++), run->count)) {
        if (field_at(run, i)->holds_cells) {
            cells_hold(column, run->count * sizeof(Cell *), hold);
        }
    }
    block_hold(run->component, hold);
}

size_t event_run_bytes(const World *world, const Happening *happening) {
    size_t bytes = sizeof(EventRun) + happening->rows.count * sizeof(Entity);
    if (event_has_part(happening->kind)) {
        const Component *component = schema_get(&world->schema, happening->part.component);
        for (uint32_t i = 0; i < component->field_count; i++) {
            bytes += column_bytes(&component->fields[i], happening->rows.count);
        }
    }
    return bytes;
}

static const void *find_value(const World *world, const Field *field, RowRef row, Entity target) {
    if (field->is_pair_data) {
        const Side *side = side_get(&world->sides, field->component);
        uint32_t source = entity_number(&world->entities, entity_in_row(world, row));
        return pair_value(side, field,
                          links_find(&side->links, source, target_number(world, target)));
    }
    const Chunk *chunk = chunk_get(world, row_chunk(row));
    const Block *column = chunk->columns[archetype_find_column(chunk->archetype, field)];
    return (const char *)block_data(column) + (size_t)row_in_chunk(row) * field->bytes;
}

static void copy_column(const World *world, const Field *field, const Happening *happening,
                        char *to) {
    Span rows = happening->rows;
    uint32_t step = rows.rows == NULL && !field->is_pair_data ? rows.count : 1;
    for (uint32_t i = 0; i < rows.count; i += step) {
        field_copy(field, to + (size_t)i * field->bytes,
                   find_value(world, field, span_row(rows, i), happening->part.target), step);
    }
}

Block *event_run_new(const World *world, const Happening *happening) {
    Block *block = block_new(world->pool, event_run_bytes(world, happening), hold_run);
    EventRun *run = block_writable(&block);
    *run = (EventRun){NULL, happening->part.target, happening->kind, happening->is_despawning,
                      happening->rows.count};
    if (event_has_part(run->kind)) {
        run->component = block_retain(
            *PAGED_READ(Block *, &world->schema.components, happening->part.component));
    }
    copy_column(world, &ID_FIELD, happening, (char *)run->ids);
    char *column = (char *)(run->ids + run->count);
    for (size_t i = 0; i < count_fields(run);
         column += column_bytes(field_at(run, i++), run->count)) {
        copy_column(world, field_at(run, i), happening, column);
    }
    return block;
}

uint32_t event_run_count(const Block *run) {
    return ((const EventRun *)block_data(run))->count;
}

static void pack_data(const EventRun *run, uint32_t index, msgpack_packer *packer) {
    const char *column = (const char *)(run->ids + run->count);
    pack_string(packer, "data");
    msgpack_pack_map(packer, count_fields(run));
    for (size_t i = 0; i < count_fields(run);
         column += column_bytes(field_at(run, i++), run->count)) {
        const Field *field = field_at(run, i);
        pack_text(packer, cell_text(field->full_name));
        value_pack(packer, field->dtype, &field->shape, column + (size_t)index * field->bytes);
    }
}

void event_run_pack(const Block *run, uint32_t index, msgpack_packer *packer) {
    const EventRun *events = block_data(run);
    bool has_part = event_has_part(events->kind);
    bool has_data = count_fields(events) > 0;
    bool is_removal = events->kind == EVENT_REMOVE;
    msgpack_pack_map(packer, 2U + has_part + (events->target != 0) + has_data + is_removal);
    pack_text_entry(packer, "event", text_from(EVENT_NAMES[events->kind]));
    pack_number_entry(packer, "entity", events->ids[index]);
    if (has_part) {
        const Component *component = block_data(events->component);
        pack_text_entry(packer, "component", cell_text(component->name));
    }
    if (events->target != 0) {
        pack_number_entry(packer, "target", events->target);
    }
    if (has_data) {
        pack_data(events, index, packer);
    }
    if (is_removal) {
        pack_bool_entry(packer, "despawning", events->is_despawning);
    }
}
