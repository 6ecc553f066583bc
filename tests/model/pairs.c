#include "tests/model/pairs.h"

GArray *pairs_new(void) {
    return g_array_new(false, true, sizeof(Pair));
}

static bool fits(const Pair *pair, Pair pattern) {
    return (pattern.source == EVERY_TARGET || pattern.source == pair->source) &&
           (pattern.relation == EVERY_RELATION || pattern.relation == pair->relation) &&
           (pattern.target == EVERY_TARGET || pattern.target == pair->target);
}

Pair *pairs_find(const GArray *pairs, Pair pattern) {
    for (size_t i = 0; i < pairs->len; i++) {
        if (fits(&g_array_index(pairs, Pair, i), pattern)) {
            return &g_array_index(pairs, Pair, i);
        }
    }
    return NULL;
}

GArray *pairs_select(const GArray *pairs, Pair pattern) {
    GArray *selected = pairs_new();
    for (size_t i = 0; i < pairs->len; i++) {
        if (fits(&g_array_index(pairs, Pair, i), pattern)) {
            g_array_append_val(selected, g_array_index(pairs, Pair, i));
        }
    }
    return selected;
}

bool pairs_remove(GArray *pairs, Pair pattern) {
    size_t before = pairs->len;
    for (size_t i = before; i-- > 0;) {
        if (fits(&g_array_index(pairs, Pair, i), pattern)) {
            g_array_remove_index(pairs, i);
        }
    }
    return pairs->len < before;
}

void pairs_add(GArray *pairs, Pair pair) {
    if (RELATIONS[pair.relation].is_exclusive) {
        pairs_remove(pairs, (Pair){pair.relation, pair.source, .target = EVERY_TARGET});
    }
    g_array_append_val(pairs, pair);
}

bool pairs_equal(const GArray *a, const GArray *b) {
    bool equal = a->len == b->len;
    for (size_t i = 0; equal && i < a->len; i++) {
        equal = pairs_find(b, g_array_index(a, Pair, i)) != NULL;
    }
    return equal;
}
