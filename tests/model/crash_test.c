// The model on a disk that crashes. A witness asks for the digest after every step, and reads its
// replies only when the disk lets them out. Whenever the power is cut, recovery must give a state
// that the world really had, and none older than the last that the witness was told of.
#include <criterion/criterion.h>

#include "server/command/durable.h"
#include "tests/model/model.h"
#include "tests/support/stored.h"

#define DIGEST_REPLY_BYTES 38
#define IN_MODEL "'world': '" MODEL_WORLD "'"

typedef struct Trial {
    FakeDisk disk;
    Host host;
    Model model;
    Peer witness;
    GRand *random;
    bool syncs_on_tick;
    GArray *states; // of Digest: before the world was made, then after each step
    size_t told;    // the last of those that the witness has
    GQueue running; // of Job: run, and not yet finished
    size_t crashes, lost_steps;
} Trial;

static void crash(Trial *trial) {
    FakeDisk after;
    Digest digest;
    Error err;
    bool is_power_cut = g_rand_int_range(trial->random, 0, 4) > 0;
    fake_disk_crash(&trial->disk, is_power_cut ? trial->random : NULL, &after);
    cr_assert(stored_recover(&after, MODEL_WORLD, &digest, &err), "%s", err.message);
    fake_disk_destroy(&after);
    size_t state = trial->states->len;
    while (state > 0 && !digests_equal(digest, g_array_index(trial->states, Digest, state - 1))) {
        state--;
    }
    // With `sync: "tick"` a power cut may take back what was told, but never the world itself.
    size_t oldest = is_power_cut && trial->syncs_on_tick ? MIN(trial->told, 1) : trial->told;
    cr_assert(state > oldest, "seed %u: state %zu came back after state %zu was told",
              trial->model.options.seed, state - 1, trial->told);
    trial->crashes++;
    trial->lost_steps += trial->states->len - state;
}

static void crash_sometimes(void *context) {
    Trial *trial = context;
    if (g_rand_int_range(trial->random, 0, 8) == 0) {
        crash(trial);
    }
}

static void commit(Trial *trial) {
    Outbox *outbox = &trial->witness.session.outbox;
    host_commit(&trial->host);
    size_t bytes = outbox_sendable_bytes(outbox);
    cr_assert_eq(bytes % DIGEST_REPLY_BYTES, 0);
    trial->told += bytes / DIGEST_REPLY_BYTES;
    outbox_consume(outbox, bytes);
}

// Jobs start and finish late, and in any order, as they may on threads.
static void work_a_little(Trial *trial) {
    GQueue *waiting = &trial->host.data_dir.jobs;
    for (commit(trial); g_rand_int_range(trial->random, 0, 3) > 0; commit(trial)) {
        GQueue *queue = g_rand_boolean(trial->random) ? waiting : &trial->running;
        Job *job = g_queue_pop_nth(queue, g_rand_int(trial->random) % MAX(queue->length, 1));
        if (job != NULL && queue == waiting) {
            job->run(job);
            g_queue_push_tail(&trial->running, job);
        } else if (job != NULL) {
            job->finish(job);
        }
    }
}

static void note_state(Trial *trial) {
    Digest digest = stored_digest(&trial->host, MODEL_WORLD);
    g_array_append_val(trial->states, digest);
    stored_send(&trial->witness, "digest", "{" IN_MODEL "}");
    // The model's own clients do not wait for the disk.
    receipts_clear(&trial->model.peer.session);
    receipts_clear(&trial->model.slow.peer.session);
}

static void tell_model_world(Trial *trial, const char *method, const char *parameters) {
    stored_send(&trial->model.peer, method, parameters);
    cr_assert_eq(peer_receive(&trial->model.peer).code, ECSD_OK);
}

static void step(Trial *trial) {
    int choice = g_rand_int_range(trial->random, 0, 40);
    HostedWorld *hosted = host_find_world(&trial->host, TEXT(MODEL_WORLD));
    if (choice == 0) {
        tell_model_world(trial, "checkpoint", "{" IN_MODEL ", 'name': 'last'}");
    } else if (choice == 1) {
        // As `load` does.
        Image image = hosted_image(hosted);
        cr_assert(log_restart_from(hosted->log, &image, trial->host.arena, &(Error){0}));
    } else if (choice == 2) {
        logs_demand_all(&trial->host.data_dir);
    } else {
        model_step(&trial->model);
    }
    note_state(trial);
}

typedef struct Runs {
    const Profile *profile;
    size_t steps;
    uint64_t log_bytes;
    size_t crashes, lost_steps, snapshots;
} Runs;

static void run(uint32_t seed, void *context) {
    Runs *runs = context;
    Trial trial = {.random = g_rand_new_with_seed(seed), .syncs_on_tick = seed % 3 == 0};
    trial.states = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(Digest)), &(Digest){""}, 1);
    fake_disk_init(&trial.disk);
    stored_host_init(&trial.host, &trial.disk, runs->log_bytes);
    model_open(&trial.model, &trial.host,
               (ModelOptions){seed, runs->profile, .with_mirror = false});
    peer_open(&trial.witness, &trial.host);
    if (trial.syncs_on_tick) {
        tell_model_world(&trial, "configure_world", "{" IN_MODEL ", 'sync': 'tick'}");
    }
    trial.disk.before_call = crash_sometimes;
    trial.disk.context = &trial;
    for (note_state(&trial); trial.states->len < runs->steps; work_a_little(&trial)) {
        step(&trial);
    }
    while (trial.told + 1 < trial.states->len || trial.running.length > 0) {
        work_a_little(&trial);
    }
    crash(&trial);
    runs->snapshots += trial.host.data_dir.snapshots;
    peer_close(&trial.witness);
    model_close(&trial.model);
    host_destroy(&trial.host);
    trial.syncs_on_tick = false;
    crash(&trial);
    runs->crashes += trial.crashes;
    runs->lost_steps += trial.lost_steps;
    fake_disk_destroy(&trial.disk);
    g_array_unref(trial.states);
    g_rand_free(trial.random);
}

Test(crash, no_crash_takes_back_what_a_client_was_told) {
    Runs runs = {&PROFILE_FEW, 300, .log_bytes = 500};
    model_each_seed(6, run, &runs);

    cr_assert(runs.crashes > 200 && runs.lost_steps > 200 && runs.snapshots > 20);
}

Test(crash, nor_with_rows_in_many_chunks) {
    Runs runs = {&PROFILE_WIDE, 60, .log_bytes = 1};
    model_each_seed(1, run, &runs);

    cr_assert(runs.crashes > 5);
}
