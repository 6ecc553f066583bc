// A pool of threads that share the tasks of one job with the thread that asks for it. Idle workers
// sleep, and a job never waits for one to wake: whoever is awake takes the next task.
#ifndef ECSD_BASE_WORKERS_H
#define ECSD_BASE_WORKERS_H

#include <stddef.h>

enum {
    MAX_THREADS = 256,
};

typedef struct Workers Workers;

// `thread` is below workers_threads(), is 0 for the caller, and runs one task at a time.
typedef void (*Task)(void *context, size_t task, size_t thread);

// `threads` counts the caller, so 1 starts none. Fewer start if the system refuses more.
Workers *workers_new(size_t threads);
void workers_free(Workers *workers);

size_t workers_threads(const Workers *workers);

// Runs tasks 0 to `count` - 1 in any order, and returns when all are done.
void workers_run(Workers *workers, Task task, void *context, size_t count);

#endif
