#include "server/persist/disk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct Directory {
    Disk disk;
    int descriptor; // holds the lock
} Directory;

static int descriptor_of(const Disk *disk) {
    return ((const Directory *)disk)->descriptor;
}

static int status_of(long result) {
    return result < 0 ? errno : 0;
}

static int list_files(Disk *disk, GPtrArray *names) {
    struct dirent **entries = NULL;
    int count = scandirat(descriptor_of(disk), ".", &entries, NULL, alphasort);
    int status = status_of(count);
    for (int i = 0; i < count; i++) {
        g_ptr_array_add(names, g_strdup(entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return status;
}

static int read_file(Disk *disk, const char *name, GBytes **contents) {
    int handle = openat(descriptor_of(disk), name, O_RDONLY | O_CLOEXEC);
    if (handle < 0) {
        return errno;
    }
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(handle, FALSE, NULL);
    int status = mapped == NULL ? errno : 0;
    close(handle);
    *contents = mapped != NULL ? g_mapped_file_get_bytes(mapped) : NULL;
    return status;
}

static int open_file(Disk *disk, const char *name, bool is_new, int *handle) {
    int flags = O_RDWR | O_CLOEXEC | (is_new ? O_CREAT | O_EXCL : 0);
    *handle = openat(descriptor_of(disk), name, flags, 0600);
    return status_of(*handle);
}

static int write_file(Disk *disk, int handle, uint64_t offset, struct iovec *buffers, int count) {
    (void)disk;
    while (count > 0) {
        // A full disk first shows as a short count, and gives its reason on the next call.
        ssize_t written = TEMP_FAILURE_RETRY(pwritev(handle, buffers, count, (off_t)offset));
        if (written < 0) {
            return errno;
        }
        size_t left = (size_t)written;
        for (offset += left; count > 0 && left >= buffers->iov_len; buffers++, count--) {
            left -= buffers->iov_len;
        }
        if (count > 0) {
            *buffers = (struct iovec){(char *)buffers->iov_base + left, buffers->iov_len - left};
        }
    }
    return 0;
}

static int allocate_space(Disk *disk, int handle, uint64_t offset, uint64_t bytes) {
    (void)disk;
    return posix_fallocate(handle, (off_t)offset, (off_t)bytes);
}

static int truncate_file(Disk *disk, int handle, uint64_t bytes) {
    (void)disk;
    return status_of(ftruncate(handle, (off_t)bytes));
}

static int sync_file(Disk *disk, int handle) {
    (void)disk;
    return status_of(fdatasync(handle));
}

static void close_file(Disk *disk, int handle) {
    (void)disk;
    close(handle);
}

static int rename_file(Disk *disk, const char *from, const char *to) {
    return status_of(renameat(descriptor_of(disk), from, descriptor_of(disk), to));
}

static int remove_file(Disk *disk, const char *name) {
    return status_of(unlinkat(descriptor_of(disk), name, 0));
}

static int sync_directory(Disk *disk) {
    return status_of(fsync(descriptor_of(disk)));
}

// A directory's own name is in its parent, and lasts only once that is synced.
static int sync_ancestors(const char *path) {
    g_autofree char *parent = g_path_get_dirname(path);
    if (strcmp(parent, path) == 0) {
        return 0;
    }
    int descriptor = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) {
        return 0; // so it is not one that we made
    }
    int status = access(parent, W_OK) == 0 ? status_of(fsync(descriptor)) : 0;
    close(descriptor);
    return status != 0 && status != EINVAL ? status : sync_ancestors(parent);
}

static int make_directory(const char *path) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    return g_mkdir_with_parents(path, 0700) < 0 ? errno : sync_ancestors(absolute);
}

static int open_locked(const char *path, DiskUse use, int *descriptor) {
    *descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*descriptor < 0) {
        return errno;
    }
    int status =
        status_of(flock(*descriptor, (use == DISK_TO_SERVE ? LOCK_EX : LOCK_SH) | LOCK_NB));
    if (status != 0) {
        close(*descriptor);
    }
    return status;
}

bool disk_open(const char *path, DiskUse use, Disk **disk, Error *err) {
    int descriptor = -1;
    int status = use == DISK_TO_SERVE ? make_directory(path) : 0;
    status = status != 0 ? status : open_locked(path, use, &descriptor);
    if (status == EWOULDBLOCK) {
        return FAIL(err, ECSD_STORAGE, "the data directory %s is in use by another ecsd%s", path,
                    use == DISK_TO_SERVE ? "; give this one its own with --data, or --memory" : "");
    }
    if (status != 0) {
        return FAIL(err, ECSD_STORAGE, "cannot open the data directory %s: %s", path,
                    g_strerror(status));
    }
    Directory *directory = g_new(Directory, 1);
    *directory = (Directory){
        {g_strdup(path), list_files, read_file, open_file, write_file, allocate_space,
         truncate_file, sync_file, close_file, rename_file, remove_file, sync_directory},
        descriptor,
    };
    *disk = &directory->disk;
    return true;
}

void disk_close(Disk *disk) {
    close(descriptor_of(disk));
    g_free((char *)disk->path);
    g_free(disk);
}

bool disk_check(const Disk *disk, int status, const char *verb, const char *name, Error *err) {
    return status == 0 || FAIL(err, ECSD_STORAGE, "cannot %s %s/%s: %s", verb, disk->path, name,
                               g_strerror(status));
}
