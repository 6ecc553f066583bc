#include <criterion/criterion.h>

#include "server/base/limits.h"
#include "tests/model/model.h"

typedef struct Runs {
    const Profile *profile;
    size_t steps;
    Tally tally;
} Runs;

// The store takes other paths when it has a sink, or tracks changes, so runs vary in both.
static void run(uint32_t seed, void *context) {
    Runs *runs = context;
    Host host;
    Model model;
    test_host_init(&host, GIB);
    model_open(&model, &host,
               (ModelOptions){seed, runs->profile, .with_mirror = seed % 2,
                              .tracks = runs->profile->is_rich && seed % 4 < 3});
    model.tally = runs->tally;
    while (model.steps < runs->steps) {
        model_step(&model);
    }
    model_close(&model);
    runs->tally = model.tally;
    host_destroy(&host);
}

static Tally agree(const Profile *profile, uint32_t seeds, size_t steps) {
    Runs runs = {.profile = profile, .steps = steps};
    model_each_seed(seeds, run, &runs);
    cr_assert(runs.tally.batches_landed > 0 && runs.tally.batches_undone > 0);
    cr_assert(runs.tally.replies_across_ticks > 0);
    return runs.tally;
}

Test(model, a_few_entities_under_colliding_commands_agree_with_the_reference) {
    Tally tally = agree(&PROFILE_FEW, 10, 1000);

    for (Verb verb = 0; verb <= VERB_UPDATE; verb++) {
        cr_assert(tally.accepted[verb] > 0, "no %s was accepted", VERB_METHODS[verb]);
    }
    const EcsdCode codes[] = {
        ECSD_BAD_REQUEST,    ECSD_UNKNOWN_FIELD, ECSD_UNKNOWN_ENTITY,
        ECSD_PENDING,        ECSD_MISSING_FIELD, ECSD_MISSING_COMPONENT,
        ECSD_ALREADY_EXISTS, ECSD_BAD_VALUE,     ECSD_STALE_EPOCH,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++) {
        cr_assert(tally.refused[codes[i]] > 0, "nothing was %s", ecsd_code_name(codes[i]));
    }
}

Test(model, a_crowd_that_moves_across_chunk_edges_agrees_with_the_reference) {
    Tally tally = agree(&PROFILE_CROWD, 2, 200);

    cr_assert(tally.most_entities > 2 * PROFILE_CROWD.chunk_rows);
}

Test(model, wide_rows_in_small_chunks_agree_with_the_reference) {
    Tally tally = agree(&PROFILE_WIDE, 6, 400);

    cr_assert(tally.replies_suspended > 0);
}

Test(model, relations_prefabs_names_flags_and_filters_agree_with_the_reference) {
    Tally tally = agree(&PROFILE_GRAPH, 12, 700);

    for (Verb verb = VERB_TARGETS; verb < VERBS; verb++) {
        cr_assert(verb == VERB_LOOKUP || tally.accepted[verb] > 0, "no %s was accepted",
                  VERB_METHODS[verb]);
    }
    cr_assert(tally.refused[ECSD_CYCLE] > 0 && tally.skipped > 0 && tally.most_pairs > 50);
}

Test(model, flags_and_filters_over_many_chunks_agree_with_the_reference) {
    Tally tally = agree(&PROFILE_SWARM, 2, 90);

    cr_assert(tally.most_entities > 2 * PROFILE_SWARM.chunk_rows);
}
