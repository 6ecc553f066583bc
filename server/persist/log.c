#include "server/persist/log.h"

#include "server/base/check.h"
#include "server/base/limits.h"

#define MOST_IDLE_FILES 16
#define BRIEF_SYNC_BYTES (64 * KIB)
// A snapshot is worth this much replay for each of its bytes, which is several times its own cost.
#define REPLAY_NS_PER_SNAPSHOT_BYTE 10

static Log *new_log(DataDir *dir, uint64_t number) {
    Log *log = g_new(Log, 1);
    *log = (Log){.dir = dir, .number = number, .holders = 1};
    outbox_init(&log->entries, dir->pool);
    return log;
}

Log *log_new(DataDir *dir) {
    return new_log(dir, ++dir->last_number);
}

bool log_resume(DataDir *dir, uint64_t number, uint32_t salt, FileExtent extent, Log **log,
                Error *err) {
    WorldFile *file = world_file_adopt(dir, number, salt, extent);
    // What `kill -9` left is not synced yet. And a whole record may lie beyond a torn one, where
    // new records could grow up to it.
    if (!world_file_cut(file, extent.end, err)) {
        world_file_release(file);
        return false;
    }
    world_file_close(file);
    *log = new_log(dir, number);
    (*log)->file = file;
    (*log)->logged_bytes = extent.end - extent.log;
    return true;
}

static void end_draft(Log *log) {
    log->dir->compactions -= !log->is_restarting;
    log->draft = NULL;
    log->is_restarting = log->is_draft_written = false;
}

static void abandon_draft(Log *log) {
    if (log->draft != NULL) {
        world_file_abandon(log->draft);
        end_draft(log);
    }
}

void log_release(Log *log) {
    if (--log->holders == 0) {
        abandon_draft(log);
        world_file_release(log->file);
        outbox_clear(&log->entries);
        g_free(log->failure);
        g_free(log);
    }
}

static void enqueue(Log *log, GQueue *queue, bool *is_queued) {
    if (!*is_queued) {
        *is_queued = true;
        g_queue_push_tail(queue, log_retain(log));
    }
}

void log_make_due(Log *log) {
    enqueue(log, &log->dir->due, &log->is_due);
}

Log *logs_take_due(DataDir *dir) {
    Log *log = g_queue_pop_head(&dir->due);
    if (log != NULL) {
        log->is_due = false;
    }
    return log;
}

static void fail(Log *log, const Error *err) {
    log->failure = g_memdup2(err, sizeof *err);
    abandon_draft(log);
    outbox_clear(&log->entries);
    // If the disk still takes this, no refused command comes back at the next start.
    if (log->file != NULL) {
        const FileExtent *extent = &log->file->extent;
        world_file_cut(log->file, log->syncs_always ? extent->synced : extent->end, &(Error){0});
    }
    log_make_due(log);
}

static void fail_draft(Log *log, Error *err) {
    if (log->is_restarting) {
        fail(log, err);
        return;
    }
    abandon_draft(log);
    error_append(err, "; the log goes on without a new snapshot");
    data_dir_warn(log->dir, err);
}

static bool check_sound(const Log *log, Error *err) {
    return log->failure == NULL ||
           FAIL(err, ECSD_STORAGE, "the world is read-only until the daemon restarts: %s",
                log->failure->message);
}

static bool is_active(const Log *log) {
    return log->owner != NULL && log->failure == NULL;
}

static uint64_t position(const Log *log) {
    return log->reached.written + outbox_bytes(&log->entries);
}

bool log_reserve(Log *log, Error *err) {
    log_make_due(log);
    return check_sound(log, err) && world_file_reserve(log->is_restarting ? log->draft : log->file,
                                                       outbox_bytes(&log->entries), err);
}

static void write_entries(Log *log) {
    if (outbox_bytes(&log->entries) == 0 || !is_active(log)) {
        return;
    }
    Body body = body_of(&log->entries);
    Error err;
    if (!log->is_restarting && !world_file_append(log->file, body, &err)) {
        fail(log, &err);
    } else if (log->draft != NULL && !(world_file_reserve(log->draft, body.bytes, &err) &&
                                       world_file_append(log->draft, body, &err))) {
        fail_draft(log, &err);
    }
    if (log->failure == NULL) {
        log->reached.written += body.bytes;
        log->logged_bytes += body.bytes;
        outbox_clear(&log->entries);
    }
}

LogMark log_demand(Log *log, bool insists) {
    if (log->failure != NULL) {
        return (LogMark){UINT64_MAX, UINT64_MAX};
    }
    LogMark mark = {position(log), insists || log->syncs_always ? position(log) : log->restart};
    if (mark.synced > log->wanted) {
        log->wanted = mark.synced;
        log_make_due(log);
    }
    return mark;
}

void logs_demand_all(DataDir *dir) {
    for (Log *log = NULL; (log = g_queue_pop_head(&dir->unsynced)) != NULL;) {
        log->is_unsynced = false;
        log_demand(log, true);
        log_release(log);
    }
}

// Step 1: writing a snapshot.

typedef struct SnapshotJob {
    Job job;
    Log *log;
    WorldFile *draft;
    Outbox *image;
    Body body;
    int status;
} SnapshotJob;

static void run_snapshot(Job *job) {
    SnapshotJob *snapshot = (SnapshotJob *)job;
    snapshot->status = world_file_write_snapshot(snapshot->draft, snapshot->body);
    // So that the sync of step 2, which replies wait for, has little left to do.
    if (snapshot->status == 0) {
        snapshot->status = world_file_sync(snapshot->draft);
    }
}

static void finish_snapshot(Job *job) {
    SnapshotJob *snapshot = (SnapshotJob *)job;
    Log *log = snapshot->log;
    Error err;
    if (snapshot->draft == log->draft) {
        log->is_draft_written = world_file_check(log->draft, snapshot->status, "write", &err);
        if (!log->is_draft_written) {
            fail_draft(log, &err);
        }
        log_make_due(log);
    }
    log->dir->written_bytes += snapshot->status == 0 ? snapshot->body.bytes : 0;
    outbox_free(snapshot->image);
    world_file_release(snapshot->draft);
    log_release(log);
    g_free(snapshot);
}

static void start_snapshot(Log *log, WorldFile *draft, Outbox *image) {
    SnapshotJob *snapshot = g_new(SnapshotJob, 1);
    *snapshot = (SnapshotJob){
        .job = {run_snapshot, finish_snapshot, .is_brief = false},
        .log = log_retain(log),
        .draft = world_file_retain(draft),
        .image = image,
        .body = body_of(image),
    };
    log->draft = draft;
    log->logged_bytes = log->replay_ns = 0;
    g_queue_push_tail(&log->dir->jobs, snapshot);
}

bool log_restart(Log *log, Outbox *image, Error *err) {
    write_entries(log);
    WorldFile *draft = NULL;
    if (!check_sound(log, err) || !world_file_create(log->dir, outbox_bytes(image), &draft, err)) {
        outbox_free(image);
        return false;
    }
    abandon_draft(log);
    start_snapshot(log, draft, image);
    log->is_restarting = true;
    log->restart = ++log->reached.written;
    return true;
}

bool log_wants_snapshot(const Log *log, bool is_last_chance) {
    const DataDir *dir = log->dir;
    if (!is_active(log) || log->draft != NULL) {
        return false;
    }
    if (is_last_chance) {
        return log->file->extent.end > log->file->extent.log;
    }
    uint64_t snapshot_bytes = log->file->extent.log;
    // One at a time, which bounds the memory and the disk space that snapshots take.
    return dir->compactions == 0 &&
           (log->logged_bytes > dir->options.log_bytes + snapshot_bytes ||
            log->replay_ns > dir->options.replay_ns + snapshot_bytes * REPLAY_NS_PER_SNAPSHOT_BYTE);
}

void log_compact(Log *log, Outbox *image) {
    CHECK(outbox_bytes(&log->entries) == 0);
    WorldFile *draft = NULL;
    Error err;
    // The file may be closed, and step 2 syncs it.
    if (world_file_reserve(log->file, 0, &err) &&
        world_file_create(log->dir, outbox_bytes(image), &draft, &err)) {
        log->dir->compactions++;
        start_snapshot(log, draft, image);
    } else {
        outbox_free(image);
        log->logged_bytes = log->replay_ns = 0;
        fail_draft(log, &err);
    }
}

// Steps 2 to 4, and every other sync. A log has one under way at most.

typedef struct FileSync {
    WorldFile *file; // or NULL
    uint64_t end;
    int status;
} FileSync;

typedef struct SyncJob {
    Job job;
    Log *log;
    uint64_t position;
    FileSync file, draft;
    bool syncs_directory;
    int directory_status;
} SyncJob;

static FileSync plan_sync(WorldFile *file) {
    return (FileSync){world_file_retain(file), file != NULL ? file->extent.end : 0, 0};
}

static void run_sync(Job *job) {
    SyncJob *sync = (SyncJob *)job;
    Disk *disk = sync->log->dir->disk;
    sync->file.status = sync->file.file != NULL ? world_file_sync(sync->file.file) : 0;
    sync->draft.status = sync->draft.file != NULL ? world_file_sync(sync->draft.file) : 0;
    sync->directory_status = sync->syncs_directory ? disk->sync_directory(disk) : 0;
}

static void note_file_synced(Log *log, const SyncJob *sync) {
    Error err;
    if (!world_file_check(log->file, sync->file.status, "sync", &err) ||
        !disk_check(log->dir->disk, sync->directory_status, "sync", "", &err)) {
        fail(log, &err);
        return;
    }
    FileExtent *extent = &log->file->extent;
    bool has_news = sync->position > log->reached.synced && sync->file.end > extent->log;
    extent->synced = sync->file.end;
    log->reached.synced = sync->position;
    log->is_name_unsynced = false;
    // A record that is about to be written will say the same.
    if (has_news && outbox_bytes(&log->entries) == 0 && !world_file_seal(log->file, &err)) {
        fail(log, &err);
    }
}

static void note_draft_synced(Log *log, const SyncJob *sync) {
    Error err;
    if (!world_file_check(log->draft, sync->draft.status, "sync", &err) ||
        !world_file_rename(log->draft, world_file_name(log->number), &err)) {
        fail_draft(log, &err);
        return;
    }
    world_file_release(log->file);
    log->file = log->draft;
    log->file->extent.synced = sync->draft.end;
    log->is_name_unsynced = true;
    log->dir->snapshots++;
    end_draft(log);
}

static void finish_sync(Job *job) {
    SyncJob *sync = (SyncJob *)job;
    Log *log = sync->log;
    log->is_syncing = false;
    log->dir->syncs++;
    if (is_active(log) && sync->file.file != NULL) {
        note_file_synced(log, sync);
    }
    if (log->draft != NULL && sync->draft.file == log->draft) {
        note_draft_synced(log, sync);
    }
    log_make_due(log);
    world_file_release(sync->file.file);
    world_file_release(sync->draft.file);
    log_release(log);
    g_free(sync);
}

static void start_sync(Log *log) {
    WorldFile *file = log->is_restarting ? NULL : log->file;
    bool is_brief = file != NULL && log->draft == NULL && !log->is_name_unsynced &&
                    file->extent.end - file->extent.synced <= BRIEF_SYNC_BYTES;
    SyncJob *sync = g_new(SyncJob, 1);
    *sync = (SyncJob){
        .job = {run_sync, finish_sync, is_brief},
        .log = log_retain(log),
        .position = log->reached.written,
        .file = plan_sync(file),
        .draft = plan_sync(log->is_draft_written ? log->draft : NULL),
        .syncs_directory = file != NULL && log->is_name_unsynced,
    };
    log->is_syncing = true;
    g_queue_push_tail(&log->dir->jobs, sync);
}

void log_advance(Log *log) {
    write_entries(log);
    if (!is_active(log) || log->is_syncing) {
        return;
    }
    bool is_wanted = log->wanted > log->reached.synced || log->is_name_unsynced;
    if (log->is_draft_written || (is_wanted && !log->is_restarting)) {
        start_sync(log);
    } else if (log->reached.written > log->reached.synced) {
        enqueue(log, &log->dir->unsynced, &log->is_unsynced);
    } else if (log->draft == NULL && log->dir->open_files > MOST_IDLE_FILES) {
        world_file_close(log->file);
    }
}

bool log_delete(Log *log, Error *err) {
    Disk *disk = log->dir->disk;
    if (log->file != NULL &&
        !world_file_check(log->file, disk->remove(disk, log->file->name.text), "remove", err)) {
        return false;
    }
    abandon_draft(log);
    log->owner = NULL;
    log_make_due(log);
    if (!disk_check(disk, disk->sync_directory(disk), "sync", "", err)) {
        if (log->failure == NULL) {
            fail(log, err);
        }
        return false;
    }
    if (log->failure == NULL) {
        // What was done to the world no longer matters, so whoever waits for it may be answered.
        log->reached = (LogMark){position(log), position(log)};
        outbox_clear(&log->entries);
    }
    return true;
}
