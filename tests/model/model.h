// The model test sends random commands to a world, through a session, and to a plain reference
// world. After each one, the replies and all that a client can see must agree.
//
//   catalog     the components, and their values
//   pairs       a set of pairs, as a plain list
//   op          a command as data, and as a request
//   generate    random ops
//   reference   what each op must do
//   verify      replies, and whole worlds, against the reference
//   invariants  the store's insides
//   mirror      the sink's reports
//
// To put a feature under it, open a Model on a host of your own, and between steps check the
// feature against `model.twin.reference`. For a longer search, set ECSD_MODEL_RUNS; to repeat one
// run, ECSD_MODEL_SEED.
#ifndef ECSD_MODEL_MODEL_H
#define ECSD_MODEL_MODEL_H

#include "tests/model/generate.h"
#include "tests/model/mirror.h"
#include "tests/model/verify.h"

#define MODEL_WORLD "model"

typedef struct ModelOptions {
    uint32_t seed;
    const Profile *profile;
    bool with_mirror; // a sink, with which the store takes other paths
    bool tracks;      // likewise: some components are tracked. Only for a rich profile.
} ModelOptions;

// What a run got to, so that a test can tell that it was worth something.
typedef struct Tally {
    size_t accepted[VERBS];
    size_t refused[ECSD_CODE_COUNT];
    size_t batches_landed, batches_undone;
    size_t replies_across_ticks, replies_suspended;
    size_t most_entities, most_pairs, skipped;
} Tally;

// A client that reads one reply a little at a time, while the world moves on.
typedef struct SlowReader {
    Peer peer;
    bool is_reading;
    Op query;
    Outcome outcome;
} SlowReader;

// It must not be moved while it is open.
typedef struct Model {
    Host *host;
    ModelOptions options;
    GRand *random;
    size_t steps;
    Peer peer;
    Twin twin;
    Twin rehearsal; // a copy of the world from the last batch; its `world` is NULL before that
    SlowReader slow;
    Mirror mirror;
    Tally tally;
} Model;

// Makes MODEL_WORLD on the host.
void model_open(Model *model, Host *host, ModelOptions options);

// Leaves the world on the host.
void model_close(Model *model);

// Runs one random command or batch, then model_compare.
void model_step(Model *model);

// Checks the world against the reference, and its invariants.
void model_compare(Model *model);

// Calls `run` for `count` seeds, or for those that the environment asks for.
void model_each_seed(uint32_t count, void (*run)(uint32_t seed, void *context), void *context);

// For model_batch.c.
void model_note(const Model *model, const char *what, const Op *op);
void model_run_batch(Model *model);
void model_end_rehearsal(Model *model);

#endif
