// A world as a tree, a page at a time: what a person needs to recognise an entity and to find the
// way to its children. Unlike a match, it hides neither prefabs nor disabled entities.
#include "server/base/limits.h"
#include "server/command/commands.h"
#include "server/store/names.h"
#include "server/store/side.h"
#include "server/store/table.h"

#define DEFAULT_PAGE_ROWS 100

typedef struct OutlineArgs {
    Text world;
    const Message *parent;
    Text containing;
    const Message *entities;
    Integer offset;
    Integer limit;
} OutlineArgs;

// Counts all the entities that it is offered, and keeps those in its window.
typedef struct Page {
    const World *world;
    const Links *family;
    size_t offset, limit;
    size_t total;
    Entity *ids;
    size_t count;
} Page;

static void offer(Page *page, Entity entity) {
    const Slot *slot = entity_index_find(&page->world->entities, entity);
    if (slot != NULL && !row_is_unborn(page->world, slot->row) && page->total++ >= page->offset &&
        page->count < page->limit) {
        page->ids[page->count++] = entity;
    }
}

static LinkId first_child(const Page *page, Entity parent) {
    return links_first(page->family, TARGET, entity_number(&page->world->entities, parent));
}

static void offer_children(Page *page, Entity parent) {
    for (LinkId id = first_child(page, parent); id != 0;) {
        const Link *link = link_get(page->family, id);
        offer(page, link_end(page->world, link, SOURCE));
        id = link->next[TARGET];
    }
}

static size_t count_children(const Page *page, Entity parent) {
    size_t count = 0;
    for (LinkId id = first_child(page, parent); id != 0; count++) {
        id = link_get(page->family, id)->next[TARGET];
    }
    return count;
}

static const Cell *name_of_number(const World *world, uint32_t number) {
    return *PAGED_READ(Cell *, &world->names.cells, number);
}

// In the order of slots, which stays still while rows move.
static void offer_roots(Page *page, bool with_names) {
    const World *world = page->world;
    for (uint32_t number = 0; number < world->entities.numbers.bound; number++) {
        if ((name_of_number(world, number) != NULL) == with_names &&
            links_first(page->family, SOURCE, number) == 0) {
            offer(page, entity_of_number(&world->entities, number));
        }
    }
}

static bool contains_in_any_case(const Cell *name, Text part) {
    for (size_t at = 0; at + part.size <= name->size; at++) {
        if (g_ascii_strncasecmp(name->data + at, part.data, part.size) == 0) {
            return true;
        }
    }
    return false;
}

static void offer_named(Page *page, Text part) {
    const World *world = page->world;
    for (uint32_t number = 0; number < world->entities.numbers.bound; number++) {
        const Cell *name = name_of_number(world, number);
        if (name != NULL && contains_in_any_case(name, part)) {
            offer(page, entity_of_number(&world->entities, number));
        }
    }
}

static bool fill_page(const Call *call, const OutlineArgs *args, Page *page, Error *err) {
    const World *world = call->world;
    if ((args->parent != NULL) + (args->containing.data != NULL) + (args->entities != NULL) > 1) {
        return FAIL(err, ECSD_BAD_REQUEST, "give at most one of parent, containing and entities");
    }
    if (args->parent != NULL) {
        Entity parent = 0;
        if (!entity_decode(world, args->parent, &parent, err)) {
            return false;
        }
        if (entity_index_find(&world->entities, parent) == NULL) {
            return entity_index_refuse(&world->entities, parent, err);
        }
        offer_children(page, parent);
    } else if (args->entities != NULL) {
        const void *ids = NULL;
        size_t count = 0;
        if (!entities_decode(world, call->arena, args->entities, &ids, &count, err)) {
            return false;
        }
        for (size_t i = 0; i < count; i++) {
            offer(page, entity_at(ids, i));
        }
    } else if (args->containing.data != NULL) {
        offer_named(page, args->containing);
    } else {
        offer_roots(page, true);
        offer_roots(page, false);
    }
    return true;
}

static void pack_row(msgpack_packer *packer, const Page *page, Entity entity) {
    const World *world = page->world;
    const Cell *name = name_find(world, entity);
    const Chunk *chunk =
        chunk_get(world, row_chunk(entity_index_find(&world->entities, entity)->row));
    msgpack_pack_map(packer, 3U + (name != NULL));
    pack_number_entry(packer, "entity", entity);
    if (name != NULL) {
        pack_text_entry(packer, "name", cell_text(name));
    }
    pack_string(packer, "components");
    schema_pack_names(packer, &world->schema, chunk->archetype->components);
    pack_number_entry(packer, "children", count_children(page, entity));
}

static bool outline(Call *call, void *arguments, Error *err) {
    const OutlineArgs *args = arguments;
    Page page = {.world = call->world,
                 .family = &side_get(&call->world->sides, COMPONENT_CHILD_OF)->links,
                 .offset = args->offset.value,
                 .limit = args->limit.given ? args->limit.value : DEFAULT_PAGE_ROWS};
    if (page.limit > LIMIT_OUTLINE_ROWS) {
        return FAIL(err, ECSD_LIMIT, "'limit' is at most %d", LIMIT_OUTLINE_ROWS);
    }
    page.ids = ARENA_NEW(call->arena, Entity, page.limit);
    if (!fill_page(call, args, &page, err)) {
        return false;
    }
    msgpack_packer *packer = call_result(call);
    msgpack_pack_map(packer, 2);
    pack_number_entry(packer, "total", page.total);
    pack_string(packer, "rows");
    msgpack_pack_array(packer, page.count);
    for (size_t i = 0; i < page.count; i++) {
        pack_row(packer, &page, page.ids[i]);
        if (!call_admit_reply(call, 0, err)) {
            return false;
        }
    }
    return true;
}

const Command COMMAND_OUTLINE = {
    .name = COMMAND_NAME("outline"),
    .summary = "List a page of the ChildOf tree: by default its roots, those with names first.",
    .returns = "{total, rows: [{entity, name?, components, children: integer}]}",
    .flags = COMMAND_IN_WORLD | COMMAND_BATCHABLE | COMMAND_READS_PAST,
    .params = PARAMS(
        WORLD_PARAM,
        PARAM(OutlineArgs, parent, PARAM_ENTITY, OPTIONAL, "List the children of this entity."),
        PARAM(OutlineArgs, containing, PARAM_TEXT, OPTIONAL,
              "List the entities whose names have this text, with A to Z in either case."),
        PARAM(OutlineArgs, entities, PARAM_ENTITIES, OPTIONAL, "List those of these that live."),
        PARAM(OutlineArgs, offset, PARAM_INTEGER, OPTIONAL, "Skip this many rows."),
        PARAM(OutlineArgs, limit, PARAM_INTEGER, OPTIONAL,
              "Return at most this many rows. Default: 100.")),
    .args_bytes = sizeof(OutlineArgs),
    .run = outline,
};
