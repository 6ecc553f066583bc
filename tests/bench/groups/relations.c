// Flags and hierarchies, beside EnTT.
#include <stdlib.h>

#include "tests/bench/support/trial.h"

#define FAN_OUT 10

// Sends a request with an update behind it, and returns the time for each of `count` entities.
static double time_with_tick(EcsdClient *client, EcsdRequest *request, double start, size_t count) {
    ecsd_send(request, NULL, NULL);
    tick(client);
    must(client, ecsd_pipeline_end(client));
    return each_since(start, count);
}

static double flip_flag(const Trial *trial) {
    EcsdClient *client = trial->client;
    EcsdRequest *request = ecsd_world_request(client, "register", NULL);
    ecsd_put_json(request, "components", "[{\"name\": \"Hit\", \"storage\": \"flag\"}]");
    must(client, ecsd_call(request) != NULL);
    EcsdSelection picked = populate(trial);
    double start = now_ns();
    ecsd_pipeline_begin(client);
    request = ecsd_world_request(client, "add_component", &picked);
    ecsd_put_text(request, "component", "Hit");
    double each = time_with_tick(client, request, start, picked.count);
    EXPECT(count_matching(client, "Hit") == picked.count);
    return each;
}

static double link_tree(const Trial *trial) {
    EcsdClient *client = trial->client;
    size_t links = trial->scene.count - 1;
    populate(trial);
    EcsdEntity *parents = touched(links * sizeof *parents);
    for (size_t i = 0; i < links; i++) {
        parents[i] = trial->ids[i / FAN_OUT];
    }
    EcsdSelection children = ecsd_many(trial->ids + 1, links);
    double start = now_ns();
    ecsd_pipeline_begin(client);
    EcsdRequest *request = ecsd_world_request(client, "add_component", &children);
    ecsd_put_text(request, "component", "ChildOf");
    ecsd_put_bytes(request, "targets", parents, links * sizeof *parents);
    double each = time_with_tick(client, request, start, links);
    free(parents);
    EXPECT(count_matching(client, "(ChildOf, *)") == links);
    return each;
}

static double despawn_root(const Trial *trial) {
    EcsdClient *client = trial->client;
    link_tree(trial);
    EcsdSelection root = ecsd_one(trial->ids[0]);
    double start = now_ns();
    ecsd_pipeline_begin(client);
    double each = time_with_tick(client, ecsd_world_request(client, "despawn", &root), start,
                                 trial->scene.count);
    EXPECT(count_matching(client, "") == 0);
    return each;
}

static const Work FLIP_FLAG = {"Flip a flag on 10%, by ids", flip_flag, "tag_some", 2};
static const Work LINK_TREE = {"Link a tree of fan-out 10", link_tree, "spawn_singly", 1 / 2.0};
static const Work DESPAWN_ROOT = {"Despawn its root", despawn_root, "despawn_all", 1 / 1.5};

static void row_flag(EcsdClient *client) {
    beside_entt(client, &FLIP_FLAG, MILLION);
}

static void row_tree(EcsdClient *client) {
    beside_entt(client, &LINK_TREE, MILLION);
    beside_entt(client, &DESPAWN_ROOT, MILLION);
}

const Row ROWS[] = {
    {"23", .run = row_flag},
    {"24", .run = row_tree},
    {0},
};
