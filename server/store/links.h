// Links are one relation's pairs, as a graph over entity numbers. Each link is on two lists, its
// source's and its target's, both in the order of linking, so either direction is listed in time
// proportional to the answer. Zeroed memory is an empty graph.
//
// Link ids are no part of the world's state; the order of the lists is.
#ifndef ECSD_STORE_LINKS_H
#define ECSD_STORE_LINKS_H

#include "server/base/hash_index.h"

typedef uint32_t LinkId; // 0 is none

#define ANY_NUMBER UINT32_MAX

typedef enum End {
    SOURCE,
    TARGET,
} End;

// Each array is by End: `next[TARGET]` is the next link to the same target.
typedef struct Link {
    uint32_t ends[2];
    LinkId next[2];
    LinkId previous[2]; // of the first link: the last
} Link;

typedef struct Links {
    Paged links;       // of Link, by id
    Paged firsts[2];   // of LinkId, by End and then entity number
    Numbers ids;       // each one less than a link's id
    HashIndex by_ends; // only for sources that have several links
} Links;

void links_hold(const Links *links, Hold hold);

static inline uint32_t links_count(const Links *links) {
    return numbers_in_use(&links->ids);
}

static inline const Link *link_get(const Links *links, LinkId id) {
    return PAGED_READ(Link, &links->links, id);
}

// The first link that has this entity at that end.
static inline LinkId links_first(const Links *links, End end, uint32_t number) {
    return *PAGED_READ(LinkId, &links->firsts[end], number);
}

LinkId links_find_among_many(const Links *links, uint32_t source, uint32_t target);

// With ANY_NUMBER as the target, the source's first link.
static inline LinkId links_find(const Links *links, uint32_t source, uint32_t target) {
    LinkId first = links_first(links, SOURCE, source);
    if (first == 0 || target == ANY_NUMBER || link_get(links, first)->ends[TARGET] == target) {
        return first;
    }
    return link_get(links, first)->next[SOURCE] == 0 ? 0
                                                     : links_find_among_many(links, source, target);
}

// The link must not be there.
LinkId links_add(Pool *pool, Links *links, uint32_t source, uint32_t target);
void links_remove(Pool *pool, Links *links, LinkId id);

// Says whether an entity is to be treated as gone, with its links.
typedef bool IsGone(const void *context, uint32_t number);

typedef struct LoopSearch {
    IsGone *is_gone; // may be NULL
    const void *context;
    uint64_t steps; // is added to
} LoopSearch;

// Whether a link from `source` to `target` would close a loop in a graph that has none. It searches
// up from the target and down from the source in turns, and stops when either runs out, so linking
// at either end of a deep chain takes constant time.
bool links_would_loop(const Links *links, uint32_t source, uint32_t target, LoopSearch *search);

#endif
