#include "server/base/workers.h"

#include <glib.h>
#include <pthread.h>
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

// ThreadSanitizer cannot see GLib's locks, so these are POSIX's.
struct Workers {
    pthread_mutex_t lock; // guards everything but `threads`
    pthread_cond_t posted;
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
    pthread_mutex_lock(&workers->lock);
    size_t thread = ++workers->numbered;
    while (!workers->stopping) {
        Job *job = workers->job;
        if (job == NULL || job->next >= job->count) {
            pthread_cond_wait(&workers->posted, &workers->lock);
            continue;
        }
        job->helpers++;
        pthread_mutex_unlock(&workers->lock);
        take_tasks(job, thread);
        job->helpers--;
        pthread_mutex_lock(&workers->lock);
    }
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

Workers *workers_new(size_t threads) {
    CHECK(threads >= 1 && threads <= MAX_THREADS);
    Workers *workers = g_new0(Workers, 1);
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->posted, NULL);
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
    pthread_mutex_lock(&workers->lock);
    workers->stopping = true;
    pthread_mutex_unlock(&workers->lock);
    pthread_cond_broadcast(&workers->posted);
    for (size_t i = 0; i < workers->threads->len; i++) {
        g_thread_join(workers->threads->pdata[i]);
    }
    g_ptr_array_unref(workers->threads);
    pthread_cond_destroy(&workers->posted);
    pthread_mutex_destroy(&workers->lock);
    g_free(workers);
}

size_t workers_threads(const Workers *workers) {
    return workers->threads->len + 1;
}

static void post(Workers *workers, Job *job) {
    pthread_mutex_lock(&workers->lock);
    workers->job = job;
    pthread_mutex_unlock(&workers->lock);
}

void workers_run(Workers *workers, Task task, void *context, size_t count) {
    Job job = {.task = task, .context = context, .count = count};
    post(workers, &job);
    for (size_t woken = 1; woken < MIN(count, workers_threads(workers)); woken++) {
        pthread_cond_signal(&workers->posted);
    }
    take_tasks(&job, 0);
    post(workers, NULL);
    // Each helper is inside its last task, which takes less time than a sleep and a wake-up.
    while (job.helpers > 0) {
        g_thread_yield();
    }
}
