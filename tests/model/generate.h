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
    bool is_rich;           // it uses names, change filters, spatial search and `unregister`
    bool has_pairs;         // and relations and prefabs
} Profile;

// A handful of entities, so that staged commands collide.
extern const Profile PROFILE_FEW;
// Thousands, in chunks of the usual size.
extern const Profile PROFILE_CROWD;
// Wide fields, so that a hundred entities fill many chunks of several sizes.
extern const Profile PROFILE_WIDE;
// A few dozen entities with all that there is: relations, prefabs, flags, names, tracking, space.
extern const Profile PROFILE_GRAPH;
// Thousands, with all of that but relations.
extern const Profile PROFILE_SWARM;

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

static inline bool chance(const Generator *generator, unsigned percent) {
    return random_chance(generator->random, percent);
}

static inline size_t below(const Generator *generator, size_t bound) {
    return random_below(generator->random, bound);
}

// Free the results.
Op generate_op(const Generator *generator);

// A valid query of most of the world.
Op generate_large_query(const Generator *generator);

// For the generators of both files.

// Any slot's last id, whether it is alive, pending or dead; or a stale one, or one not yet issued.
EcsdEntity generate_doubtful_id(const Generator *generator);

// `needed` is what an entity must have for the op to succeed.
void generate_subject(const Generator *generator, Op *op, KindSet needed);

// Sets the length of the op's columns, and its epoch.
void generate_column_length(const Generator *generator, Op *op);

// generate_rich.c: these add what only a rich profile has.
void enrich_match(const Generator *generator, Pattern *match);
void enrich_op(const Generator *generator, Op *op);

#endif
