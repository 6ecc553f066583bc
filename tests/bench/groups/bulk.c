// Commands that carry many entities, beside EnTT and a plain socket.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/bench/support/loopback.h"
#include "tests/bench/support/trial.h"

#define PAYLOAD_BYTES (2 * sizeof(Vector) + sizeof(int32_t))

static double spawn(const Trial *trial) {
    const Scene *scene = &trial->scene;
    double start = now_ns();
    spawn_scene(trial->client, scene, trial->ids);
    double each = each_since(start, scene->count);
    read_vectors(trial->client, ecsd_many(trial->ids, scene->count), "velocity", trial->velocities,
                 scene->count);
    EXPECT(same_bytes(trial->velocities, scene->velocities, scene->count * sizeof(Vector)));
    return each;
}

static double tag(const Trial *trial, EcsdSelection selection, size_t count) {
    double start = now_ns();
    ecsd_pipeline_begin(trial->client);
    ecsd_add_component(trial->client, selection, "Marked", NULL, 0, NULL);
    tick(trial->client);
    must(trial->client, ecsd_pipeline_end(trial->client));
    double each = each_since(start, count);
    EXPECT(count_matching(trial->client, "Marked") == count);
    selection.match = "Marked";
    read_vectors(trial->client, selection, "position", trial->positions, count);
    return each;
}

static double tag_some(const Trial *trial) {
    double each = tag(trial, populate(trial), trial->scene.pick_count);
    EXPECT(scene_has_picked_positions(&trial->scene, trial->positions));
    return each;
}

static double tag_all(const Trial *trial) {
    populate(trial);
    return tag(trial, ecsd_matching("Position"), trial->scene.count);
}

static double despawn_some(const Trial *trial) {
    EcsdSelection picked = populate(trial);
    double start = now_ns();
    ecsd_pipeline_begin(trial->client);
    ecsd_despawn(trial->client, picked, NULL);
    tick(trial->client);
    must(trial->client, ecsd_pipeline_end(trial->client));
    double each = each_since(start, picked.count);
    EXPECT(count_matching(trial->client, "Position") == trial->scene.count - picked.count);
    EXPECT(!ecsd_get_data(trial->client, ecsd_one(picked.ids[picked.count - 1])));
    return each;
}

static double read_some(const Trial *trial) {
    EcsdSelection picked = populate(trial);
    double start = now_ns();
    read_vectors(trial->client, picked, "position", trial->positions, picked.count);
    double each = each_since(start, picked.count);
    EXPECT(scene_has_picked_positions(&trial->scene, trial->positions));
    return each;
}

static double write_some(const Trial *trial) {
    EcsdSelection picked = populate(trial);
    const Vector *written = trial->scene.velocities;
    EcsdValues values = ecsd_each("position", ECSD_FLOAT32, written, 3 * picked.count);
    double start = now_ns();
    must(trial->client, ecsd_set_data(trial->client, picked, &values, 1));
    double each = each_since(start, picked.count);
    read_vectors(trial->client, picked, "position", trial->positions, picked.count);
    EXPECT(same_bytes(trial->positions, written, picked.count * sizeof(Vector)));
    return each;
}

static const Work SPAWN = {"Bulk spawn with data", spawn, "spawn", 2};
static const Work TAG_SOME = {"Add a tag to 10%, by ids", tag_some, "tag_some", 1 / 1.5};
static const Work TAG_ALL = {"Add a tag to all, by match", tag_all, "tag_all", 2};
static const Work DESPAWN_SOME = {"Despawn 10%, by ids", despawn_some, "despawn_some", 5};
static const Work READ_SOME = {"Read Position of 10%, by ids", read_some, "read_some", 1 / 1.5};
static const Work WRITE_SOME = {"Write Position of 10%, by ids", write_some, "read_some", 1 / 1.5};

static void beside_socket(EcsdClient *client, size_t count, double target) {
    Trial trial = trial_make(client, count);
    fresh_world(client);
    populate(&trial);
    EcsdArray arrays[] = {{"position", ECSD_FLOAT32, 3, trial.positions, NULL},
                          {"velocity", ECSD_FLOAT32, 3, trial.velocities, NULL}};
    EcsdRead read = {.arrays = arrays, .array_count = LENGTH(arrays), .capacity = count};
    double samples[MAX_ROUNDS];
    size_t rounds = count > MILLION ? 7 : 41;
    for (size_t round = 0; round < rounds; round++) {
        double start = now_ns();
        must(client, ecsd_read(client, ecsd_matching("Position, Velocity"), &read));
        samples[round] = each_since(start, count);
    }
    size_t column_bytes = count * sizeof(Vector);
    EXPECT(same_bytes(trial.positions, trial.scene.positions, column_bytes));
    EXPECT(same_bytes(trial.velocities, trial.scene.velocities, column_bytes));
    trial_free(&trial);
    report((Figure){"Read Position and Velocity of all", "ns", median(samples, rounds),
                    "plain socket", plain_socket_ns(2 * column_bytes, rounds) / (double)count,
                    target});
}

static void row_spawn(EcsdClient *client) {
    beside_entt(client, &SPAWN, MILLION);
}

static void row_tag_some(EcsdClient *client) {
    beside_entt(client, &TAG_SOME, MILLION);
}

static void row_tag_all(EcsdClient *client) {
    beside_entt(client, &TAG_ALL, MILLION);
}

static void row_despawn_some(EcsdClient *client) {
    beside_entt(client, &DESPAWN_SOME, MILLION);
}

static void row_random_access(EcsdClient *client) {
    beside_entt(client, &READ_SOME, MILLION);
    beside_entt(client, &WRITE_SOME, MILLION);
}

static void row_read_all(EcsdClient *client) {
    beside_socket(client, MILLION, 0.85);
}

static void row_read_all_over_tls(EcsdClient *client) {
    beside_socket(client, MILLION, 0);
}

static void row_memory(EcsdClient *client) {
    Trial trial = trial_make(client, MILLION);
    fresh_world(client);
    double before = resident_bytes(daemon_pid());
    populate(&trial);
    EXPECT(count_matching(client, "Position") == MILLION);
    // The daemon keeps the buffers of a large request until it has been idle for a moment.
    sleep(1);
    double each = (resident_bytes(daemon_pid()) - before) / MILLION;
    trial_free(&trial);
    report((Figure){"Resident memory", "B", each, "payload + 22", PAYLOAD_BYTES + 22, 1});
    report((Figure){"Resident memory", "B", each, "EnTT", entt_figure("memory", MILLION), 0});
}

static void all_at(EcsdClient *client, size_t count) {
    const Work *works[] = {&SPAWN, &TAG_SOME, &TAG_ALL, &DESPAWN_SOME, &READ_SOME, &WRITE_SOME};
    for (size_t i = 0; i < LENGTH(works); i++) {
        beside_entt(client, works[i], count);
    }
    beside_socket(client, count, 0);
}

static void row_thousand(EcsdClient *client) {
    all_at(client, 1000);
}

static void row_ten_million(EcsdClient *client) {
    all_at(client, 10 * MILLION);
}

const Row ROWS[] = {
    {"1", .run = row_spawn},
    {"2", .run = row_tag_some},
    {"3", .run = row_tag_all},
    {"4", .run = row_despawn_some},
    {"5", .run = row_random_access},
    {"6", .run = row_read_all},
    {"10", .run = row_memory},
    {"wide-tls-6", row_read_all_over_tls, .daemon = OVER_TLS},
    {"wide-1k", .run = row_thousand},
    {"wide-10m", .run = row_ten_million},
    {0},
};
