// A set of pairs as a plain GArray of Pair, in the order added. Every operation scans it.
#ifndef ECSD_MODEL_PAIRS_H
#define ECSD_MODEL_PAIRS_H

#include "tests/model/catalog.h"

// To search with, the relation may be EVERY_RELATION and either end EVERY_TARGET.
typedef struct Pair {
    Relation relation;
    EcsdEntity source, target;
    Value value;
} Pair;

GArray *pairs_new(void);

// The first that fits, whatever its value; or NULL.
Pair *pairs_find(const GArray *pairs, Pair pattern);

// A new array of those that fit.
GArray *pairs_select(const GArray *pairs, Pair pattern);

// Returns whether any did fit.
bool pairs_remove(GArray *pairs, Pair pattern);

// Adds a pair that is not there, in place of the source's other one if the relation is exclusive.
void pairs_add(GArray *pairs, Pair pair);

// Whether the two have the same pairs, in any order and with any values.
bool pairs_equal(const GArray *a, const GArray *b);

#endif
