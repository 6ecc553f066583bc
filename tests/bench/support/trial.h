// Timing a piece of bulk work on the scene, beside the same work in EnTT.
#ifndef ECSD_BENCH_TRIAL_H
#define ECSD_BENCH_TRIAL_H

#include "tests/bench/support/group.h"

#define MILLION 1000000

typedef struct Trial {
    EcsdClient *client;
    Scene scene;
    EcsdEntity *ids, *picked_ids;
    Vector *positions, *velocities; // room to read into
} Trial;

typedef struct Work {
    const char *title;
    double (*run)(const Trial *trial); // on an empty world; nanoseconds for each entity touched
    const char *in_entt;
    double target;
} Work;

Trial trial_make(EcsdClient *client, size_t count);
void trial_free(Trial *trial);

// Spawns the scene, and returns its random tenth.
EcsdSelection populate(const Trial *trial);

double each_since(double start, size_t count);

// The targets are set for a million entities only.
void beside_entt(EcsdClient *client, const Work *work, size_t count);

#endif
