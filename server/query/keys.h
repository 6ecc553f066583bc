// The order of the values that a SECTION_KEY gives: numbers ascending with NaN last, and text by
// its bytes.
#ifndef ECSD_QUERY_KEYS_H
#define ECSD_QUERY_KEYS_H

#include <glib.h>

#include "server/base/cell.h"
#include "server/expr/type.h"

// Element number `index` of a key that is no text, as a number with the same order.
static inline uint64_t key_rank(EcsdDtype dtype, const void *keys, size_t index) {
    const uint64_t sign = 1ULL << 63;
    if (dtype == ECSD_BOOL) {
        return ((const uint8_t *)keys)[index];
    }
    uint64_t bits = 0;
    memcpy(&bits, (const char *)keys + index * sizeof bits, sizeof bits);
    if (dtype == ECSD_FLOAT64 && (bits & sign) != 0) {
        return ~bits;
    }
    return dtype == ECSD_UINT64 ? bits : bits ^ sign;
}

static inline int key_compare_texts(Text a, Text b) {
    // Many rows may share one long text.
    int order = a.data == b.data ? 0 : memcmp(a.data, b.data, MIN(a.size, b.size));
    return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

#endif
