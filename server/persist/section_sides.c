// What is kept by entity number: flags, pairs, change stamps and names. And spatial indexes.
#include "server/persist/sections.h"

#include "server/query/spatial_index.h"
#include "server/store/names.h"
#include "server/store/side.h"

#define WORDS_IN_PAGE (PAGE_BYTES / sizeof(uint64_t))

static bool is_living(const World *world, uint64_t number) {
    const EntityIndex *index = &world->entities;
    return number < index->numbers.bound &&
           entity_index_find(index, entity_of_number(index, (uint32_t)number)) != NULL;
}

// Each page that is not all zeros: how many words it has before the last zeros, its number, and
// those words. Then a 0.
static void encode_words(Encoder *encoder, const Paged *words) {
    for (size_t number = 0; number < paged_page_count(words); number++) {
        const Block *page = paged_find_page(words, number);
        size_t count = page != NULL ? WORDS_IN_PAGE : 0;
        while (count > 0 && ((const uint64_t *)block_data(page))[count - 1] == 0) {
            count--;
        }
        if (count > 0) {
            encode_number(encoder, count);
            encode_number(encoder, number);
            encode_bytes(encoder, page, block_data(page), count * sizeof(uint64_t));
        }
    }
    encode_number(encoder, 0);
}

// Checks one word that is not 0, which is about one entity or, in a flag's bits, about 64.
typedef bool WordCheck(const World *world, Side *side, size_t index, uint64_t word);

static bool count_bits(const World *world, Side *side, size_t index, uint64_t word) {
    for (; word != 0 && is_living(world, index * 64 + (size_t)__builtin_ctzll(word));
         word &= word - 1) {
        side->bit_count++;
    }
    return word == 0;
}

static bool check_stamp(const World *world, Side *side, size_t index, uint64_t word) {
    (void)side;
    (void)word;
    return is_living(world, index);
}

static bool decode_words(Decoder *decoder, World *world, Side *side, Paged *words, WordCheck *check,
                         Error *err) {
    for (uint64_t count = 0, page = 0; decode_number(decoder, WORDS_IN_PAGE, &count, err);) {
        const void *data = NULL;
        if (count == 0) {
            return true;
        }
        if (!decode_number(decoder, world->entities.numbers.bound / WORDS_IN_PAGE, &page, err) ||
            !decoder_check(paged_find_page(words, page) == NULL, "a page", err) ||
            !decode_bytes(decoder, count * sizeof(uint64_t), &data, err) ||
            !pool_admit(world->pool, DEMAND_GROWTH, PAGE_BYTES, err)) {
            break;
        }
        uint64_t *to = PAGED_WRITE(uint64_t, world->pool, words, page * WORDS_IN_PAGE, NULL);
        memcpy(to, data, count * sizeof *to);
        for (size_t i = 0; i < count; i++) {
            if (to[i] != 0 && !check(world, side, page * WORDS_IN_PAGE + i, to[i])) {
                return decoder_check(false, "a flag's or a stamp's entity", err);
            }
        }
    }
    return false;
}

// Whether a link is the first on its list at one end, or follows one that is placed.
static bool is_next_on_list(const Links *links, const bool *is_placed, LinkId id, End end) {
    const Link *link = link_get(links, id);
    return links_first(links, end, link->ends[end]) == id || is_placed[link->previous[end]];
}

// The links in an order in which adding them gives both lists of each their order again. It
// depends on those lists alone, and not on link ids.
static LinkId *order_links(Arena *arena, const Links *links, uint32_t number_bound) {
    LinkId *order = ARENA_NEW(arena, LinkId, links_count(links));
    bool *is_placed = ARENA_ZEROED(arena, bool, (size_t)links->ids.bound + 1);
    size_t count = 0;
    for (uint32_t number = 0; number < number_bound && count < links_count(links); number++) {
        LinkId first = links_first(links, SOURCE, number);
        if (first == 0 || is_placed[first] || !is_next_on_list(links, is_placed, first, TARGET)) {
            continue;
        }
        size_t followed = count;
        for (order[count++] = first; followed < count; followed++) {
            is_placed[order[followed]] = true;
            for (End end = SOURCE; end <= TARGET; end++) {
                LinkId next = link_get(links, order[followed])->next[end];
                if (next != 0 && is_next_on_list(links, is_placed, next, !end)) {
                    order[count++] = next;
                }
            }
        }
    }
    return order;
}

static void encode_pairs(Encoder *encoder, const World *world, const Component *relation,
                         const Side *side) {
    ArenaMark mark = arena_mark(encoder->arena);
    const LinkId *order = order_links(encoder->arena, &side->links, world->entities.numbers.bound);
    uint32_t count = links_count(&side->links);
    encode_number(encoder, count);
    for (uint32_t i = 0; i < count; i++) {
        const Link *link = link_get(&side->links, order[i]);
        encode_bytes(encoder, NULL, link->ends, sizeof link->ends);
    }
    for (const Field *field = relation->fields; field < relation->fields + relation->field_count;
         field++) {
        for (uint32_t i = 0; i < count; i++) {
            encode_values(encoder, field, NULL, pair_value(side, field, order[i]), 1);
        }
    }
    arena_rewind(encoder->arena, mark);
}

static bool may_link(const World *world, const Component *relation, const Links *links,
                     uint32_t source, uint32_t target) {
    return is_living(world, source) && is_living(world, target) &&
           links_find(links, source, relation->is_exclusive ? ANY_NUMBER : target) == 0 &&
           !(relation->is_acyclic && links_would_loop(links, source, target, &(LoopSearch){0}));
}

static bool decode_pairs(Decoder *decoder, World *world, const Component *relation, Side *side,
                         Error *err) {
    uint64_t count = 0;
    const void *data = NULL;
    uint32_t ends[2];
    if (!decode_count(decoder, &count, err) ||
        !decode_bytes(decoder, count * sizeof ends, &data, err) ||
        !pool_admit(world->pool, DEMAND_GROWTH, count * 2 * sizeof(Link), err)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        memcpy(ends, (const char *)data + i * sizeof ends, sizeof ends);
        if (!may_link(world, relation, &side->links, ends[SOURCE], ends[TARGET])) {
            return decoder_check(false, "a pair", err);
        }
        links_add(world->pool, &side->links, ends[SOURCE], ends[TARGET]);
    }
    for (const Field *field = relation->fields; field < relation->fields + relation->field_count;
         field++) {
        if (!decode_values(decoder, field, count, &data, err)) {
            return false;
        }
        // A new graph numbers its links from 1.
        for (size_t i = 0; i < count; i++) {
            field_values_write(&(FieldValues){field, data, .each = true},
                               pair_value_writable(world->pool, side, field, (LinkId)i + 1), i, 1);
        }
    }
    return true;
}

static const Component *component_with_side(const World *world, uint32_t index) {
    return schema_get(&world->schema, stack_at(&world->schema.with_sides, index));
}

void encode_sides(Encoder *encoder, const World *world) {
    for (uint32_t i = 0; i < world->schema.with_sides.count; i++) {
        const Component *component = component_with_side(world, i);
        const Side *side = side_get(&world->sides, component->id);
        if (component->storage == STORAGE_FLAG) {
            encode_words(encoder, &side->bits);
        } else if (component->storage == STORAGE_PAIRS) {
            encode_pairs(encoder, world, component, side);
        }
        for (int kind = 0; component->is_tracked && kind < STAMP_KINDS; kind++) {
            encode_words(encoder, &side->stamps[kind]);
        }
    }
}

bool decode_sides(Decoder *decoder, World *world, Error *err) {
    bool sound = true;
    for (uint32_t i = 0; sound && i < world->schema.with_sides.count; i++) {
        const Component *component = component_with_side(world, i);
        Side *side = side_writable(world->pool, &world->sides, component);
        if (component->storage == STORAGE_FLAG) {
            sound = decode_words(decoder, world, side, &side->bits, count_bits, err);
        } else if (component->storage == STORAGE_PAIRS) {
            sound = decode_pairs(decoder, world, component, side, err);
        }
        for (int kind = 0; sound && component->is_tracked && kind < STAMP_KINDS; kind++) {
            sound = decode_words(decoder, world, side, &side->stamps[kind], check_stamp, err);
        }
    }
    return sound;
}

void encode_names(Encoder *encoder, const World *world) {
    uint32_t left = world->names.by_name.count;
    encode_number(encoder, left);
    for (uint32_t number = 0; left > 0; number++) {
        const Cell *name = *PAGED_READ(Cell *, &world->names.cells, number);
        if (name != NULL) {
            encode_number(encoder, number);
            pack_text(encoder->packer, cell_text(name));
            left--;
        }
    }
}

bool decode_names(Decoder *decoder, World *world, Error *err) {
    uint64_t count = 0;
    if (!decode_count(decoder, &count, err)) {
        return false;
    }
    for (uint64_t i = 0, number = 0; i < count; i++) {
        Text name;
        if (!decode_number(decoder, UINT32_MAX, &number, err) ||
            !decoder_check(is_living(world, number), "a named entity", err) ||
            !decode_text(decoder, &name, err) || !name_admit(world, name, 0, err)) {
            return false;
        }
        name_set(world, entity_of_number(&world->entities, (uint32_t)number), name);
    }
    return true;
}

void encode_indexes(Encoder *encoder, const World *world) {
    encode_number(encoder, spatial_index_count(world));
    for (size_t i = 0; i < spatial_index_count(world); i++) {
        pack_text(encoder->packer, cell_text(spatial_index_field(world, i)->full_name));
    }
}

bool decode_indexes(Decoder *decoder, World *world, Error *err) {
    uint64_t count = 0;
    if (!decode_count(decoder, &count, err)) {
        return false;
    }
    for (uint64_t i = 0; i < count; i++) {
        Text name;
        const Field *field = NULL;
        if (!decode_text(decoder, &name, err) ||
            !schema_resolve_field(&world->schema, &(FieldScope){0}, name, &field, err) ||
            !field_check_spatial(field, err)) {
            return false;
        }
        spatial_index_ensure(world, field);
    }
    return true;
}
