// Rows 26 and 27, and what following a world adds to a tick.
#include <stdlib.h>

#include "tests/bench/support/group.h"

enum {
    MILLION = 1000000,
    ROUNDS = 15,
    CROWD = 100,
};

typedef struct Follower {
    EcsdClient *client;
    size_t deltas, changed_rows;
} Follower;

static void count_delta(void *context, const EcsdDelta *delta) {
    Follower *follower = context;
    follower->deltas += !delta->more;
    for (size_t i = 0; i < delta->changed_count; i++) {
        follower->changed_rows += delta->changed[i].count;
    }
}

static void await_delta(Follower *follower) {
    while (follower->deltas == 0) {
        must(follower->client, ecsd_poll(follower->client, -1));
    }
    follower->deltas--;
}

typedef struct Trial {
    EcsdClient *writer;
    size_t count;
    EcsdEntity *ids, *picked; // all, and a random hundredth
    size_t follower_count;
    Follower followers[CROWD];
} Trial;

static void trial_open(Trial *trial, EcsdClient *writer, size_t count) {
    Scene scene = scene_make(count);
    *trial = (Trial){writer, count, touched(count * sizeof(EcsdEntity)),
                     .picked = touched(count / 100 * sizeof(EcsdEntity))};
    fresh_world(writer);
    spawn_scene(writer, &scene, trial->ids);
    for (size_t i = 0; i < count / 100; i++) {
        trial->picked[i] = trial->ids[scene.picks[i]];
    }
    scene_free(&scene);
}

static void add_follower(Trial *trial, const char *match) {
    Follower *follower = &trial->followers[trial->follower_count++];
    follower->client = connect_with((EcsdOptions){0});
    EcsdSubscription subscription = {.on_delta = count_delta, .context = follower};
    must(follower->client,
         ecsd_use_world(follower->client, "bench") &&
             ecsd_subscribe(follower->client, ecsd_matching(match), &subscription));
    await_delta(follower);
}

static void trial_close(Trial *trial) {
    for (size_t i = 0; i < trial->follower_count; i++) {
        ecsd_close(trial->followers[i].client);
    }
    free(trial->ids);
    free(trial->picked);
}

static double counter(EcsdClient *client, const char *name) {
    return ecsd_float(ecsd_get(ecsd_call_json(client, "stats", NULL), name));
}

// The median time from a write until every follower has its delta. It may write no rows.
static double frame_ns(Trial *trial, EcsdSelection written, size_t rows) {
    static float value;
    double samples[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        EcsdValues position = ecsd_same("position", ECSD_FLOAT32, &(float){--value}, 1);
        double start = now_ns();
        must(trial->writer, rows == 0 || ecsd_set_data(trial->writer, written, &position, 1));
        tick(trial->writer);
        for (size_t i = 0; rows > 0 && i < trial->follower_count; i++) {
            await_delta(&trial->followers[i]);
            EXPECT(trial->followers[i].changed_rows == rows);
            trial->followers[i].changed_rows = 0;
        }
        samples[round] = now_ns() - start;
    }
    return median(samples, ROUNDS);
}

static double sparse_frame_ns(Trial *trial) {
    return frame_ns(trial, ecsd_many(trial->picked, trial->count / 100), trial->count / 100);
}

static double polling_ns(Trial *trial) {
    Vector *positions = touched(trial->count * sizeof *positions);
    EcsdArray array = {"position", ECSD_FLOAT32, 3, .elements = positions};
    EcsdRead read = {&array, 1, trial->ids, .capacity = trial->count};
    double samples[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        double start = now_ns();
        must(trial->writer, ecsd_read(trial->writer, ecsd_matching("Position"), &read));
        samples[round] = now_ns() - start;
    }
    free(positions);
    return median(samples, ROUNDS);
}

static double still_tick_ns(EcsdClient *client, size_t count) {
    Trial trial;
    trial_open(&trial, client, count);
    add_follower(&trial, "Position, Health where position[0] > hp");
    double tick_ns = frame_ns(&trial, ecsd_one(0), 0);
    trial_close(&trial);
    return tick_ns;
}

static void row_sparse(EcsdClient *client) {
    Trial trial;
    trial_open(&trial, client, MILLION);
    double poll_ns = polling_ns(&trial);
    double sparse_poll_ns = sparse_frame_ns(&trial) + poll_ns;
    double dense_poll_ns = frame_ns(&trial, ecsd_matching("Position"), MILLION) + poll_ns;
    add_follower(&trial, "Position");
    double bytes = counter(client, "sent_bytes");
    double sparse_ns = sparse_frame_ns(&trial);
    bytes = (counter(client, "sent_bytes") - bytes) / ROUNDS / (MILLION * 0.01);
    double dense_ns = frame_ns(&trial, ecsd_matching("Position"), MILLION);
    trial_close(&trial);
    report((Figure){"1% written each tick: a changed row", "B", bytes, "id and value",
                    sizeof(EcsdEntity) + sizeof(Vector), 1 / 1.2});
    report((Figure){"write, tick and delta", "ns", sparse_ns, "polling", sparse_poll_ns, 0});
    report((Figure){"the same with all rows written", "ns", dense_ns, "polling", dense_poll_ns, 0});
    report((Figure){"a tick of an unchanged world", "ns", still_tick_ns(client, MILLION),
                    "1k entities", still_tick_ns(client, 1000), 0.5});
}

static void row_crowd(EcsdClient *client) {
    Trial trial;
    trial_open(&trial, client, MILLION);
    add_follower(&trial, "Position");
    double one_ns = sparse_frame_ns(&trial);
    while (trial.follower_count < CROWD) {
        add_follower(&trial, "Position");
    }
    double encoded = counter(client, "deltas_encoded");
    double all_ns = sparse_frame_ns(&trial);
    encoded = (counter(client, "deltas_encoded") - encoded) / ROUNDS;
    trial_close(&trial);
    report((Figure){"100 subscribers: encodings in a tick", "", encoded, "once", 1, 1});
    report((Figure){"write, tick and delta, a subscriber", "ns", all_ns / CROWD, "one alone",
                    one_ns, 0});
}

const Row ROWS[] = {
    {"26", .run = row_sparse},
    {"27", .run = row_crowd},
    {0},
};
