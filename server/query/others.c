#include "server/query/others.h"

#include "server/store/side.h"

typedef struct Others {
    Fetcher fetcher;
    const World *world;
    const Component *component;
    const Field *field; // NULL if only having the component is asked about
    uint32_t target;    // of a relation's pair, or ANY_NUMBER
    bool is_target_dead;
} Others;

static LinkId find_link(const Others *others, Entity entity) {
    const World *world = others->world;
    if (others->is_target_dead || entity_index_find(&world->entities, entity) == NULL) {
        return 0;
    }
    return links_find(&side_get(&world->sides, others->component->id)->links,
                      entity_number(&world->entities, entity), others->target);
}

static void fetch_parents(const Fetcher *fetcher, const Entity *ids, size_t count, void *out) {
    const Others *others = (const Others *)fetcher;
    const Links *links = &side_get(&others->world->sides, others->component->id)->links;
    for (size_t i = 0; i < count; i++) {
        LinkId link = find_link(others, ids[i]);
        ((Entity *)out)[i] = link != 0 ? link_end(others->world, link_get(links, link), TARGET) : 0;
    }
}

static inline void deliver(const Field *field, const void *value, void *out, size_t index) {
    if (field == NULL) {
        ((uint8_t *)out)[index] = value != NULL;
    } else if (value != NULL) {
        copy_value_bytes((char *)out + index * field->bytes, value, field->bytes);
    } else {
        memset((char *)out + index * field->bytes, 0, field->bytes);
    }
}

static void fetch_from_pairs(const Fetcher *fetcher, const Entity *ids, size_t count, void *out) {
    const Others *others = (const Others *)fetcher;
    const Side *side = side_get(&others->world->sides, others->component->id);
    const Field *field = others->field != NULL ? others->field : others->component->fields;
    for (size_t i = 0; i < count; i++) {
        LinkId link = find_link(others, ids[i]);
        deliver(others->field, link != 0 ? pair_value(side, field, link) : NULL, out, i);
    }
}

static void fetch_from_tables(const Fetcher *fetcher, const Entity *ids, size_t count, void *out) {
    const Others *others = (const Others *)fetcher;
    const World *world = others->world;
    const Field *field = others->field != NULL ? others->field : others->component->fields;
    const Archetype *archetype = NULL;
    uint32_t column = NO_COLUMN;
    for (size_t i = 0; i < count; i++) {
        const Slot *slot = entity_index_find(&world->entities, ids[i]);
        const Chunk *chunk = slot != NULL ? chunk_get(world, row_chunk(slot->row)) : NULL;
        const char *value = NULL;
        if (chunk != NULL && row_in_chunk(slot->row) < chunk->count) {
            if (chunk->archetype != archetype) {
                archetype = chunk->archetype;
                column = archetype_find_column(archetype, field);
            }
            if (column != NO_COLUMN) {
                value = (const char *)block_data(chunk->columns[column]) +
                        (size_t)row_in_chunk(slot->row) * field->bytes;
            }
        }
        deliver(others->field, value, out, i);
    }
}

const Fetcher *others_fetcher(const Scope *scope, const World *world, const Symbol *symbol) {
    Others *others = ARENA_NEW(scope->arena, Others, 1);
    if (symbol->kind == SYMBOL_OTHERS_PARENT) {
        ComponentId relation = scope->cascade != 0 ? scope->cascade : COMPONENT_CHILD_OF;
        *others = (Others){
            {fetch_parents}, world, schema_get(&world->schema, relation), .target = ANY_NUMBER};
        return &others->fetcher;
    }
    const Component *component = schema_get(&world->schema, symbol->owner);
    Entity target = match_find_target(scope->match, component->id);
    *others = (Others){
        .fetcher = {component->storage == STORAGE_PAIRS ? fetch_from_pairs : fetch_from_tables},
        .world = world,
        .component = component,
        .field = symbol->kind == SYMBOL_OTHERS_FIELD ? symbol_field(world, symbol) : NULL,
        .target = target_number(world, target),
        .is_target_dead = target != 0 && entity_index_find(&world->entities, target) == NULL,
    };
    return &others->fetcher;
}

bool others_are_written(const Program *program) {
    for (size_t i = 0; i < program->bindings->len; i++) {
        const Symbol *read = &program_binding(program, i)->symbol;
        for (size_t j = 0; read->kind == SYMBOL_OTHERS_FIELD && j < program->bindings->len; j++) {
            const Binding *own = program_binding(program, j);
            if (own->written && own->symbol.owner == read->owner &&
                own->symbol.index == read->index) {
                return true;
            }
        }
    }
    return false;
}
