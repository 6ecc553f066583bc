#include "server/store/staging.h"

static FieldValues copy_value(Arena *arena, const Field *field, const void *value) {
    // Cells stay borrowed: the original holds them while the spawn is staged.
    return (FieldValues){field, memcpy(arena_allocate(arena, field->bytes), value, field->bytes),
                         .each = false};
}

static Values copy_pair_data(const World *world, Arena *arena, const Attachment *attachment) {
    const Component *component = schema_get(&world->schema, attachment->part.component);
    const Side *side = side_get(&world->sides, component->id);
    Values values = {ARENA_NEW(arena, FieldValues, component->field_count), component->field_count};
    for (uint32_t i = 0; i < component->field_count; i++) {
        const Field *field = &component->fields[i];
        values.items[i] = copy_value(arena, field, pair_value(side, field, attachment->link));
    }
    return values;
}

static Values copy_row(Arena *arena, const Chunk *chunk, uint32_t row) {
    Values values = {ARENA_NEW(arena, FieldValues, chunk->archetype->column_count), 0};
    for (uint32_t column = ID_COLUMN + 1; column < chunk->archetype->column_count; column++) {
        const Field *field = chunk->archetype->columns[column];
        values.items[values.count++] = copy_value(arena, field,
                                                  (const char *)block_data(chunk->columns[column]) +
                                                      (size_t)row * field->bytes);
    }
    return values;
}

static void read_template(const World *world, Arena *arena, bool is_root, Template *template) {
    RowRef row = entity_index_find(&world->entities, template->original)->row;
    const Chunk *chunk = chunk_get(world, row_chunk(row));
    ComponentList components = chunk->archetype->components;
    size_t most = components.count;
    for (Attachment attachment = {0}; attachment_next(world, template->original, &attachment);) {
        most++;
    }
    Values *part_values = ARENA_ZEROED(arena, Values, most);
    template->part_values = part_values;
    template->parts = ARENA_NEW(arena, Part, most);
    template->copied = copy_row(arena, chunk, row_in_chunk(row));
    for (size_t i = 0; i < components.count; i++) {
        if (components.ids[i] != COMPONENT_PREFAB) {
            template->parts[template->part_count++] = (Part){components.ids[i], 0};
        }
    }
    for (Attachment attachment = {0}; attachment_next(world, template->original, &attachment);) {
        // Where the prefab itself is kept says nothing about where its copies belong.
        if (!is_root || attachment.part.component != COMPONENT_CHILD_OF) {
            part_values[template->part_count] = copy_pair_data(world, arena, &attachment);
            template->parts[template->part_count++] = attachment.part;
        }
    }
}

bool prefab_read(const World *world, Arena *arena, Entity prefab, Template **templates,
                 size_t *count, Error *err) {
    Selection selection;
    if (!selection_of_ids(world, arena, &prefab, 1, &selection, err) ||
        !selection_check_born(world, &selection, err)) {
        error_prepend(err, "the prefab: ");
        return false;
    }
    const Links *children = &side_get(&world->sides, COMPONENT_CHILD_OF)->links;
    Block **list = arena_allocate_holder(arena, sizeof *list, blocks_hold);
    *templates = block_reserve(world->pool, list, sizeof(Template), NULL);
    (*templates)[0] = (Template){.original = prefab};
    *count = 1;
    for (size_t next = 0; next < *count; next++) {
        Entity parent = (*templates)[next].original;
        RowRef row = entity_index_find(&world->entities, parent)->row;
        if (!pool_admit(world->pool, DEMAND_GROWTH,
                        chunk_get(world, row_chunk(row))->archetype->row_bytes, err)) {
            return false;
        }
        read_template(world, arena, next == 0, &(*templates)[next]);
        LinkId link = links_first(children, TARGET, entity_number(&world->entities, parent));
        for (; link != 0; link = link_get(children, link)->next[TARGET]) {
            *templates = block_reserve(world->pool, list, (*count + 1) * sizeof(Template), NULL);
            (*templates)[(*count)++] =
                (Template){.original = link_end(world, link_get(children, link), SOURCE)};
        }
    }
    return true;
}

size_t prefab_weigh(const World *world, Arena *arena, Entity prefab, size_t *entities) {
    Template *templates = NULL;
    size_t count = 0;
    if (!prefab_read(world, arena, prefab, &templates, &count, &(Error){0})) {
        return 0;
    }
    size_t bytes = 0;
    for (const Template *copied = templates; copied < templates + count; copied++) {
        for (size_t i = 0; i < copied->part_count; i++) {
            bytes += schema_get(&world->schema, copied->parts[i].component)->bytes;
        }
    }
    *entities = count;
    return bytes;
}
