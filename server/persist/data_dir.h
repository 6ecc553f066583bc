// A DataDir is the data directory. Each durable world is one file in it, NUMBER.world, which its
// Log appends to and now and then replaces whole by renaming a draft over it. So a crash never
// leaves files that disagree, and a draft is never needed.
//
// It starts no threads. Whatever waits for the disk is a Job, which the owner takes, runs
// wherever it likes, and finishes on the loop.
#ifndef ECSD_PERSIST_DATA_DIR_H
#define ECSD_PERSIST_DATA_DIR_H

#include "server/base/pool.h"
#include "server/persist/disk.h"

typedef struct Job Job;

struct Job {
    void (*run)(Job *job);    // on any thread
    void (*finish)(Job *job); // then on the loop; frees the job
    bool is_brief;            // it syncs a few pages, and no more
};

typedef struct DataDirOptions {
    Disk *disk;    // NULL if the daemon stores nothing; borrowed
    uint32_t salt; // random
    // A log gives way to a snapshot when it has this many bytes, or would take this long to replay.
    // Both grow with the size of the snapshot. 0 stands for the default.
    uint64_t log_bytes, replay_ns;
    // Tells the operator of something that no client asked about. May be NULL.
    void (*warn)(const char *message);
} DataDirOptions;

typedef struct DataDir {
    DataDirOptions options;
    Disk *disk;
    Pool *pool;
    GQueue jobs;     // of Job: not yet taken
    GQueue due;      // of Log: those that have something to do
    GQueue unsynced; // of Log: those with writes that nobody waits for
    uint64_t last_number;
    uint32_t open_files;
    uint32_t compactions; // under way
    uint64_t written_bytes, syncs, snapshots;
} DataDir;

void data_dir_init(DataDir *dir, Pool *pool, const DataDirOptions *options);

// Adds the numbers of the world files to an array of uint64_t.
bool data_dir_list(DataDir *dir, GArray *numbers, Error *err);

// Removes the drafts that a crash left, and syncs the directory: after `kill -9` it may show names
// that a power cut would still take back.
bool data_dir_tidy(DataDir *dir, Error *err);

// A file's name. Use it in place: `world_file_name(...).text`.
typedef struct FileName {
    char text[32];
} FileName;

FileName world_file_name(uint64_t number);
FileName draft_file_name(uint64_t number);

// NULL if there is none.
static inline Job *data_dir_take_job(DataDir *dir) {
    return g_queue_pop_head(&dir->jobs);
}

void data_dir_warn(const DataDir *dir, const Error *err);

#endif
