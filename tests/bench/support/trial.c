#include "tests/bench/support/trial.h"

#include <stdlib.h>

Trial trial_make(EcsdClient *client, size_t count) {
    return (Trial){
        .client = client,
        .scene = scene_make(count),
        .ids = touched(count * sizeof(EcsdEntity)),
        .picked_ids = touched(count / 10 * sizeof(EcsdEntity)),
        .positions = touched(count * sizeof(Vector)),
        .velocities = touched(count * sizeof(Vector)),
    };
}

void trial_free(Trial *trial) {
    scene_free(&trial->scene);
    free(trial->ids);
    free(trial->picked_ids);
    free(trial->positions);
    free(trial->velocities);
}

EcsdSelection populate(const Trial *trial) {
    spawn_scene(trial->client, &trial->scene, trial->ids);
    for (size_t i = 0; i < trial->scene.pick_count; i++) {
        trial->picked_ids[i] = trial->ids[trial->scene.picks[i]];
    }
    return ecsd_many(trial->picked_ids, trial->scene.pick_count);
}

double each_since(double start, size_t count) {
    return (now_ns() - start) / (double)count;
}

void beside_entt(EcsdClient *client, const Work *work, size_t count) {
    Trial trial = trial_make(client, count);
    double samples[MAX_ROUNDS];
    size_t rounds = rounds_for(count);
    for (size_t round = 0; round < rounds; round++) {
        fresh_world(client);
        samples[round] = work->run(&trial);
    }
    trial_free(&trial);
    report((Figure){work->title, "ns", median(samples, rounds), "EnTT",
                    entt_figure(work->in_entt, count), count == MILLION ? work->target : 0});
}
