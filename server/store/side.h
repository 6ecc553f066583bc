// What a component keeps beside the tables, by entity number, is its Side: a flag's bits, a
// relation's pairs and their data, and a tracked component's change stamps. None of it makes a
// table, and none of it moves when a row does.
//
// Flags and pairs are "attachments". The functions here take a side, not a world, because staging
// keeps sides of its own that say what the next tick will leave.
#ifndef ECSD_STORE_SIDE_H
#define ECSD_STORE_SIDE_H

#include "server/store/ancestry.h"
#include "server/store/links.h"
#include "server/store/world.h"

// Wildcards, in matches and when removing.
#define ANY_RELATION UINT32_MAX
#define ANY_TARGET UINT64_MAX

// One thing that an entity can have: a component, or with a target a pair.
typedef struct Part {
    ComponentId component;
    Entity target; // 0 unless the component is a relation
} Part;

typedef enum StampKind {
    STAMP_ADDED,
    STAMP_CHANGED,
    STAMP_REMOVED,
    STAMP_KINDS,
} StampKind;

typedef struct Side {
    Paged bits; // of uint64_t
    size_t bit_count;
    Links links;
    // Only in a future: how far its links have been searched for cycles, and what then replaces
    // that.
    uint64_t searched_steps;
    Ancestry ancestry;
    Paged stamps[STAMP_KINDS]; // of Stamp
    Paged pair_data[];         // for each field of a relation: values by link id
} Side;

extern const Side EMPTY_SIDE;

// `sides` is an array of `Block *` by component id. The pointer dies with the next write to it.
static inline const Side *side_get(const Paged *sides, ComponentId component) {
    const Block *block = *PAGED_READ(Block *, sides, component);
    return block != NULL ? block_data(block) : &EMPTY_SIDE;
}

Side *side_writable(Pool *pool, Paged *sides, const Component *component);

// Gives an empty side all that another has but its pairs' data.
void side_share_all_but_data(Side *side, const Side *other);

// Frees a component's side.
void side_drop(Pool *pool, Paged *sides, ComponentId component);

// The attachments as the staged commands will leave them, apart from despawns.
const Side *side_future(const World *world, ComponentId component);
Side *side_future_writable(World *world, const Component *component);

static inline bool bits_get(const Paged *bits, uint32_t number) {
    return *PAGED_READ(uint64_t, bits, number / 64) >> number % 64 & 1;
}

// Returns whether the bit changed.
static inline bool bits_set(Pool *pool, Paged *bits, uint32_t number, bool value) {
    uint64_t *word = PAGED_WRITE(uint64_t, pool, bits, number / 64, NULL);
    uint64_t difference = (*word >> number % 64 & 1) ^ value;
    *word ^= difference << number % 64;
    return difference;
}

static inline bool side_has_attachments(const Side *side) {
    return side->bit_count > 0 || links_count(&side->links) > 0;
}

// `target` is an entity number, or ANY_NUMBER; a flag ignores it.
static inline bool side_has(const Side *side, const Component *component, uint32_t source,
                            uint32_t target) {
    return component->storage == STORAGE_FLAG ? bits_get(&side->bits, source)
                                              : links_find(&side->links, source, target) != 0;
}

// The attachment must not be there. Returns a pair's link, whose data the caller fills in.
static inline LinkId side_attach(Pool *pool, Side *side, const Component *component,
                                 uint32_t source, uint32_t target) {
    if (component->storage == STORAGE_PAIRS) {
        return links_add(pool, &side->links, source, target);
    }
    bits_set(pool, &side->bits, source, true);
    side->bit_count++;
    return 0;
}

// The attachment must be there. With ANY_NUMBER, it is the source's first pair.
void side_detach(Pool *pool, Side *side, const Component *component, uint32_t source,
                 uint32_t target);

static inline const void *pair_value(const Side *side, const Field *field, LinkId link) {
    return paged_read(&side->pair_data[field->index], link, field->bytes);
}

static inline void *pair_value_writable(Pool *pool, Side *side, const Field *field, LinkId link) {
    return paged_write(pool, &side->pair_data[field->index], link, field->bytes,
                       field_contents(field));
}

// ANY_NUMBER for a wildcard and for no target.
static inline uint32_t target_number(const World *world, Entity target) {
    return target == 0 || target == ANY_TARGET ? ANY_NUMBER
                                               : entity_number(&world->entities, target);
}

static inline Entity link_end(const World *world, const Link *link, End end) {
    return entity_of_number(&world->entities, link->ends[end]);
}

// One of an entity's flags or pairs.
typedef struct Attachment {
    Part part;
    LinkId link; // of a pair
    uint32_t side_index;
} Attachment;

// Steps through a living entity's attachments, by component and then in the order added. Start with
// a zeroed Attachment; it returns false after the last.
bool attachment_next(const World *world, Entity entity, Attachment *attachment);

// Packs a part as a term: a name, `[relation, target]`, or the id of an entity that is a tag.
void part_pack(msgpack_packer *packer, const Schema *schema, Part part);

// A part as a message shows it. Use it in place: `part_name(...).text`.
typedef struct PartName {
    char text[192];
} PartName;

PartName part_name(const Schema *schema, Part part);

#endif
