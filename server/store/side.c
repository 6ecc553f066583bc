#include "server/store/side.h"

#include <inttypes.h>
#include <stdio.h>

const Side EMPTY_SIDE = {0};

static void hold_side(void *data, size_t bytes, Hold hold) {
    Side *side = data;
    paged_hold(&side->bits, hold);
    links_hold(&side->links, hold);
    paged_hold(&side->ancestry.nodes, hold);
    for (int kind = 0; kind < STAMP_KINDS; kind++) {
        paged_hold(&side->stamps[kind], hold);
    }
    for (size_t i = 0; i < (bytes - sizeof *side) / sizeof(Paged); i++) {
        paged_hold(&side->pair_data[i], hold);
    }
}

static Block **side_holder(Pool *pool, Paged *sides, ComponentId component) {
    return PAGED_WRITE(Block *, pool, sides, component, blocks_hold);
}

Side *side_writable(Pool *pool, Paged *sides, const Component *component) {
    size_t data_fields = component->storage == STORAGE_PAIRS ? component->field_count : 0;
    return block_reserve(pool, side_holder(pool, sides, component->id),
                         sizeof(Side) + data_fields * sizeof(Paged), hold_side);
}

void side_share_all_but_data(Side *side, const Side *other) {
    *side = *other;
    hold_side(side, sizeof *side, RETAIN);
}

void side_drop(Pool *pool, Paged *sides, ComponentId component) {
    Block **holder = side_holder(pool, sides, component);
    block_release(*holder);
    *holder = NULL;
}

const Side *side_future(const World *world, ComponentId component) {
    const Side *future = side_get(&world->staged.futures, component);
    return future != &EMPTY_SIDE ? future : side_get(&world->sides, component);
}

Side *side_future_writable(World *world, const Component *component) {
    bool is_new = side_get(&world->staged.futures, component->id) == &EMPTY_SIDE;
    Side *future = side_writable(world->pool, &world->staged.futures, component);
    if (is_new) {
        const Side *now = side_get(&world->sides, component->id);
        *future = (Side){.bits = now->bits, .bit_count = now->bit_count, .links = now->links};
        hold_side(future, sizeof *future, RETAIN);
    }
    return future;
}

void side_detach(Pool *pool, Side *side, const Component *component, uint32_t source,
                 uint32_t target) {
    if (component->storage == STORAGE_FLAG) {
        bits_set(pool, &side->bits, source, false);
        side->bit_count--;
        return;
    }
    LinkId link = links_find(&side->links, source, target);
    for (uint32_t i = 0; i < component->field_count; i++) {
        const Field *field = &component->fields[i];
        // Staging's sides have no data.
        if (field->holds_cells && side->pair_data[i].pages != NULL) {
            field_copy(field, pair_value_writable(pool, side, field, link), &(Cell *){NULL}, 1);
        }
    }
    links_remove(pool, &side->links, link);
}

bool attachment_next(const World *world, Entity entity, Attachment *attachment) {
    uint32_t number = entity_number(&world->entities, entity);
    const Links *links = &side_get(&world->sides, attachment->part.component)->links;
    LinkId link = attachment->link != 0 ? link_get(links, attachment->link)->next[SOURCE] : 0;
    while (link == 0) {
        if (attachment->side_index == world->schema.with_sides.count) {
            return false;
        }
        ComponentId component = stack_at(&world->schema.with_sides, attachment->side_index++);
        const Side *side = side_get(&world->sides, component);
        *attachment = (Attachment){{component, 0}, 0, attachment->side_index};
        if (bits_get(&side->bits, number)) {
            return true;
        }
        links = &side->links;
        link = links_first(links, SOURCE, number);
    }
    attachment->link = link;
    attachment->part.target = link_end(world, link_get(links, link), TARGET);
    return true;
}

void part_pack(msgpack_packer *packer, const Schema *schema, Part part) {
    bool is_entity_as_tag =
        part.component == COMPONENT_TAGGED_WITH && part.target != 0 && part.target != ANY_TARGET;
    if (!is_entity_as_tag) {
        if (part.target != 0) {
            msgpack_pack_array(packer, 2);
        }
        pack_text(packer, cell_text(schema_get(schema, part.component)->name));
    }
    if (part.target != 0) {
        msgpack_pack_uint64(packer, part.target);
    }
}

PartName part_name(const Schema *schema, Part part) {
    PartName name;
    const Component *component = schema_get(schema, part.component);
    if (part.target == 0 || part.target == ANY_TARGET) {
        snprintf(name.text, sizeof name.text, "%s '%.*s'",
                 component->storage == STORAGE_PAIRS ? "pair of" : "component",
                 COMPONENT_ARGS(component));
    } else {
        snprintf(name.text, sizeof name.text, "pair (%.*s, %" PRIu64 ")", COMPONENT_ARGS(component),
                 part.target);
    }
    return name;
}
