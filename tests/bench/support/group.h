// What a group of rows in C is written with. docs/benchmarks.md says how to add one.
#ifndef ECSD_BENCH_GROUP_H
#define ECSD_BENCH_GROUP_H

#include <math.h>

#include "ecsd/ecsd.h"
#include "tests/bench/support/measure.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))

// The options of a daemon whose clients connect over TLS.
#define OVER_TLS                                                                                   \
    "--memory --tls-cert build/certificates/good.pem --tls-key build/certificates/key.pem"

typedef struct Row {
    const char *name;
    void (*run)(EcsdClient *client);
    const char *daemon; // the options of its fresh daemon; NULL is "--memory"
    const char *valkey; // if not NULL, it also gets a fresh Valkey, with these options
} Row;

// Each group defines this, and ends it with an empty row.
extern const Row ROWS[];

// One line of the table. Both figures are costs, so less is better.
typedef struct Figure {
    const char *work, *unit;
    double ours;
    const char *peer;
    double theirs; // NAN if the peer is missing
    double target; // the least that theirs / ours should be; 0 for none
} Figure;

void report(Figure figure);

// Ends the row with the client's error unless a call succeeded.
void must(EcsdClient *client, bool succeeded);

// Another connection to the row's daemon.
EcsdClient *connect_with(EcsdOptions options);

long daemon_pid(void);

// The figure that peers/entt.cpp prints for this work, or NAN.
double entt_figure(const char *work, size_t entity_count);

// Replaces the client's world with an empty one that knows Position {position}, Velocity
// {velocity}, Health {hp} and the tag Marked.
void fresh_world(EcsdClient *client);

// Spawns the scene and updates.
void spawn_scene(EcsdClient *client, const Scene *scene, EcsdEntity *ids);

void tick(EcsdClient *client);
size_t count_matching(EcsdClient *client, const char *match);

// Reads a float32[3] field of exactly `count` entities.
void read_vectors(EcsdClient *client, EcsdSelection selection, const char *field, Vector *vectors,
                  size_t count);

bool same_bytes(const void *a, const void *b, size_t size);

#endif
