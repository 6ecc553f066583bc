#include "server/persist/data_dir.h"

#include <inttypes.h>
#include <stdio.h>

#include "server/base/limits.h"

#define DEFAULT_LOG_BYTES (64 * MIB)
#define DEFAULT_REPLAY_NS 2000000000

void data_dir_init(DataDir *dir, Pool *pool, const DataDirOptions *options) {
    *dir = (DataDir){.options = *options, .disk = options->disk, .pool = pool};
    dir->options.log_bytes = options->log_bytes > 0 ? options->log_bytes : DEFAULT_LOG_BYTES;
    dir->options.replay_ns = options->replay_ns > 0 ? options->replay_ns : DEFAULT_REPLAY_NS;
}

static FileName file_name(uint64_t number, const char *suffix) {
    FileName name;
    snprintf(name.text, sizeof name.text, "%06" PRIu64 ".%s", number, suffix);
    return name;
}

FileName world_file_name(uint64_t number) {
    return file_name(number, "world");
}

FileName draft_file_name(uint64_t number) {
    return file_name(number, "draft");
}

// Other files in the directory are not ours, and are left alone.
static bool list_numbers(DataDir *dir, FileName (*name_of)(uint64_t), GArray *numbers, Error *err) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    if (!disk_check(dir->disk, dir->disk->list(dir->disk, names), "list", "", err)) {
        return false;
    }
    for (guint i = 0; i < names->len; i++) {
        uint64_t number = g_ascii_strtoull(names->pdata[i], NULL, 10);
        if (number < INT64_MAX && strcmp(names->pdata[i], name_of(number).text) == 0) {
            g_array_append_val(numbers, number);
            dir->last_number = MAX(dir->last_number, number);
        }
    }
    return true;
}

bool data_dir_list(DataDir *dir, GArray *numbers, Error *err) {
    return list_numbers(dir, world_file_name, numbers, err);
}

bool data_dir_tidy(DataDir *dir, Error *err) {
    Disk *disk = dir->disk;
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    bool sound = list_numbers(dir, draft_file_name, numbers, err);
    for (guint i = 0; sound && i < numbers->len; i++) {
        FileName name = draft_file_name(g_array_index(numbers, uint64_t, i));
        sound = disk_check(disk, disk->remove(disk, name.text), "remove", name.text, err);
    }
    return sound && disk_check(disk, disk->sync_directory(disk), "sync", "", err);
}

void data_dir_warn(const DataDir *dir, const Error *err) {
    if (dir->options.warn != NULL) {
        dir->options.warn(err->message);
    }
}
