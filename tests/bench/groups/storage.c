// Durable writes beside Valkey; forks beside a copy; snapshots beside plain file I/O.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/bench/support/writes.h"

#define COUNT 1000000
#define WORLD_BYTES ((size_t)COUNT * (sizeof(EcsdEntity) + 2 * sizeof(Vector) + sizeof(int32_t)))
#define FILE_ROUNDS 7
#define IN_BENCH "\"world\": \"bench\""

typedef struct Path {
    char text[512];
} Path;

// On the same disk as the daemon's files.
static Path scratch_path(const char *name) {
    Path path;
    snprintf(path.text, sizeof path.text, "%s/%s", getenv("XDG_STATE_HOME"), name);
    return path;
}

static double call_ns(EcsdClient *client, const char *method, const char *parameters) {
    double started = now_ns();
    must(client, ecsd_call_json(client, method, parameters) != NULL);
    return now_ns() - started;
}

static double median_call_ns(EcsdClient *client, const char *method, const char *parameters) {
    double samples[MAX_ROUNDS];
    for (size_t i = 0; i < MAX_ROUNDS; i++) {
        samples[i] = call_ns(client, method, parameters);
    }
    return median(samples, MAX_ROUNDS);
}

static void fill_world(EcsdClient *client) {
    Scene scene = scene_make(COUNT);
    EcsdEntity *ids = touched(COUNT * sizeof *ids);
    fresh_world(client);
    spawn_scene(client, &scene, ids);
    free(ids);
    scene_free(&scene);
}

static void add_motion(EcsdClient *client) {
    call_ns(client, "add_system",
            "{" IN_BENCH ", \"name\": \"move\", \"match\": \"Position, Velocity\", "
            "\"code\": \"position += velocity * dt\"}");
}

// The peer overwrites a few bytes, which is the cheapest sync there is. The two take turns, because
// a shared disk's speed changes from moment to moment.
static void compare_updates(EcsdClient *client) {
    static char page[4096];
    double ours[MAX_ROUNDS], theirs[MAX_ROUNDS];
    int file = open(scratch_path("plain").text, O_RDWR | O_CREAT, 0600);
    EXPECT(write(file, page, sizeof page) == sizeof page && fdatasync(file) == 0);
    fresh_world(client);
    for (size_t i = 0; i < MAX_ROUNDS; i++) {
        ours[i] = call_ns(client, "update", "{" IN_BENCH "}");
        double started = now_ns();
        call_ns(client, "ping", NULL);
        EXPECT(pwrite(file, page, 32, (off_t)i * 32) == 32 && fdatasync(file) == 0);
        theirs[i] = now_ns() - started;
    }
    close(file);
    report((Figure){"a small durable update", "ns", median(ours, MAX_ROUNDS), "ping + sync",
                    median(theirs, MAX_ROUNDS), 1 / 1.5});
}

static void row_durable_writes(EcsdClient *client) {
    WriteLoad loads[] = {
        {"durable set_data, 256 pipelined", 1, 256, .turns = 600, .target = 2, .syncs = true},
        {"the same, 50 connections, 16 each", 50, 16, .turns = 10000, .target = 2, .syncs = true},
    };
    compare_updates(client);
    compare_writes(client, loads, LENGTH(loads));
}

static double copy_ns(void) {
    char *from = touched(WORLD_BYTES);
    char *to = touched(WORLD_BYTES);
    double samples[FILE_ROUNDS];
    for (size_t i = 0; i < FILE_ROUNDS; i++) {
        double started = now_ns();
        memcpy(to, from, WORLD_BYTES);
        samples[i] = now_ns() - started;
        EXPECT(same_bytes(to, from, WORLD_BYTES));
    }
    free(from);
    free(to);
    return median(samples, FILE_ROUNDS);
}

static void row_forks(EcsdClient *client) {
    double samples[MAX_ROUNDS];
    double copy = copy_ns();
    fill_world(client);
    for (size_t i = 0; i < MAX_ROUNDS; i++) {
        samples[i] = call_ns(client, "fork_world", "{" IN_BENCH ", \"to\": \"fork\"}");
        call_ns(client, "drop_world", "{\"world\": \"fork\"}");
    }
    const char *checkpoint = "{" IN_BENCH ", \"name\": \"here\"}";
    report((Figure){"fork_world", "ns", median(samples, MAX_ROUNDS), "memcpy", copy, 30});
    report((Figure){"checkpoint", "ns", median_call_ns(client, "checkpoint", checkpoint), "memcpy",
                    copy, 30});
    report((Figure){"restore", "ns", median_call_ns(client, "restore", checkpoint), "memcpy", copy,
                    30});
    EXPECT(count_matching(client, "Position") == COUNT);

    call_ns(client, "drop_checkpoint", checkpoint);
    add_motion(client);
    double plain = median_call_ns(client, "update", "{" IN_BENCH "}");
    call_ns(client, "configure_world", "{" IN_BENCH ", \"history\": 8}");
    report((Figure){"a tick that moves 1M, with history", "ns",
                    median_call_ns(client, "update", "{" IN_BENCH "}"), "without", plain, 0});
}

static double write_plainly_ns(const char *bytes) {
    unlink(scratch_path("plain").text);
    double started = now_ns();
    int file = open(scratch_path("plain").text, O_WRONLY | O_CREAT, 0600);
    EXPECT(write(file, bytes, WORLD_BYTES) == WORLD_BYTES && fdatasync(file) == 0 &&
           close(file) == 0);
    return now_ns() - started;
}

static double read_plainly_ns(void) {
    double started = now_ns();
    char *bytes = malloc(WORLD_BYTES);
    int file = open(scratch_path("plain").text, O_RDONLY);
    EXPECT(bytes != NULL && read(file, bytes, WORLD_BYTES) == WORLD_BYTES && close(file) == 0);
    double took = now_ns() - started;
    free(bytes);
    return took;
}

// From its start to `ready`. It ends by itself, since its standard input is closed.
static double start_daemon_ns(const char *folder) {
    char line[1024];
    snprintf(
        line, sizeof line,
        ": | build/ecsd --data '%s' --listen 127.0.0.1:0 --http off --no-auth --exit-with-stdin",
        scratch_path(folder).text);
    double started = now_ns();
    FILE *daemon = popen(line, "r");
    while (fgets(line, sizeof line, daemon) != NULL && strcmp(line, "ready\n") != 0) {
    }
    double took = now_ns() - started;
    EXPECT(pclose(daemon) == 0);
    return took;
}

static void save_as_stored(EcsdClient *client) {
    const EcsdValue *saved = ecsd_get(ecsd_call_json(client, "save", "{" IN_BENCH "}"), "data");
    EXPECT(ecsd_size(saved) > WORLD_BYTES && mkdir(scratch_path("saved").text, 0700) == 0);
    int file = open(scratch_path("saved/000001.world").text, O_WRONLY | O_CREAT, 0600);
    EXPECT(write(file, ecsd_bytes(saved), ecsd_size(saved)) == (ssize_t)ecsd_size(saved));
    EXPECT(fsync(file) == 0 && close(file) == 0);
}

static void note_reply(void *has_come, const EcsdValue *result, const EcsdError *err) {
    EXPECT(result != NULL && err == NULL);
    *(bool *)has_come = true;
}

// The mean tick of a memory world while a snapshot of it is written.
static double tick_meanwhile_ns(EcsdClient *client, EcsdClient *forker) {
    bool is_stored = false;
    double ticks = 0;
    ecsd_pipeline_begin(forker);
    EcsdRequest *request = ecsd_request(forker, "fork_world");
    ecsd_put_text(request, "world", "moving");
    ecsd_put_text(request, "to", "copy");
    ecsd_put_text(request, "lifetime", "durable");
    must(forker, ecsd_send(request, note_reply, &is_stored) && ecsd_flush(forker));
    double started = now_ns();
    do {
        call_ns(client, "update", "{\"world\": \"moving\"}");
        ticks++;
    } while (ecsd_poll(forker, 0) && !is_stored);
    double took = now_ns() - started;
    must(forker, ecsd_pipeline_end(forker));
    call_ns(client, "drop_world", "{\"world\": \"copy\"}");
    return took / ticks;
}

static void row_snapshots(EcsdClient *client) {
    double ours[4][FILE_ROUNDS], plain[2][FILE_ROUNDS];
    char *bytes = memset(touched(WORLD_BYTES), 1, WORLD_BYTES);
    EcsdClient *forker = connect_with((EcsdOptions){.never_spin = true});
    fill_world(client);
    add_motion(client);
    save_as_stored(client);
    call_ns(client, "fork_world", "{" IN_BENCH ", \"to\": \"moving\", \"lifetime\": \"memory\"}");
    for (size_t i = 0; i < FILE_ROUNDS; i++) {
        ours[0][i] = call_ns(client, "fork_world", "{" IN_BENCH ", \"to\": \"copy\"}");
        call_ns(client, "drop_world", "{\"world\": \"copy\"}");
        plain[0][i] = write_plainly_ns(bytes);
        ours[1][i] = start_daemon_ns("saved");
        ours[2][i] = start_daemon_ns("empty");
        plain[1][i] = read_plainly_ns();
        ours[3][i] = tick_meanwhile_ns(client, forker);
    }
    report((Figure){"write a snapshot of 1M", "ns", median(ours[0], FILE_ROUNDS), "write + sync",
                    median(plain[0], FILE_ROUNDS), 0.5});
    report((Figure){"start from it, beyond an empty start", "ns",
                    median(ours[1], FILE_ROUNDS) - median(ours[2], FILE_ROUNDS), "read",
                    median(plain[1], FILE_ROUNDS), 0.5});
    report((Figure){"a tick while it is written", "ns", median(ours[3], FILE_ROUNDS),
                    "at other times", median_call_ns(client, "update", "{\"world\": \"moving\"}"),
                    1.0 / 3});
    ecsd_close(forker);
    free(bytes);
}

const Row ROWS[] = {
    {"20", row_durable_writes, .daemon = "--threads 1",
     .valkey = "--appendonly yes --appendfsync no --auto-aof-rewrite-percentage 0"},
    {"21", row_forks, .daemon = "--memory --threads 1"},
    {"22", row_snapshots, .daemon = "--threads 1"},
    {0},
};
