// Programs in the daemon, beside the same work as a plain C loop over flat arrays. This file is
// compiled with -O3 -march=native, and each loop's result is the check on ours.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/bench/support/group.h"

#define MILLION ((size_t)1000000)
#define DT 0.016
#define ROUNDS 5
#define ONE_THREAD "--memory --threads 1"
// Keeps the compiler from merging one tick's pass over the arrays with the next.
#define ONE_PASS __attribute__((noinline))

typedef struct Arrays {
    size_t count;
    float *position, *velocity; // three for each entity
    float *life, *timer;
    int32_t *state;
} Arrays;

typedef struct Workload {
    const char *title, *code;
    void (*loop)(Arrays arrays);
} Workload;

ONE_PASS static void move_loop(Arrays arrays) {
    float *restrict position = arrays.position;
    const float *restrict velocity = arrays.velocity;
    for (size_t i = 0; i < 3 * arrays.count; i++) {
        position[i] += velocity[i] * (float)DT;
    }
}

ONE_PASS static void bounce_loop(Arrays arrays) {
    float *restrict position = arrays.position;
    float *restrict velocity = arrays.velocity;
    for (size_t i = 0; i < 3 * arrays.count; i++) {
        position[i] += velocity[i] * (float)DT;
        velocity[i] = fabsf(position[i]) > 50 ? -velocity[i] : velocity[i];
    }
}

ONE_PASS static void states_loop(Arrays arrays) {
    float *restrict life = arrays.life;
    float *restrict timer = arrays.timer;
    int32_t *restrict state = arrays.state;
    for (size_t i = 0; i < arrays.count; i++) {
        if (state[i] == 0) {
            life[i] -= (float)(40 * DT);
            if (life[i] <= 0) {
                state[i] = 1;
                timer[i] = 0.5F;
            }
        } else {
            timer[i] -= (float)DT;
            if (timer[i] <= 0) {
                state[i] = 0;
                life[i] = 100;
            }
        }
    }
}

ONE_PASS static void limit_loop(Arrays arrays) {
    for (float *v = arrays.velocity; v < arrays.velocity + 3 * arrays.count; v += 3) {
        float speed = sqrtf(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
        float scale = speed > 5 ? 5 / speed : 1;
        v[0] *= scale;
        v[1] *= scale;
        v[2] *= scale;
    }
}

ONE_PASS static size_t count_loop(Arrays arrays, float limit) {
    uint32_t count = 0;
    for (size_t i = 0; i < arrays.count; i++) {
        count += arrays.life[i] < limit;
    }
    return count;
}

static const Workload MOVE = {"position += velocity * dt", "position += velocity * dt", move_loop};
static const Workload BOUNCE = {
    "move and bounce",
    "position += velocity * dt; velocity = where(abs(position) > 50, -velocity, velocity)",
    bounce_loop};
static const Workload STATES = {"a state machine",
                                "if state == 0 {\n"
                                "  life -= 40 * dt; if life <= 0 { state = 1; timer = 0.5 }\n"
                                "} else {\n"
                                "  timer -= dt; if timer <= 0 { state = 0; life = 100 }\n"
                                "}",
                                states_loop};
static const Workload LIMIT = {"limit a speed",
                               "let speed = norm(velocity); if speed > 5 { velocity *= 5 / speed }",
                               limit_loop};

static float *random_floats(size_t count, float low, float high) {
    float *values = touched(count * sizeof *values);
    for (size_t i = 0; i < count; i++) {
        values[i] = low + (high - low) * (float)drand48();
    }
    return values;
}

static Arrays arrays_part(Arrays all, size_t part, size_t parts) {
    size_t first = all.count * part / parts;
    return (Arrays){all.count * (part + 1) / parts - first,
                    all.position + 3 * first,
                    all.velocity + 3 * first,
                    all.life + first,
                    all.timer + first,
                    all.state + first};
}

static void arrays_free(Arrays arrays) {
    free(arrays.position);
    free(arrays.velocity);
    free(arrays.life);
    free(arrays.timer);
    free(arrays.state);
}

// Makes the same entities here and in a fresh world.
static Arrays populate(EcsdClient *client, size_t count, size_t tables) {
    Arrays all = {count,
                  random_floats(3 * count, -50, 50),
                  random_floats(3 * count, -10, 10),
                  random_floats(count, 0, 100),
                  random_floats(count, 0, 1),
                  touched(count * sizeof(int32_t))};
    EcsdField mind[] = {{"life", ECSD_FLOAT32, {0}, NULL},
                        {"timer", ECSD_FLOAT32, {0}, NULL},
                        {"state", ECSD_INT32, {0}, "0"}};
    fresh_world(client);
    must(client, ecsd_register(client, "Mind", mind, LENGTH(mind)));
    for (size_t table = 0; table < tables; table++) {
        Arrays part = arrays_part(all, table, tables);
        EcsdValues values[] = {
            ecsd_each("position", ECSD_FLOAT32, part.position, 3 * part.count),
            ecsd_each("velocity", ECSD_FLOAT32, part.velocity, 3 * part.count),
            ecsd_each("life", ECSD_FLOAT32, part.life, part.count),
            ecsd_each("timer", ECSD_FLOAT32, part.timer, part.count),
        };
        char tag[32];
        char components[64];
        snprintf(tag, sizeof tag, "Kind%zu", table);
        snprintf(components, sizeof components, "Position, Velocity, Mind, %s", tag);
        must(client, ecsd_register(client, tag, NULL, 0) &&
                         ecsd_spawn(client, components, part.count, values, LENGTH(values), NULL));
    }
    tick(client);
    return all;
}

static void check_field(EcsdClient *client, const char *field, const float *expected, size_t width,
                        size_t count) {
    float *found = touched(count * width * sizeof *found);
    EcsdArray array = {field, ECSD_FLOAT32, width, found, NULL};
    must(client, ecsd_read(client, ecsd_matching("Mind"),
                           &(EcsdRead){.arrays = &array, .array_count = 1, .capacity = count}));
    EXPECT(same_bytes(found, expected, count * width * sizeof *found));
    free(found);
}

typedef struct Share {
    const Workload *workload;
    Arrays arrays;
    size_t steps;
} Share;

static void *run_share(void *argument) {
    const Share *share = argument;
    for (size_t step = 0; step < share->steps; step++) {
        share->workload->loop(share->arrays);
    }
    return NULL;
}

static double time_loop(const Workload *workload, Arrays arrays, size_t steps, size_t threads) {
    Share shares[] = {{workload, arrays_part(arrays, 0, threads), steps},
                      {workload, arrays_part(arrays, threads - 1, threads), steps}};
    pthread_t second = 0;
    double start = now_ns();
    EXPECT(threads == 1 || pthread_create(&second, NULL, run_share, &shares[1]) == 0);
    run_share(&shares[0]);
    EXPECT(threads == 1 || pthread_join(second, NULL) == 0);
    return (now_ns() - start) / (double)(steps * arrays.count);
}

static double time_update(EcsdClient *client, size_t steps, size_t count) {
    double start = now_ns();
    EcsdRequest *request = ecsd_world_request(client, "update", NULL);
    ecsd_put_float(request, "dt", DT);
    ecsd_put_uint(request, "steps", steps);
    must(client, ecsd_call(request) != NULL);
    return (now_ns() - start) / (double)(steps * count);
}

// Nanoseconds for each entity and tick. `threads` is 1 or 2, as the daemon's is.
static Figure as_system(EcsdClient *client, const Workload *workload, size_t count, size_t tables,
                        size_t threads) {
    Arrays arrays = populate(client, count, tables);
    EcsdRequest *request = ecsd_world_request(client, "add_system", NULL);
    ecsd_put_text(request, "name", "work");
    ecsd_put_text(request, "match", "Position, Velocity, Mind");
    ecsd_put_text(request, "code", workload->code);
    must(client, ecsd_call(request) != NULL);
    size_t steps = count > MILLION ? 20 : count < MILLION ? 10000 : 100;
    double ours[ROUNDS];
    double theirs[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        ours[round] = time_update(client, steps, count);
        theirs[round] = time_loop(workload, arrays, steps, threads);
    }
    check_field(client, "position", arrays.position, 3, count);
    check_field(client, "velocity", arrays.velocity, 3, count);
    check_field(client, "life", arrays.life, 1, count);
    arrays_free(arrays);
    return (Figure){workload->title,        "ns", median(ours, ROUNDS), "C loop",
                    median(theirs, ROUNDS), 0};
}

// `within` is how many times the peer's time ours may take; 0 for no target.
static void report_within(Figure figure, const char *setting, double within) {
    char work[128];
    snprintf(work, sizeof work, "%s, %s", figure.work, setting);
    figure.work = work;
    figure.target = within > 0 ? 1 / within : 0;
    report(figure);
}

static void row_move(EcsdClient *client) {
    report_within(as_system(client, &MOVE, MILLION, 1, 1), "1M", 1.2);
}

static void row_two_threads(EcsdClient *client) {
    report_within(as_system(client, &MOVE, 10 * MILLION, 1, 2), "10M, two threads", 1.2);
}

static void row_many_tables(EcsdClient *client) {
    Figure figure = as_system(client, &MOVE, MILLION, 1024, 1);
    figure.peer = "one table";
    figure.theirs = as_system(client, &MOVE, MILLION, 1, 1).ours;
    report_within(figure, "1,024 tables", 1.5);
}

static Figure count_where(EcsdClient *client, size_t count) {
    Arrays arrays = populate(client, count, 1);
    double ours[MAX_ROUNDS];
    double theirs[MAX_ROUNDS];
    size_t found[MAX_ROUNDS];
    for (size_t round = 0; round < MAX_ROUNDS; round++) {
        char match[64];
        snprintf(match, sizeof match, "Mind where life < %zu", round);
        double start = now_ns();
        found[round] = count_matching(client, match);
        ours[round] = (now_ns() - start) / (double)count;
    }
    for (size_t round = 0; round < MAX_ROUNDS; round++) {
        double start = now_ns();
        EXPECT(count_loop(arrays, (float)round) == found[round]);
        theirs[round] = (now_ns() - start) / (double)count;
    }
    arrays_free(arrays);
    return (Figure){"count with where",         "ns", median(ours, MAX_ROUNDS), "C loop",
                    median(theirs, MAX_ROUNDS), 0};
}

static void row_branches(EcsdClient *client) {
    report_within(as_system(client, &BOUNCE, MILLION, 1, 1), "1M", 2);
    report_within(as_system(client, &STATES, MILLION, 1, 1), "1M", 2);
    report_within(count_where(client, 10 * MILLION), "10M", 2);
}

static void row_wide(EcsdClient *client) {
    report_within(as_system(client, &MOVE, 1000, 1, 1), "1k", 0);
    report_within(as_system(client, &STATES, 1000, 1, 1), "1k", 0);
    report_within(as_system(client, &LIMIT, MILLION, 1, 1), "1M", 0);
    report_within(as_system(client, &BOUNCE, 10 * MILLION, 1, 1), "10M", 0);
    report_within(as_system(client, &STATES, 10 * MILLION, 1, 1), "10M", 0);
}

const Row ROWS[] = {
    {"11", row_move, .daemon = ONE_THREAD},
    {"12", row_two_threads, .daemon = "--memory --threads 2"},
    {"13", row_many_tables, .daemon = ONE_THREAD},
    {"14", row_branches, .daemon = ONE_THREAD},
    {"wide-systems", row_wide, .daemon = ONE_THREAD},
    {0},
};
