// A Disk is one directory of files: all that storage asks of the operating system. Tests put one in
// its place that loses what was not synced, and fails when told to.
//
// Each operation returns 0 or an errno. Written bytes outlive the process at once, and a power cut
// once their file is synced. A new, changed or removed name outlives a power cut once the directory
// is synced. Any thread may call any operation.
#ifndef ECSD_PERSIST_DISK_H
#define ECSD_PERSIST_DISK_H

#include <glib.h>
#include <sys/uio.h>

#include "server/base/error.h"

#define DISK_MOST_BUFFERS 256

typedef struct Disk Disk;

struct Disk {
    const char *path; // for messages
    // Adds the files' names, which the caller frees with g_free.
    int (*list)(Disk *disk, GPtrArray *names);
    int (*read)(Disk *disk, const char *name, GBytes **contents);
    // Opens for writing. With `is_new` the file must not exist, and is made private to the user.
    int (*open)(Disk *disk, const char *name, bool is_new, int *handle);
    // Writes all of up to DISK_MOST_BUFFERS buffers, or fails. It may change the array.
    int (*write)(Disk *disk, int handle, uint64_t offset, struct iovec *buffers, int count);
    // Makes sure of space, which reads as zeros.
    int (*allocate)(Disk *disk, int handle, uint64_t offset, uint64_t bytes);
    int (*truncate)(Disk *disk, int handle, uint64_t bytes);
    int (*sync)(Disk *disk, int handle);
    void (*close)(Disk *disk, int handle);
    int (*rename)(Disk *disk, const char *from, const char *to);
    int (*remove)(Disk *disk, const char *name);
    int (*sync_directory)(Disk *disk);
};

typedef enum DiskUse {
    DISK_TO_SERVE, // makes the directory if it is missing
    DISK_TO_CHECK,
} DiskUse;

// Opens a real directory, and locks it against other daemons until it is closed.
bool disk_open(const char *path, DiskUse use, Disk **disk, Error *err);
void disk_close(Disk *disk);

// Whether `status` is 0. If not, fails with `storage`: "cannot VERB PATH/NAME: REASON".
bool disk_check(const Disk *disk, int status, const char *verb, const char *name, Error *err);

#endif
