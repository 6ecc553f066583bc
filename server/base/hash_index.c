#include "server/base/hash_index.h"

#include "server/base/check.h"

typedef struct Bucket {
    uint32_t hash;
    uint32_t number_after; // the number plus one; 0 in an empty bucket
} Bucket;

static Bucket bucket_at(const HashIndex *index, uint32_t place) {
    return *PAGED_READ(Bucket, &index->buckets, place & (index->capacity - 1));
}

static void bucket_set(Pool *pool, HashIndex *index, uint32_t place, Bucket bucket) {
    *PAGED_WRITE(Bucket, pool, &index->buckets, place & (index->capacity - 1), NULL) = bucket;
}

bool hash_index_next(const HashIndex *index, HashSearch *search) {
    for (;;) {
        Bucket bucket = bucket_at(index, search->hash + search->probes++);
        if (bucket.number_after == 0) {
            return false;
        }
        if (bucket.hash == search->hash) {
            search->found = bucket.number_after - 1;
            return true;
        }
    }
}

static void place_bucket(Pool *pool, HashIndex *index, Bucket bucket) {
    uint32_t place = bucket.hash;
    while (bucket_at(index, place).number_after != 0) {
        place++;
    }
    bucket_set(pool, index, place, bucket);
}

static void grow(Pool *pool, HashIndex *index) {
    HashIndex old = *index;
    index->buckets = (Paged){0};
    index->capacity = old.capacity == 0 ? PAGE_BYTES / sizeof(Bucket) : old.capacity * 2;
    for (uint32_t place = 0; place < old.capacity; place++) {
        if (bucket_at(&old, place).number_after != 0) {
            place_bucket(pool, index, bucket_at(&old, place));
        }
    }
    paged_clear(&old.buckets);
}

void hash_index_insert(Pool *pool, HashIndex *index, uint32_t hash, uint32_t number) {
    if (++index->count > index->capacity / 2) {
        grow(pool, index);
    }
    place_bucket(pool, index, (Bucket){hash, number + 1});
}

void hash_index_remove(Pool *pool, HashIndex *index, uint32_t hash, uint32_t number) {
    HashSearch search = {.hash = hash};
    do {
        CHECK(hash_index_next(index, &search));
    } while (search.found != number);

    // Later entries move up into the hole, unless that would put them before their own place.
    uint32_t hole = hash + search.probes - 1;
    uint32_t mask = index->capacity - 1;
    for (uint32_t place = hole + 1; bucket_at(index, place).number_after != 0; place++) {
        Bucket bucket = bucket_at(index, place);
        if (((place - bucket.hash) & mask) >= place - hole) {
            bucket_set(pool, index, hole, bucket);
            hole = place;
        }
    }
    bucket_set(pool, index, hole, (Bucket){0});
    index->count--;
}
