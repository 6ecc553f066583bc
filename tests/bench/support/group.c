// With no argument a group lists its rows for run.py; with a row's name it runs that row.
#include "tests/bench/support/group.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void report(Figure figure) {
    printf("%s\t%s\t%g\t%s\t%g\t%g\n", figure.work, figure.unit, figure.ours, figure.peer,
           figure.theirs, figure.target);
}

void must(EcsdClient *client, bool succeeded) {
    if (!succeeded) {
        fprintf(stderr, "%s\n", ecsd_error(client)->message);
        exit(1);
    }
}

EcsdClient *connect_with(EcsdOptions options) {
    // Never the default address: somebody's real daemon may be there.
    EXPECT(getenv("BENCH_DAEMON_PID") && getenv("ECSD_URL"));
    EcsdError err;
    EcsdClient *client = ecsd_connect(&options, &err);
    if (!client) {
        fprintf(stderr, "%s\n", err.message);
        exit(1);
    }
    return client;
}

long daemon_pid(void) {
    const char *pid = getenv("BENCH_DAEMON_PID");
    return pid ? strtol(pid, NULL, 10) : 0;
}

double entt_figure(const char *work, size_t entity_count) {
    const char *program = entity_count < 1 << 20 ? "build/bench/entt32" : "build/bench/entt64";
    if (access(program, X_OK) != 0) {
        return NAN;
    }
    char text[128];
    snprintf(text, sizeof text, "%s %s %zu", program, work, entity_count);
    FILE *output = popen(text, "r");
    EXPECT(output && fgets(text, sizeof text, output) && pclose(output) == 0);
    return strtod(text, NULL);
}

void fresh_world(EcsdClient *client) {
    must(client,
         ecsd_drop_world(client, "bench") || ecsd_error(client)->code == ECSD_UNKNOWN_WORLD);
    ecsd_pipeline_begin(client);
    ecsd_create_world(client, "bench", NULL);
    ecsd_register(client, "Position", &(EcsdField){"position", ECSD_FLOAT32, {3}, NULL}, 1);
    ecsd_register(client, "Velocity", &(EcsdField){"velocity", ECSD_FLOAT32, {3}, NULL}, 1);
    ecsd_register(client, "Health", &(EcsdField){"hp", ECSD_INT32, {0}, NULL}, 1);
    ecsd_register(client, "Marked", NULL, 0);
    must(client, ecsd_pipeline_end(client));
}

void spawn_scene(EcsdClient *client, const Scene *scene, EcsdEntity *ids) {
    EcsdValues values[] = {
        ecsd_each("position", ECSD_FLOAT32, scene->positions, 3 * scene->count),
        ecsd_each("velocity", ECSD_FLOAT32, scene->velocities, 3 * scene->count),
        ecsd_each("hp", ECSD_INT32, scene->health, scene->count),
    };
    ecsd_pipeline_begin(client);
    ecsd_spawn(client, "Position, Velocity, Health", scene->count, values, LENGTH(values), ids);
    tick(client);
    must(client, ecsd_pipeline_end(client));
}

void tick(EcsdClient *client) {
    must(client, ecsd_update(client, 1.0 / 60, NULL));
}

size_t count_matching(EcsdClient *client, const char *match) {
    size_t count = 0;
    must(client, ecsd_count(client, ecsd_matching(match), &count));
    return count;
}

void read_vectors(EcsdClient *client, EcsdSelection selection, const char *field, Vector *vectors,
                  size_t count) {
    EcsdArray array = {field, ECSD_FLOAT32, 3, vectors, NULL};
    EcsdRead read = {.arrays = &array, .array_count = 1, .capacity = count};
    must(client, ecsd_read(client, selection, &read));
    EXPECT(read.found.count == count);
}

bool same_bytes(const void *a, const void *b, size_t size) {
    return memcmp(a, b, size) == 0;
}

int main(int argc, char **argv) {
    for (const Row *row = ROWS; row->name; row++) {
        if (argc == 1) {
            printf("%s\t%s\t%s\n", row->name, row->daemon ? row->daemon : "--memory",
                   row->valkey ? row->valkey : "-");
        } else if (strcmp(argv[1], row->name) == 0) {
            EcsdClient *client = connect_with((EcsdOptions){0});
            row->run(client);
            ecsd_close(client);
        }
    }
    return 0;
}
