// An Ancestry says whether one entity is above another in a forest, in logarithmic time on average
// however deep the forest is and however it is relinked. It is a link-cut tree: each root-to-leaf
// path that was used lately is a splay tree, whose root points to the node that the path hangs
// from.
//
// It is a paged array by entity number. Zeroed memory is a forest with no links.
#ifndef ECSD_STORE_ANCESTRY_H
#define ECSD_STORE_ANCESTRY_H

#include "server/base/paged.h"

typedef struct Ancestry {
    Paged nodes;
} Ancestry;

// `child` has no parent, and is not above `parent`.
void ancestry_link(Pool *pool, Ancestry *ancestry, uint32_t child, uint32_t parent);

// ancestry_link in constant time, while nothing else has been called.
void ancestry_start_with(Pool *pool, Ancestry *ancestry, uint32_t child, uint32_t parent);

// `child` has a parent.
void ancestry_cut(Pool *pool, Ancestry *ancestry, uint32_t child);

// The two differ.
bool ancestry_is_above(Pool *pool, Ancestry *ancestry, uint32_t upper, uint32_t lower);

#endif
