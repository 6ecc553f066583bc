#include "server/persist/world_file.h"

#include <errno.h>

#include "server/base/limits.h"
#include "server/base/paged.h"

#define LARGE_RECORD_BYTES (256 * KIB)
#define MOST_ZEROED_PAGES 64

bool world_file_check(const WorldFile *file, int status, const char *verb, Error *err) {
    return disk_check(file->dir->disk, status, verb, file->name.text, err);
}

static WorldFile *new_file(DataDir *dir, FileName name, uint32_t salt, FileExtent extent) {
    WorldFile *file = g_new(WorldFile, 1);
    *file = (WorldFile){dir, name, .handle = -1, .salt = salt, .extent = extent, .holders = 1};
    return file;
}

static bool ensure_open(WorldFile *file, bool is_new, Error *err) {
    if (file->handle >= 0) {
        return true;
    }
    Disk *disk = file->dir->disk;
    int handle = -1;
    if (!world_file_check(file, disk->open(disk, file->name.text, is_new, &handle),
                          is_new ? "make" : "open", err)) {
        return false;
    }
    file->handle = handle;
    file->dir->open_files++;
    return true;
}

void world_file_close(WorldFile *file) {
    if (file->handle >= 0) {
        file->dir->disk->close(file->dir->disk, file->handle);
        file->dir->open_files--;
        file->handle = -1;
    }
}

bool world_file_create(DataDir *dir, size_t body_bytes, WorldFile **file, Error *err) {
    Disk *disk = dir->disk;
    uint64_t end = SNAPSHOT_BODY_OFFSET + body_bytes;
    WorldFile *draft = new_file(dir, draft_file_name(++dir->last_number), dir->options.salt++,
                                (FileExtent){.log = end, .end = end, .reserved = end});
    if (!ensure_open(draft, true, err)) {
        world_file_release(draft);
        return false;
    }
    if (!world_file_check(draft, disk->allocate(disk, draft->handle, 0, end), "grow", err)) {
        world_file_abandon(draft);
        return false;
    }
    *file = draft;
    return true;
}

WorldFile *world_file_adopt(DataDir *dir, uint64_t number, uint32_t salt, FileExtent extent) {
    return new_file(dir, world_file_name(number), salt, extent);
}

WorldFile *world_file_retain(WorldFile *file) {
    if (file != NULL) {
        file->holders++;
    }
    return file;
}

void world_file_release(WorldFile *file) {
    if (file != NULL && --file->holders == 0) {
        world_file_close(file);
        g_free(file);
    }
}

bool world_file_rename(WorldFile *file, FileName name, Error *err) {
    Disk *disk = file->dir->disk;
    if (!world_file_check(file, disk->rename(disk, file->name.text, name.text), "rename", err)) {
        return false;
    }
    file->name = name;
    return true;
}

void world_file_abandon(WorldFile *file) {
    file->is_abandoned = true;
    // If this fails, the next start removes it.
    file->dir->disk->remove(file->dir->disk, file->name.text);
    world_file_release(file);
}

// Syncing blocks that were written before changes no metadata, and takes less than half as long.
// So space for small records is filled with zeros, in steps that grow with the log.
static int extend(WorldFile *file, uint64_t missing_bytes) {
    Disk *disk = file->dir->disk;
    FileExtent *extent = &file->extent;
    size_t pages = (missing_bytes + extent->reserved - extent->log) / PAGE_BYTES + 1;
    struct iovec zeros[MOST_ZEROED_PAGES];
    pages = MIN(pages, G_N_ELEMENTS(zeros));
    for (size_t i = 0; i < pages; i++) {
        zeros[i] = (struct iovec){(void *)ZERO_PAGE, PAGE_BYTES};
    }
    if (missing_bytes < LARGE_RECORD_BYTES &&
        disk->write(disk, file->handle, extent->reserved, zeros, (int)pages) == 0) {
        extent->reserved += pages * PAGE_BYTES;
        return 0;
    }
    int status = disk->allocate(disk, file->handle, extent->reserved, missing_bytes);
    extent->reserved += status == 0 ? missing_bytes : 0;
    return status;
}

bool world_file_reserve(WorldFile *file, size_t body_bytes, Error *err) {
    // The record's header, and a seal.
    uint64_t end = file->extent.end + body_bytes + 2 * sizeof(RecordHeader);
    return ensure_open(file, false, err) &&
           (end <= file->extent.reserved ||
            world_file_check(file, extend(file, end - file->extent.reserved), "grow", err));
}

static int write_record(WorldFile *file, uint64_t offset, uint64_t synced, Body body) {
    Disk *disk = file->dir->disk;
    RecordHeader header = record_header(file->salt, offset, synced, body);
    struct iovec buffers[DISK_MOST_BUFFERS] = {{&header, sizeof header}};
    int count = 1;
    size_t bytes = sizeof header;
    for (size_t next = 0;; offset += bytes, bytes = 0, count = 0) {
        for (; next < body.count && count < DISK_MOST_BUFFERS; next++) {
            buffers[count++] =
                (struct iovec){(void *)body.segments[next].data, body.segments[next].bytes};
            bytes += body.segments[next].bytes;
        }
        int status = file->is_abandoned ? ECANCELED
                                        : disk->write(disk, file->handle, offset, buffers, count);
        if (status != 0 || next == body.count) {
            return status;
        }
    }
}

bool world_file_append(WorldFile *file, Body body, Error *err) {
    FileExtent *extent = &file->extent;
    if (!world_file_check(file, write_record(file, extent->end, extent->synced, body), "write",
                          err)) {
        return false;
    }
    extent->end += sizeof(RecordHeader) + body.bytes;
    file->dir->written_bytes += sizeof(RecordHeader) + body.bytes;
    return true;
}

bool world_file_seal(WorldFile *file, Error *err) {
    return file->extent.end + sizeof(RecordHeader) > file->extent.reserved ||
           world_file_append(file, (Body){0}, err);
}

bool world_file_cut(WorldFile *file, uint64_t end, Error *err) {
    Disk *disk = file->dir->disk;
    file->extent = (FileExtent){file->extent.log, end, end, end};
    return ensure_open(file, false, err) &&
           world_file_check(file, disk->truncate(disk, file->handle, end), "truncate", err) &&
           world_file_check(file, world_file_sync(file), "sync", err);
}

int world_file_write_snapshot(WorldFile *file, Body body) {
    Disk *disk = file->dir->disk;
    FileHeader header = file_header(file->salt);
    int status = disk->write(disk, file->handle, 0, &(struct iovec){&header, sizeof header}, 1);
    return status != 0 ? status : write_record(file, sizeof header, 0, body);
}

int world_file_sync(const WorldFile *file) {
    return file->dir->disk->sync(file->dir->disk, file->handle);
}
