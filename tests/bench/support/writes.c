#include "tests/bench/support/writes.h"

#include <stdlib.h>

#include "tests/bench/support/loopback.h"

#define ENTITY_COUNT 1000000
#define MAX_CONNECTIONS 64
// The two servers take turns, so that a noisy moment falls on both.
#define ROUNDS 5

// A row of the scene with its id, laid out in the order of the writes.
typedef struct Pick {
    EcsdEntity id;
    uint32_t row;
} Pick;

// How the load reaches one kind of server.
typedef struct Driver {
    void (*queue)(void *connection, Pick pick, const Vector *position);
    void (*flush)(void *connection);
    void (*wait)(void *connection);
    bool (*holds)(void *connection, Pick pick, const Vector *position);
    void *connections[MAX_CONNECTIONS];
    size_t written;
} Driver;

static void queue_ours(void *client, Pick pick, const Vector *position) {
    EcsdValues values = ecsd_each("position", ECSD_FLOAT32, position, 3);
    ecsd_set_data(client, ecsd_one(pick.id), &values, 1);
}

static void flush_ours(void *client) {
    must(client, ecsd_flush(client));
}

static void wait_ours(void *client) {
    must(client, ecsd_pipeline_end(client));
    ecsd_pipeline_begin(client);
}

static bool holds_ours(void *client, Pick pick, const Vector *position) {
    Vector read;
    must(client, ecsd_pipeline_end(client));
    read_vectors(client, ecsd_one(pick.id), "position", &read, 1);
    ecsd_pipeline_begin(client);
    return same_bytes(&read, position, sizeof read);
}

static void queue_theirs(void *valkey, Pick pick, const Vector *position) {
    valkey_hset(valkey, pick.row, "position", position, sizeof *position);
}

static void flush_theirs(void *valkey) {
    valkey_flush(valkey);
}

static void wait_theirs(void *valkey) {
    valkey_wait(valkey);
}

static bool holds_theirs(void *valkey, Pick pick, const Vector *position) {
    return valkey_holds(valkey, pick.row, "position", position, sizeof *position);
}

// Returns the median, over laps of all the connections, of the time for one write.
static double run_round(Driver *driver, const WriteLoad *load, const Pick *picks) {
    EXPECT(load->connections > 0);
    size_t laps = load->turns / load->connections / ROUNDS;
    double *samples = touched(laps * sizeof *samples);
    Pick pick = {0};
    Vector position = {0};
    double start = now_ns();
    for (size_t lap = 0; lap < laps; lap++) {
        for (size_t i = 0; i < load->connections; i++) {
            void *connection = driver->connections[i];
            driver->wait(connection);
            for (size_t queued = 0; queued < load->depth; queued++) {
                pick = picks[driver->written++ % ENTITY_COUNT];
                position = (Vector){(float)driver->written, (float)lap, (float)load->sleeps};
                driver->queue(connection, pick, &position);
            }
            driver->flush(connection);
        }
        double end = now_ns();
        samples[lap] = (end - start) / (double)(load->connections * load->depth);
        start = end;
    }
    for (size_t i = 0; i < load->connections; i++) {
        driver->wait(driver->connections[i]);
    }
    EXPECT(driver->holds(driver->connections[0], pick, &position));
    double each = median(samples, laps);
    free(samples);
    return each;
}

static void compare(const WriteLoad *load, const Pick *picks) {
    EXPECT(load->connections <= MAX_CONNECTIONS);
    Driver ours = {queue_ours, flush_ours, wait_ours, holds_ours, .written = 0};
    Driver theirs = {queue_theirs, flush_theirs, wait_theirs, holds_theirs, .written = 0};
    Valkey *valkeys = touched(load->connections * sizeof *valkeys);
    bool has_peer = false;
    for (size_t i = 0; i < load->connections; i++) {
        EcsdClient *client = connect_with((EcsdOptions){.never_spin = load->sleeps});
        must(client, ecsd_use_world(client, "bench"));
        ecsd_pipeline_begin(client);
        ours.connections[i] = client;
        theirs.connections[i] = &valkeys[i];
        has_peer = valkey_connect(&valkeys[i], !load->sleeps);
    }
    double our_samples[ROUNDS], their_samples[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        our_samples[round] = run_round(&ours, load, picks);
        their_samples[round] = has_peer ? run_round(&theirs, load, picks) : NAN;
    }
    report((Figure){load->title, "ns", median(our_samples, ROUNDS), valkey_name(),
                    median(their_samples, ROUNDS), load->target});
    for (size_t i = 0; i < load->connections; i++) {
        ecsd_close(ours.connections[i]);
        if (has_peer) {
            valkey_close(&valkeys[i]);
        }
    }
    free(valkeys);
}

// A hash for each entity, with a field for each of its components.
static void fill_valkey(const Scene *scene, bool syncs) {
    static Valkey valkey;
    if (!valkey_connect(&valkey, false)) {
        return;
    }
    for (uint32_t row = 0; row < scene->count; row++) {
        valkey_hset(&valkey, row, "position", &scene->positions[row], sizeof(Vector));
        valkey_hset(&valkey, row, "velocity", &scene->velocities[row], sizeof(Vector));
        valkey_hset(&valkey, row, "hp", &scene->health[row], sizeof(int32_t));
    }
    valkey_wait(&valkey);
    if (syncs) {
        valkey_sync_always(&valkey);
    }
    valkey_close(&valkey);
}

void compare_writes(EcsdClient *client, const WriteLoad *loads, size_t load_count) {
    Scene scene = scene_make(ENTITY_COUNT);
    EcsdEntity *ids = touched(ENTITY_COUNT * sizeof *ids);
    Pick *picks = touched(ENTITY_COUNT * sizeof *picks);
    fresh_world(client);
    spawn_scene(client, &scene, ids);
    fill_valkey(&scene, loads->syncs);
    for (size_t i = 0; i < ENTITY_COUNT; i++) {
        picks[i] = (Pick){ids[scene.picks[i]], scene.picks[i]};
    }
    for (size_t i = 0; i < load_count; i++) {
        compare(&loads[i], picks);
    }
    free(picks);
    free(ids);
    scene_free(&scene);
}
