// A HashIndex maps hashes to small numbers, and is copy-on-write so that it can be part of a world.
// It stores no keys: the caller checks each candidate against its own. Zeroed memory is an empty
// index.
#ifndef ECSD_BASE_HASH_INDEX_H
#define ECSD_BASE_HASH_INDEX_H

#include "server/base/paged.h"

typedef struct HashIndex {
    Paged buckets;
    uint32_t capacity; // 0 or a power of two, and at least twice `count`
    uint32_t count;
} HashIndex;

// Start a search with `{.hash = hash}`.
typedef struct HashSearch {
    uint32_t hash;
    uint32_t probes;
    uint32_t found;
} HashSearch;

// Sets search->found to the next number stored under the hash, or returns false.
bool hash_index_next(const HashIndex *index, HashSearch *search);

// `number` is below UINT32_MAX.
void hash_index_insert(Pool *pool, HashIndex *index, uint32_t hash, uint32_t number);

// The entry must be there.
void hash_index_remove(Pool *pool, HashIndex *index, uint32_t hash, uint32_t number);

#endif
