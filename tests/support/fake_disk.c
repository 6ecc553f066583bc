#include "tests/support/fake_disk.h"

#include <criterion/criterion.h>
#include <errno.h>

#define SECTOR_BYTES 512

// Arrays that grow with zeros.
typedef struct FakeFile {
    GArray *bytes, *synced;
} FakeFile;

static GArray *bytes_new(const void *data, size_t size) {
    return g_array_append_vals(g_array_new(FALSE, TRUE, 1), data, (guint)size);
}

static void free_file(void *data) {
    FakeFile *file = data;
    g_array_unref(file->bytes);
    g_array_unref(file->synced);
    g_free(file);
}

static FakeFile *add_file(FakeDisk *fake, const char *name, const void *data, size_t size) {
    FakeFile *file = g_new(FakeFile, 1);
    *file = (FakeFile){bytes_new(data, size), bytes_new(data, size)};
    g_ptr_array_add(fake->files, file);
    g_hash_table_insert(fake->names, g_strdup(name), file);
    return file;
}

void fake_disk_put(FakeDisk *fake, const char *name, const void *data, size_t bytes) {
    g_hash_table_insert(fake->synced_names, g_strdup(name), add_file(fake, name, data, bytes));
}

static bool fails(Disk *disk) {
    FakeDisk *fake = (FakeDisk *)disk;
    if (fake->before_call != NULL) {
        fake->before_call(fake->context);
    }
    return ++fake->calls == fake->failing_call;
}

static FakeFile *file_of(Disk *disk, int handle) {
    return ((FakeDisk *)disk)->files->pdata[handle];
}

static FakeFile *file_named(Disk *disk, const char *name) {
    return g_hash_table_lookup(((FakeDisk *)disk)->names, name);
}

static void add_name(void *name, void *file, void *names) {
    (void)file;
    g_ptr_array_add(names, g_strdup(name));
}

static int list_files(Disk *disk, GPtrArray *names) {
    g_hash_table_foreach(((FakeDisk *)disk)->names, add_name, names);
    return fails(disk) ? EIO : 0;
}

static int read_file(Disk *disk, const char *name, GBytes **contents) {
    const FakeFile *file = file_named(disk, name);
    if (fails(disk) || file == NULL) {
        return EIO;
    }
    *contents = g_bytes_new(file->bytes->data, file->bytes->len);
    return 0;
}

static int open_file(Disk *disk, const char *name, bool is_new, int *handle) {
    FakeDisk *fake = (FakeDisk *)disk;
    if (fails(disk)) {
        return EMFILE;
    }
    if (is_new != (file_named(disk, name) == NULL)) {
        return is_new ? EEXIST : ENOENT;
    }
    guint place = 0;
    g_ptr_array_find(fake->files, is_new ? add_file(fake, name, NULL, 0) : file_named(disk, name),
                     &place);
    *handle = (int)place;
    fake->open_count++;
    return 0;
}

static void grow(FakeFile *file, uint64_t size) {
    g_array_set_size(file->bytes, (guint)MAX(size, file->bytes->len));
}

// A write that fails has done half of its work.
static int write_file(Disk *disk, int handle, uint64_t offset, struct iovec *buffers, int count) {
    bool is_failing = fails(disk);
    FakeFile *file = file_of(disk, handle);
    for (int i = 0; i < (is_failing ? count / 2 : count); offset += buffers[i++].iov_len) {
        grow(file, offset + buffers[i].iov_len);
        memcpy(file->bytes->data + offset, buffers[i].iov_base, buffers[i].iov_len);
    }
    return is_failing ? EIO : 0;
}

static int allocate_space(Disk *disk, int handle, uint64_t offset, uint64_t bytes) {
    if (fails(disk)) {
        return ENOSPC;
    }
    grow(file_of(disk, handle), offset + bytes);
    return 0;
}

static int truncate_file(Disk *disk, int handle, uint64_t bytes) {
    if (fails(disk)) {
        return EIO;
    }
    g_array_set_size(file_of(disk, handle)->bytes, (guint)bytes);
    return 0;
}

static int sync_file(Disk *disk, int handle) {
    FakeFile *file = file_of(disk, handle);
    if (fails(disk)) {
        return EIO;
    }
    g_array_unref(file->synced);
    file->synced = bytes_new(file->bytes->data, file->bytes->len);
    return 0;
}

static void close_file(Disk *disk, int handle) {
    (void)handle;
    ((FakeDisk *)disk)->open_count--;
}

static int rename_file(Disk *disk, const char *from, const char *to) {
    GHashTable *names = ((FakeDisk *)disk)->names;
    if (fails(disk)) {
        return EIO;
    }
    g_hash_table_insert(names, g_strdup(to), file_named(disk, from));
    g_hash_table_remove(names, from);
    return 0;
}

static int remove_file(Disk *disk, const char *name) {
    return fails(disk) ? EIO : g_hash_table_remove(((FakeDisk *)disk)->names, name) ? 0 : ENOENT;
}

static void copy_name(void *name, void *file, void *names) {
    g_hash_table_insert(names, g_strdup(name), file);
}

static int sync_directory(Disk *disk) {
    FakeDisk *fake = (FakeDisk *)disk;
    if (fails(disk)) {
        return EIO;
    }
    g_hash_table_remove_all(fake->synced_names);
    g_hash_table_foreach(fake->names, copy_name, fake->synced_names);
    return 0;
}

void fake_disk_init(FakeDisk *fake) {
    *fake = (FakeDisk){
        .disk = {"fake", list_files, read_file, open_file, write_file, allocate_space,
                 truncate_file, sync_file, close_file, rename_file, remove_file, sync_directory},
        .files = g_ptr_array_new_with_free_func(free_file),
        .names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .synced_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
}

void fake_disk_destroy(FakeDisk *fake) {
    cr_assert_eq(fake->open_count, 0, "a file was left open");
    g_ptr_array_unref(fake->files);
    g_hash_table_unref(fake->names);
    g_hash_table_unref(fake->synced_names);
}

static bool keeps_new(GRand *random) {
    return random == NULL || g_rand_boolean(random);
}

static void put_remains(FakeDisk *after, const char *name, const FakeFile *file, GRand *random) {
    g_autoptr(GArray) remains = bytes_new(file->synced->data, file->synced->len);
    g_array_set_size(remains, keeps_new(random) ? file->bytes->len : file->synced->len);
    size_t end = MIN(remains->len, file->bytes->len);
    for (size_t at = 0; at < end; at += SECTOR_BYTES) {
        if (keeps_new(random)) {
            memcpy(remains->data + at, file->bytes->data + at, MIN(SECTOR_BYTES, end - at));
        }
    }
    fake_disk_put(after, name, remains->data, remains->len);
}

void fake_disk_crash(const FakeDisk *fake, GRand *random, FakeDisk *after) {
    g_autoptr(GHashTable) all = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_foreach(fake->synced_names, copy_name, all);
    g_hash_table_foreach(fake->names, copy_name, all);
    fake_disk_init(after);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, all);
    for (void *name = NULL; g_hash_table_iter_next(&iterator, &name, NULL);) {
        const FakeFile *file =
            g_hash_table_lookup(keeps_new(random) ? fake->names : fake->synced_names, name);
        if (file != NULL) {
            put_remains(after, name, file, random);
        }
    }
}
