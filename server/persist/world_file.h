// A WorldFile is a world's file, or a draft of one, as it is being written. The loop and the jobs
// that use it share it by count. A job uses only the functions that say so.
#ifndef ECSD_PERSIST_WORLD_FILE_H
#define ECSD_PERSIST_WORLD_FILE_H

#include <stdatomic.h>

#include "server/persist/data_dir.h"
#include "server/persist/record.h"

// The offsets in a file, in ascending order.
typedef struct FileExtent {
    uint64_t log;      // where the snapshot ends
    uint64_t synced;   // what is known to be on the disk
    uint64_t end;      // of the records
    uint64_t reserved; // the file's size
} FileExtent;

typedef struct WorldFile {
    DataDir *dir;
    FileName name;
    int handle; // -1 while it is closed
    uint32_t salt;
    FileExtent extent;
    uint32_t holders;
    atomic_bool is_abandoned;
} WorldFile;

// Makes a draft, with space for a snapshot of `body_bytes`. Records may be appended at once.
bool world_file_create(DataDir *dir, size_t body_bytes, WorldFile **file, Error *err);

// A file that recovery has read. It is closed.
WorldFile *world_file_adopt(DataDir *dir, uint64_t number, uint32_t salt, FileExtent extent);

// Both accept NULL.
WorldFile *world_file_retain(WorldFile *file);
void world_file_release(WorldFile *file);

bool world_file_rename(WorldFile *file, FileName name, Error *err);

// Removes a draft, stops the job that writes it, and releases it.
void world_file_abandon(WorldFile *file);

// Frees the descriptor of a file that no job uses, until the next reservation.
void world_file_close(WorldFile *file);

// Makes sure of the space for a record, so that appending it cannot find the disk full.
bool world_file_reserve(WorldFile *file, size_t body_bytes, Error *err);

bool world_file_append(WorldFile *file, Body body, Error *err);

// Appends an empty record, if there is space for it. It tells recovery how far the file was synced,
// and so that damage to the record before it is no torn tail.
bool world_file_seal(WorldFile *file, Error *err);

// Drops what lies past `end`, and syncs the rest.
bool world_file_cut(WorldFile *file, uint64_t end, Error *err);

// For jobs. Both return 0 or an errno.
int world_file_write_snapshot(WorldFile *file, Body body);
int world_file_sync(const WorldFile *file);

bool world_file_check(const WorldFile *file, int status, const char *verb, Error *err);

#endif
