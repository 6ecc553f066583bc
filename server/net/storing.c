#include "server/net/storing.h"

#include "server/base/check.h"
#include "server/command/durable.h"

#define UNSYNCED_MS 500

typedef struct Errand {
    uv_work_t work;
    Job *job;
} Errand;

static void run_errand(uv_work_t *work) {
    Job *job = ((Errand *)work)->job;
    job->run(job);
}

static void finish_errand(uv_work_t *work, int status) {
    CHECK(status == 0);
    Server *server = work->loop->data;
    Job *job = ((Errand *)work)->job;
    g_free(work);
    job->finish(job);
    storing_commit(server);
    server_note_activity(server);
}

static void sync_the_rest(uv_timer_t *syncing) {
    Server *server = syncing->loop->data;
    logs_demand_all(&server->host.data_dir);
    storing_commit(server);
}

// Waking a thread and being woken by it take about as long as a small sync. So the loop does that
// itself if it has nobody else to serve meanwhile.
static void start_job(Server *server, Job *job) {
    if (job->is_brief && server->connections.length <= 1 && server->host.running.length == 0) {
        job->run(job);
        job->finish(job);
        host_commit(&server->host);
        return;
    }
    Errand *errand = g_new0(Errand, 1);
    errand->job = job;
    CHECK(uv_queue_work(&server->loop, &errand->work, run_errand, finish_errand) == 0);
}

void storing_commit(Server *server) {
    DataDir *dir = &server->host.data_dir;
    host_commit(&server->host);
    for (Job *job = NULL; (job = data_dir_take_job(dir)) != NULL;) {
        start_job(server, job);
    }
    if (dir->unsynced.length > 0 && !uv_is_active((uv_handle_t *)&server->syncing)) {
        uv_timer_start(&server->syncing, sync_the_rest, UNSYNCED_MS, 0);
    }
}
