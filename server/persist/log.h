// A Log keeps one world on the disk. Each accepted command is an entry. The entries of one turn of
// the loop are written as one record, and one sync covers all that was written when it started.
//
// A new snapshot takes over in four steps, after each of which a crash loses nothing acknowledged:
//
//   1. A job writes it to a draft. Meanwhile new records go to both the file and the draft.
//   2. The next sync covers both, so the draft has all that was ever acknowledged.
//   3. The loop renames the draft over the file, which gets no more records.
//   4. The next sync covers the directory too, and only then acknowledges anything more.
//
// A state that the file's commands do not lead to (a new world, a load) takes the same steps, but
// the file gets no records meanwhile, and nothing is acknowledged before the last step.
//
// A write or sync that fails is never tried again: the log has failed, and stays so.
#ifndef ECSD_PERSIST_LOG_H
#define ECSD_PERSIST_LOG_H

#include "server/persist/world_file.h"

// The positions up to which a log is, or must be, safe from `kill -9` and from a power cut. A
// position counts the bytes of all entries ever, and one for each restart.
typedef struct LogMark {
    uint64_t written, synced;
} LogMark;

typedef enum LogOutcome {
    LOG_PENDING,
    LOG_KEPT,
    LOG_LOST,
} LogOutcome;

typedef struct Log {
    DataDir *dir;
    void *owner; // NULL once it has let go
    uint64_t number;
    uint32_t holders;

    bool syncs_always; // the owner's choice: every reply waits for a sync, and not only a write

    Outbox entries; // not yet written; the owner packs into it, and may take back what it packed
    LogMark reached;
    uint64_t restart; // the position of the last one
    uint64_t wanted;  // someone waits for a sync up to here

    WorldFile *file;    // NULL until the first draft is renamed
    WorldFile *draft;   // or NULL
    bool is_restarting; // the draft does not follow from the file
    bool is_draft_written, is_name_unsynced, is_syncing;

    uint64_t replay_ns;    // what the entries since the last snapshot took to run; the owner adds
    uint64_t logged_bytes; // since the last snapshot

    bool is_due, is_unsynced; // whether it is in the directory's queues
    Error *failure;           // or NULL
} Log;

// A log with no file. It needs log_restart before anything else.
Log *log_new(DataDir *dir);

// Continues a file that recovery has read, dropping its tail.
bool log_resume(DataDir *dir, uint64_t number, uint32_t salt, FileExtent extent, Log **log,
                Error *err);

static inline Log *log_retain(Log *log) {
    log->holders++;
    return log;
}
void log_release(Log *log);

// Makes sure that the entries can be written. Fails with `storage` if
// the disk is full or the log has failed, and then changes nothing.
bool log_reserve(Log *log, Error *err);

// Starts over from a snapshot. Takes the image, also when it fails; a failure changes nothing.
bool log_restart(Log *log, Outbox *image, Error *err);

// Whether a snapshot should take the log's place now: the log is long, or with `is_last_chance` not
// empty.
bool log_wants_snapshot(const Log *log, bool is_last_chance);

// Starts to replace the file by the image, which it takes, of the state that all entries lead to.
// None may be unwritten. If it fails, the log goes on as it was.
void log_compact(Log *log, Outbox *image);

// Removes the file and lets go of the owner. A failure that leaves `owner` set changed nothing;
// after any other, a power cut could bring the file back.
bool log_delete(Log *log, Error *err);

// Where the log must get before anyone is told of the world as it is now. With `insists` that is a
// sync, whatever the owner chose.
LogMark log_demand(Log *log, bool insists);

static inline LogOutcome log_outcome(const Log *log, LogMark mark) {
    if (log->reached.written >= mark.written && log->reached.synced >= mark.synced) {
        return LOG_KEPT;
    }
    return log->failure != NULL ? LOG_LOST : LOG_PENDING;
}

// Takes a log that has something to do, or returns NULL. The caller advances and releases it.
Log *logs_take_due(DataDir *dir);

// Writes the new entries, and starts a sync if one is wanted.
void log_advance(Log *log);

// Gives the log a turn.
void log_make_due(Log *log);

// Asks for a sync of the writes that nobody waits for.
void logs_demand_all(DataDir *dir);

#endif
