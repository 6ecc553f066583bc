// Making random ops. Most are valid, and the rest are wrong in the ways that clients are.
#ifndef ECSD_MODEL_GENERATE_H
#define ECSD_MODEL_GENERATE_H

#include "tests/model/reference.h"

// The sort of world that a run builds.
typedef struct Profile {
    KindSet kinds;          // that it uses
    size_t most_entities;   // beyond which spawns are rare
    size_t chunk_rows;      // bulk sizes cluster around its multiples
    unsigned bulk_percent;  // of spawns and of selections by id
    unsigned match_percent; // of selections
} Profile;

// A handful of entities, so that staged commands collide.
extern const Profile PROFILE_FEW;
// Thousands, in chunks of the usual size.
extern const Profile PROFILE_CROWD;
// Wide fields, so that a hundred entities fill many chunks of several sizes.
extern const Profile PROFILE_WIDE;

typedef struct Generator {
    GRand *random;
    const Profile *profile;
    const Reference *reference;
} Generator;

static inline size_t random_below(GRand *random, size_t bound) {
    return bound == 0 ? 0 : g_rand_int(random) % bound;
}

static inline bool random_chance(GRand *random, unsigned percent) {
    return random_below(random, 100) < percent;
}

// Free the results.
Op generate_op(const Generator *generator);

// A valid query of most of the world.
Op generate_large_query(const Generator *generator);

#endif
