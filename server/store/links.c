#include "server/store/links.h"

#include <glib.h>

#include "server/base/text.h"

void links_hold(const Links *links, Hold hold) {
    paged_hold(&links->links, hold);
    paged_hold(&links->firsts[SOURCE], hold);
    paged_hold(&links->firsts[TARGET], hold);
    paged_hold(&links->ids.released.items, hold);
    paged_hold(&links->by_ends.buckets, hold);
}

static inline Link *link_writable(Pool *pool, Links *links, LinkId id) {
    return PAGED_WRITE(Link, pool, &links->links, id, NULL);
}

static inline void set_first(Pool *pool, Links *links, End end, uint32_t number, LinkId id) {
    *PAGED_WRITE(LinkId, pool, &links->firsts[end], number, NULL) = id;
}

static uint32_t hash_ends(uint32_t source, uint32_t target) {
    const uint32_t ends[] = {source, target};
    return text_hash((Text){(const char *)ends, sizeof ends});
}

// The index has every link but the first of its source, so most graphs never use it.
LinkId links_find_among_many(const Links *links, uint32_t source, uint32_t target) {
    HashSearch search = {.hash = hash_ends(source, target)};
    while (hash_index_next(&links->by_ends, &search)) {
        const Link *link = link_get(links, search.found);
        if (link->ends[SOURCE] == source && link->ends[TARGET] == target) {
            return search.found;
        }
    }
    return 0;
}

static inline void append(Pool *pool, Links *links, End end, LinkId id, Link *link) {
    LinkId first = links_first(links, end, link->ends[end]);
    if (first == 0) {
        set_first(pool, links, end, link->ends[end], id);
        link->previous[end] = id;
        return;
    }
    Link *head = link_writable(pool, links, first);
    link->previous[end] = head->previous[end];
    head->previous[end] = id;
    link_writable(pool, links, link->previous[end])->next[end] = id;
}

LinkId links_add(Pool *pool, Links *links, uint32_t source, uint32_t target) {
    LinkId id = numbers_issue(&links->ids) + 1;
    Link *link = link_writable(pool, links, id);
    *link = (Link){.ends = {source, target}};
    append(pool, links, SOURCE, id, link);
    append(pool, links, TARGET, id, link);
    if (link->previous[SOURCE] != id) {
        hash_index_insert(pool, &links->by_ends, hash_ends(source, target), id);
    }
    return id;
}

// Returns whether the link was the first on the list.
static inline bool take_off_list(Pool *pool, Links *links, End end, LinkId id, const Link *link) {
    LinkId first = links_first(links, end, link->ends[end]);
    LinkId next = link->next[end];
    if (first == id) {
        set_first(pool, links, end, link->ends[end], next);
    } else {
        link_writable(pool, links, link->previous[end])->next[end] = next;
    }
    if (next != 0 || first != id) {
        link_writable(pool, links, next != 0 ? next : first)->previous[end] = link->previous[end];
    }
    return first == id;
}

void links_remove(Pool *pool, Links *links, LinkId id) {
    const Link link = *link_get(links, id);
    take_off_list(pool, links, TARGET, id, &link);
    LinkId unindexed = take_off_list(pool, links, SOURCE, id, &link) ? link.next[SOURCE] : id;
    if (unindexed != 0) {
        uint32_t target = link_get(links, unindexed)->ends[TARGET];
        hash_index_remove(pool, &links->by_ends, hash_ends(link.ends[SOURCE], target), unindexed);
    }
    stack_push(pool, &links->ids.released, id - 1);
}

// A depth-first walk along the lists of one End, a link at a time.
typedef struct Walk {
    End from;
    uint32_t goal;
    LinkId next;
    GArray *later;    // of LinkId: the rest of the lists that it is in the middle of
    GHashTable *seen; // NULL where no entity can be reached in two ways
} Walk;

static Walk walk_start(const Links *links, End from, uint32_t start, uint32_t goal) {
    return (Walk){from, goal, links_first(links, from, start),
                  g_array_new(FALSE, FALSE, sizeof(LinkId)),
                  links->by_ends.count > 0 ? g_hash_table_new(NULL, NULL) : NULL};
}

// Returns whether it reached its goal. It has run out when `next` is 0.
static bool walk_step(Walk *walk, const Links *links, LoopSearch *search) {
    const Link *link = link_get(links, walk->next);
    uint32_t reached = link->ends[!walk->from];
    bool is_new =
        (search->is_gone == NULL || !search->is_gone(search->context, reached)) &&
        (walk->seen == NULL || g_hash_table_add(walk->seen, GUINT_TO_POINTER(reached + 1)));
    LinkId onward = is_new ? links_first(links, walk->from, reached) : 0;
    LinkId sibling = link->next[walk->from];
    if (onward != 0 && sibling != 0) {
        g_array_append_val(walk->later, sibling);
    }
    walk->next = onward != 0 ? onward : sibling;
    if (walk->next == 0 && walk->later->len > 0) {
        walk->next = g_array_index(walk->later, LinkId, walk->later->len - 1);
        g_array_set_size(walk->later, walk->later->len - 1);
    }
    search->steps++;
    return reached == walk->goal;
}

bool links_would_loop(const Links *links, uint32_t source, uint32_t target, LoopSearch *search) {
    if (source == target || links_first(links, TARGET, source) == 0 ||
        links_first(links, SOURCE, target) == 0) {
        return source == target;
    }
    Walk walks[] = {walk_start(links, SOURCE, target, source),
                    walk_start(links, TARGET, source, target)};
    bool loops = false;
    for (unsigned turn = 0; !loops && walks[0].next != 0 && walks[1].next != 0; turn++) {
        loops = walk_step(&walks[turn % 2], links, search);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(walks); i++) {
        g_array_free(walks[i].later, TRUE);
        g_clear_pointer(&walks[i].seen, g_hash_table_destroy);
    }
    return loops;
}
