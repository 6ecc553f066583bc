#include "server/base/workers.h"

#include <glib.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "server/base/check.h"

typedef struct Job {
    Task task;
    void *context;
    size_t count;
    atomic_size_t next;
    atomic_size_t helpers; // workers that may still touch this job
} Job;

struct Workers {
    GMutex lock; // guards everything but `threads`
    GCond posted;
    Job *job; // the job that workers may join, if any
    size_t numbered;
    bool stopping;
    GPtrArray *threads;
};

static void take_tasks(Job *job, size_t thread) {
    for (size_t task = job->next++; task < job->count; task = job->next++) {
        job->task(job->context, task, thread);
    }
}

static void *work(void *argument) {
    Workers *workers = argument;
    g_mutex_lock(&workers->lock);
    size_t thread = ++workers->numbered;
    while (!workers->stopping) {
        Job *job = workers->job;
        if (job == NULL || job->next >= job->count) {
            g_cond_wait(&workers->posted, &workers->lock);
            continue;
        }
        job->helpers++;
        g_mutex_unlock(&workers->lock);
        take_tasks(job, thread);
        job->helpers--;
        g_mutex_lock(&workers->lock);
    }
    g_mutex_unlock(&workers->lock);
    return NULL;
}

Workers *workers_new(size_t threads) {
    CHECK(threads >= 1 && threads <= MAX_THREADS);
    Workers *workers = g_new0(Workers, 1);
    g_mutex_init(&workers->lock);
    g_cond_init(&workers->posted);
    workers->threads = g_ptr_array_new();
    while (workers_threads(workers) < threads) {
        GThread *thread = g_thread_try_new("ecsd-worker", work, workers, NULL);
        if (thread == NULL) {
            break;
        }
        g_ptr_array_add(workers->threads, thread);
    }
    return workers;
}

void workers_free(Workers *workers) {
    g_mutex_lock(&workers->lock);
    workers->stopping = true;
    g_mutex_unlock(&workers->lock);
    g_cond_broadcast(&workers->posted);
    for (size_t i = 0; i < workers->threads->len; i++) {
        g_thread_join(workers->threads->pdata[i]);
    }
    g_ptr_array_unref(workers->threads);
    g_cond_clear(&workers->posted);
    g_mutex_clear(&workers->lock);
    g_free(workers);
}

size_t workers_threads(const Workers *workers) {
    return workers->threads->len + 1;
}

static void post(Workers *workers, Job *job) {
    g_mutex_lock(&workers->lock);
    workers->job = job;
    g_mutex_unlock(&workers->lock);
}

void workers_run(Workers *workers, Task task, void *context, size_t count) {
    Job job = {.task = task, .context = context, .count = count};
    post(workers, &job);
    for (size_t woken = 1; woken < MIN(count, workers_threads(workers)); woken++) {
        g_cond_signal(&workers->posted);
    }
    take_tasks(&job, 0);
    post(workers, NULL);
    // Each helper is inside its last task, which takes less time than a sleep and a wake-up.
    while (job.helpers > 0) {
        g_thread_yield();
    }
}
