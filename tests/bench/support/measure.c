#include "tests/bench/support/measure.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

void expect_failed(const char *text, const char *file, int line) {
    fprintf(stderr, "%s:%d: expected %s\n", file, line, text);
    exit(1);
}

double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int compare_samples(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median(double *samples, size_t count) {
    qsort(samples, count, sizeof *samples, compare_samples);
    return samples[count / 2];
}

size_t rounds_for(size_t entity_count) {
    return entity_count < 100000 ? MAX_ROUNDS : entity_count <= 1000000 ? 9 : 3;
}

void *touched(size_t size) {
    void *memory = malloc(size + 1);
    EXPECT(memory != NULL);
    // A plain memset would be turned into calloc, which touches nothing.
    explicit_bzero(memory, size);
    return memory;
}

double resident_bytes(long pid) {
    char text[256];
    snprintf(text, sizeof text, "/proc/%ld/statm", pid);
    FILE *file = fopen(text, "r");
    EXPECT(file && fgets(text, sizeof text, file));
    fclose(file);
    return strtod(strchr(text, ' '), NULL) * (double)sysconf(_SC_PAGESIZE);
}

Scene scene_make(size_t count) {
    Scene scene = {
        .count = count,
        .positions = touched(count * sizeof(Vector)),
        .velocities = touched(count * sizeof(Vector)),
        .health = touched(count * sizeof(int32_t)),
        .pick_count = count / 10,
        .picks = touched(count * sizeof(uint32_t)),
    };
    unsigned short seed[3] = {1, 2, 3};
    for (size_t i = 0; i < count; i++) {
        scene.positions[i] = (Vector){(float)i, (float)erand48(seed), (float)erand48(seed)};
        scene.velocities[i] = (Vector){(float)erand48(seed), (float)i, (float)erand48(seed)};
        scene.health[i] = (int32_t)(i % 100);
        size_t other = (size_t)nrand48(seed) % (i + 1);
        scene.picks[i] = scene.picks[other];
        scene.picks[other] = (uint32_t)i;
    }
    return scene;
}

void scene_free(Scene *scene) {
    free(scene->positions);
    free(scene->velocities);
    free(scene->health);
    free(scene->picks);
}

int scene_has_picked_positions(const Scene *scene, const Vector *read) {
    for (size_t i = 0; i < scene->pick_count; i++) {
        const Vector *wanted = &scene->positions[scene->picks[i]];
        if (read[i].x != wanted->x || read[i].y != wanted->y || read[i].z != wanted->z) {
            return 0;
        }
    }
    return 1;
}
