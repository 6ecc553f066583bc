// The clock, the random numbers and the scene's values, shared by our side and the peers in C++.
#ifndef ECSD_BENCH_MEASURE_H
#define ECSD_BENCH_MEASURE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Ends the row, and fails the run, unless a result is right.
#define EXPECT(condition) expect_true(condition, #condition, __FILE__, __LINE__)

void expect_failed(const char *text, const char *file, int line) __attribute__((noreturn));

static inline void expect_true(int condition, const char *text, const char *file, int line) {
    if (!condition) {
        expect_failed(text, file, line);
    }
}

double now_ns(void);

// Sorts the samples.
double median(double *samples, size_t count);

// How often to repeat work on this many entities.
#define MAX_ROUNDS 101
size_t rounds_for(size_t entity_count);

// Zeroed memory that is already paged in.
void *touched(size_t size);

double resident_bytes(long pid);

typedef struct Vector {
    float x, y, z;
} Vector;

// The values of a world of Position, Velocity and Health, and a random tenth of its rows in random
// order: the start of `picks`, which is a shuffle of them all. The same on every run.
typedef struct Scene {
    size_t count;
    Vector *positions, *velocities;
    int32_t *health;
    size_t pick_count;
    uint32_t *picks;
} Scene;

Scene scene_make(size_t count);
void scene_free(Scene *scene);

// Whether `read` holds the positions of the picked rows.
int scene_has_picked_positions(const Scene *scene, const Vector *read);

#ifdef __cplusplus
}
#endif

#endif
