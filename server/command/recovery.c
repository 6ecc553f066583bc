#include "server/command/recovery.h"

#include <inttypes.h>

#include "server/command/pace.h"
#include "server/command/session.h"
#include "server/persist/codec.h"

// What reading one file found.
typedef struct Reading {
    uint64_t number;
    FileName name;
    uint32_t salt;
    FileExtent extent;
    bool is_torn;
    uint64_t commands, replay_ns;
    HostedWorld *hosted;
} Reading;

static bool replay_entry(Session *session, HostedWorld *hosted, const Message *entry, Error *err) {
    Arena *arena = session->host->arena;
    ArenaMark mark = arena_mark(arena);
    Call call = {session->host, session,        &session->outbox,   arena,
                 hosted,        &hosted->world, .is_in_batch = true};
    bool sound = call_dispatch_entry(&call, entry, err);
    arena_rewind(arena, mark);
    outbox_truncate(call.outbox, 0);
    return sound;
}

static bool replay_record(Session *session, Reading *reading, Text body, Error *err) {
    Decoder decoder;
    decoder_init(&decoder, session->host->arena, body);
    bool sound = true;
    for (Message entry; sound && !decoder_is_done(&decoder); reading->commands++) {
        sound = decode_message(&decoder, &entry, err) &&
                replay_entry(session, reading->hosted, &entry, err);
    }
    decoder_destroy(&decoder);
    return sound;
}

static bool replay_log(Host *host, RecordReader *records, Reading *reading, Error *err) {
    Session session = {.host = host, .is_trusted = true, .grant = &host->full_grant};
    outbox_init(&session.outbox, &host->pool);
    uint64_t started_ns = host->options.clock_ns();
    bool sound = true;
    size_t offset = records->offset;
    for (Text body; sound && records_next(records, &body); offset = records->offset) {
        sound = replay_record(&session, reading, body, err);
        if (!sound) {
            error_prepend(err, "at offset %zu: a logged command cannot be replayed: ", offset);
        }
    }
    reading->replay_ns = host->options.clock_ns() - started_ns;
    outbox_clear(&session.outbox);
    return sound;
}

// Leaves a world that is in no host in reading->hosted, even after a failure, unless it is NULL.
static bool read_contents(Host *host, Text file, Reading *reading, Error *err) {
    RecordReader records;
    Text snapshot;
    Image image;
    if (!records_open(&records, file, &snapshot, err) ||
        !image_decode(snapshot, host->engine, host->arena, &image, err)) {
        return false;
    }
    reading->salt = records.salt;
    reading->extent.log = records.offset;
    reading->hosted = hosted_new(image, LIFETIME_DURABLE);
    reading->hosted->is_replaying = true;
    bool sound = replay_log(host, &records, reading, err) &&
                 records_check_tail(&records, &reading->is_torn, err);
    reading->hosted->is_replaying = false;
    reading->extent.end = records.offset;
    return sound;
}

// Reads at most `most_bytes` of the file. The caller gets reading->hosted.
static bool read_world(Host *host, uint64_t number, size_t most_bytes, Reading *reading,
                       Error *err) {
    Disk *disk = host->data_dir.disk;
    *reading = (Reading){number, .name = world_file_name(number)};
    g_autoptr(GBytes) contents = NULL;
    if (!disk_check(disk, disk->read(disk, reading->name.text, &contents), "read",
                    reading->name.text, err)) {
        return false;
    }
    Text file = {g_bytes_get_data(contents, NULL), MIN(most_bytes, g_bytes_get_size(contents))};
    size_t limit_bytes = host->pool.limit_bytes;
    host->pool.limit_bytes = SIZE_MAX;
    bool sound = read_contents(host, file, reading, err);
    host->pool.limit_bytes = limit_bytes;
    if (!sound) {
        g_clear_pointer(&reading->hosted, hosted_discard);
        err->code = ECSD_STORAGE;
        error_prepend(err, "%s/%s: ", disk->path, reading->name.text);
    }
    return sound;
}

// Reads a file, and adds its world to the host.
static bool admit_file(Host *host, uint64_t number, Reading *reading, Error *err) {
    if (!read_world(host, number, SIZE_MAX, reading, err)) {
        return false;
    }
    if (host_find_world(host, reading->hosted->name) != NULL) {
        error_set(
            err, ECSD_STORAGE,
            "%s/%s: world '%.*s' is in an earlier file too; move one of them out of the directory",
            host->data_dir.disk->path, reading->name.text, TEXT_ARGS(reading->hosted->name));
        hosted_discard(reading->hosted);
        return false;
    }
    host_insert_world(host, reading->hosted);
    return true;
}

static bool resume(Host *host, const Reading *reading, Error *err) {
    DataDir *dir = &host->data_dir;
    Log *log = NULL;
    if (!log_resume(dir, reading->number, reading->salt, reading->extent, &log, err)) {
        return false;
    }
    log->replay_ns = reading->replay_ns;
    hosted_attach_log(reading->hosted, log);
    if (reading->is_torn) {
        Error note;
        error_set(&note, ECSD_STORAGE,
                  "%s/%s: dropped what follows offset %" PRIu64 ", a write that a crash cut short",
                  dir->disk->path, reading->name.text, reading->extent.end);
        data_dir_warn(dir, &note);
    }
    return true;
}

bool host_recover(Host *host, Error *err) {
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    bool sound = data_dir_list(&host->data_dir, numbers, err);
    Reading *readings = g_new(Reading, numbers->len);
    for (guint i = 0; sound && i < numbers->len; i++) {
        sound = admit_file(host, g_array_index(numbers, uint64_t, i), &readings[i], err);
    }
    sound = sound && data_dir_tidy(&host->data_dir, err);
    for (guint i = 0; sound && i < numbers->len; i++) {
        sound = resume(host, &readings[i], err);
    }
    g_free(readings);
    return sound;
}

static void describe_reading(Host *host, const Reading *reading, Error *line) {
    const World *world = &reading->hosted->world;
    error_set(line, ECSD_OK,
              "%s: world '%.*s', tick %" PRIu64 ", %" PRIu64 " entities, %" PRIu64
              " logged commands%s, digest %s",
              reading->name.text, TEXT_ARGS(reading->hosted->name), world->tick, world->population,
              reading->commands, reading->is_torn ? " and a torn tail" : "",
              world_digest(world, host->arena).text);
}

bool host_check(Host *host, CheckReport *report, Error *err) {
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    if (!data_dir_list(&host->data_dir, numbers, err)) {
        return false;
    }
    guint faults = 0;
    for (guint i = 0; i < numbers->len; i++) {
        Reading reading;
        Error line;
        bool is_sound = admit_file(host, g_array_index(numbers, uint64_t, i), &reading, &line);
        if (is_sound) {
            describe_reading(host, &reading, &line);
        }
        report(line.message, is_sound);
        faults += !is_sound;
    }
    return faults == 0 ||
           FAIL(err, ECSD_STORAGE, "%u of %u world files are not sound", faults, numbers->len);
}

bool host_read_saved(Host *host, Text file, Image *image, Error *err) {
    Reading reading = {0};
    if (!read_contents(host, file, &reading, err)) {
        g_clear_pointer(&reading.hosted, hosted_discard);
        return false;
    }
    *image = hosted_give_image(reading.hosted);
    return true;
}

void host_fall_back(Host *host, HostedWorld *hosted) {
    const Log *log = hosted->log;
    Error note = *log->failure;
    Error why;
    Reading reading;
    error_append(&note, "; world '%.*s' ", TEXT_ARGS(hosted->name));
    hosted->is_read_only = true;
    pace_set(host, hosted, 0);
    if (log->file == NULL) {
        error_append(&note, "was never stored, and is dropped");
        host_drop_world(host, hosted);
    } else if (read_world(host, log->number, log->file->extent.end, &reading, &why)) {
        error_append(&note, "is back at what its file has, and is read-only");
        hosted_take_image(hosted, hosted_give_image(reading.hosted));
    } else {
        // What is in memory may be the last copy, so it stays there to be saved.
        error_append(&note, "is read-only, and may show writes that were not stored: %s",
                     why.message);
    }
    data_dir_warn(&host->data_dir, &note);
}
