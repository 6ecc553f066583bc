#include "client/cli/top.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "client/cli/grid.h"
#include "client/cli/screen.h"
#include "client/cli/terminal.h"

enum {
    PATIENCE_MS = 5000,
    OTHER_LINES = 8
};

typedef struct Sample {
    Kept kept[3];
    const EcsdValue *stats, *worlds, *clients;
    int64_t time_us;
} Sample;

// The same thing in two samples. If it is new, they are one, and its rates are 0.
typedef struct Reading {
    const EcsdValue *now, *before;
    double seconds;
    uint64_t activity;
} Reading;

typedef struct Listing {
    const char *key;      // identifies an item
    const char *activity; // the counter whose growth orders the items
    const char *const *headings;
    void (*add_row)(Grid *grid, const Reading *reading);
} Listing;

static void sample_free(Sample *sample) {
    for (size_t i = 0; i < G_N_ELEMENTS(sample->kept); i++) {
        kept_free(&sample->kept[i]);
    }
}

static bool sample_take(EcsdClient *client, Sample *sample) {
    sample_free(sample);
    sample->time_us = g_get_monotonic_time();
    sample->stats = kept_copy(&sample->kept[0], ecsd_call_json(client, "stats", NULL));
    sample->worlds = kept_copy(&sample->kept[1], ecsd_call_json(client, "list_worlds", NULL));
    sample->clients = kept_copy(&sample->kept[2], ecsd_call_json(client, "list_clients", NULL));
    return sample->stats && sample->worlds && sample->clients;
}

static uint64_t number(const Reading *reading, const char *key) {
    return ecsd_uint(ecsd_get(reading->now, key));
}

// A counter goes back when a world is restored, or the daemon starts again.
static uint64_t growth(const Reading *reading, const char *key) {
    return number(reading, key) -
           MIN(number(reading, key), ecsd_uint(ecsd_get(reading->before, key)));
}

static double rate(const Reading *reading, const char *key) {
    return (double)growth(reading, key) / reading->seconds;
}

static char *format_duration(double seconds) {
    return seconds < 1e-3   ? g_strdup_printf("%.1f us", seconds * 1e6)
           : seconds < 1    ? g_strdup_printf("%.2f ms", seconds * 1e3)
           : seconds < 120  ? g_strdup_printf("%.0f s", seconds)
           : seconds < 7200 ? g_strdup_printf("%.0f min", seconds / 60)
                            : g_strdup_printf("%.0f h", seconds / 3600);
}

static char *format_bytes(uint64_t bytes) {
    return g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
}

// Adds a cell, and frees its text.
static void add_taken(Grid *grid, char *text) {
    grid_add(grid, text);
    g_free(text);
}

static void add_number(Grid *grid, const Reading *reading, const char *key) {
    add_taken(grid, g_strdup_printf("%" PRIu64, number(reading, key)));
}

static void add_text(Grid *grid, const Reading *reading, const char *key) {
    const EcsdValue *text = ecsd_get(reading->now, key);
    grid_write_text(grid, text);
    grid_add(grid, ecsd_size(text) > 0 ? "" : "-");
}

static void add_state(Grid *grid, const Reading *world) {
    double hz = ecsd_float(ecsd_get(world->now, "hz"));
    if (hz > 0) {
        add_taken(grid, g_strdup_printf("%g Hz", hz));
    } else if (ecsd_size(ecsd_get(world->now, "stopped_by")) > 0) {
        grid_write(grid, "break: ");
        add_text(grid, world, "stopped_by");
    } else {
        grid_add(grid, growth(world, "tick") > 0 ? "stepped" : "idle");
    }
}

static void add_world(Grid *grid, const Reading *world) {
    uint64_t ticks = growth(world, "tick");
    uint64_t tick_ns =
        ticks > 0 ? growth(world, "total_tick_ns") / ticks : number(world, "last_tick_ns");
    add_text(grid, world, "world");
    add_state(grid, world);
    add_number(grid, world, "entities");
    add_number(grid, world, "staged");
    add_number(grid, world, "tick");
    add_taken(grid, g_strdup_printf("%.0f", rate(world, "tick")));
    add_taken(grid, tick_ns > 0 ? format_duration((double)tick_ns / 1e9) : g_strdup("-"));
    add_taken(grid, g_strdup_printf("%.1f%%", rate(world, "total_tick_ns") / 1e7));
}

static void add_client(Grid *grid, const Reading *client) {
    add_number(grid, client, "id");
    add_text(grid, client, "name");
    add_text(grid, client, "transport");
    add_text(grid, client, "world");
    add_taken(grid, g_strdup_printf("%.0f", rate(client, "commands")));
    add_text(grid, client, "last_method");
    add_taken(grid, format_bytes(number(client, "unsent_bytes")));
    add_taken(grid, format_duration((double)number(client, "age_ms") / 1e3));
    add_text(grid, client, "address");
}

static const Listing WORLDS = {"world", "total_tick_ns",
                               (const char *const[]){"WORLD", "STATE", "ENTITIES", "STAGED", "TICK",
                                                     "TICKS/S", "TICK TIME", "LOAD", NULL},
                               add_world};

static const Listing CLIENTS = {"id", "commands",
                                (const char *const[]){"CLIENT", "NAME", "VIA", "WORLD", "CALLS/S",
                                                      "LAST CALL", "UNSENT", "AGE", "ADDRESS",
                                                      NULL},
                                add_client};

static int compare_activity(const void *first, const void *second) {
    const Reading *a = first, *b = second;
    return a->activity != b->activity ? (a->activity < b->activity ? 1 : -1)
                                      : (a->now > b->now) - (a->now < b->now);
}

// `lists` reads the two samples' lists.
static void print_listing(const Listing *listing, Reading lists, size_t most_rows) {
    g_autoptr(GHashTable) earlier = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    for (size_t i = 0; i < ecsd_size(lists.before); i++) {
        const EcsdValue *item = ecsd_at(lists.before, i);
        g_hash_table_insert(earlier, ecsd_to_json(ecsd_get(item, listing->key)), (void *)item);
    }
    size_t count = ecsd_size(lists.now);
    g_autofree Reading *readings = g_new(Reading, count + 1);
    for (size_t i = 0; i < count; i++) {
        const EcsdValue *item = ecsd_at(lists.now, i);
        g_autofree char *key = ecsd_to_json(ecsd_get(item, listing->key));
        const EcsdValue *before = g_hash_table_lookup(earlier, key);
        readings[i] = (Reading){item, before ? before : item, .seconds = lists.seconds};
        readings[i].activity = growth(&readings[i], listing->activity);
    }
    qsort(readings, count, sizeof *readings, compare_activity);

    Grid grid = {0};
    while (listing->headings[grid.column_count]) {
        grid_add(&grid, listing->headings[grid.column_count++]);
    }
    for (size_t i = 0; i < MIN(count, most_rows); i++) {
        listing->add_row(&grid, &readings[i]);
    }
    putchar('\n');
    grid_print(&grid);
    if (count > most_rows) {
        printf("and %zu more\n", count - most_rows);
    }
}

static void print_summary(const Reading *stats) {
    g_autofree char *uptime = format_duration((double)number(stats, "uptime_ms") / 1e3);
    g_autofree char *used = format_bytes(number(stats, "memory_used_bytes"));
    g_autofree char *limit = format_bytes(number(stats, "memory_limit_bytes"));
    g_autofree char *received = format_bytes((uint64_t)rate(stats, "received_bytes"));
    g_autofree char *sent = format_bytes((uint64_t)rate(stats, "sent_bytes"));
    printf("ecsd: up %s, %s of %s, %.0f calls/s, %s/s in, %s/s out\n", uptime, used, limit,
           rate(stats, "commands"), received, sent);
}

// The worlds and the clients share the rows, and either may have what the other does not need.
static void print_report(const Sample *now, const Sample *before, size_t rows) {
    double seconds = (double)MAX(now->time_us - before->time_us, 1) / 1e6;
    size_t client_rows = MIN(ecsd_size(now->clients), rows / 2);
    size_t world_rows = MIN(ecsd_size(now->worlds), rows - client_rows);
    print_summary(&(Reading){now->stats, before->stats, .seconds = seconds});
    print_listing(&WORLDS, (Reading){now->worlds, before->worlds, .seconds = seconds}, world_rows);
    print_listing(&CLIENTS, (Reading){now->clients, before->clients, .seconds = seconds},
                  rows - world_rows);
}

static bool report_once(Session *session, Sample samples[2], int interval_ms) {
    if (!sample_take(session->client, &samples[0])) {
        return session_complain(session);
    }
    g_usleep((gulong)interval_ms * 1000);
    if (!sample_take(session->client, &samples[1])) {
        return session_complain(session);
    }
    print_report(&samples[1], &samples[0], SIZE_MAX);
    return true;
}

static void show_live(Session *session, Sample samples[2], int interval_ms) {
    Screen screen = screen_enter();
    Sample *now = &samples[0], *before = NULL;
    do {
        bool is_there = session_ensure_open(session, &(EcsdError){0});
        if (is_there) {
            ecsd_set_timeout(session->client, PATIENCE_MS);
            is_there = sample_take(session->client, now);
            ecsd_set_timeout(session->client, session->options.timeout_ms);
        }
        screen_clear();
        if (is_there) {
            print_report(now, before ? before : now,
                         MAX(terminal_size().rows, OTHER_LINES + 2) - OTHER_LINES);
        } else {
            puts("The daemon does not answer. Trying again; q leaves.");
        }
        before = is_there ? now : NULL;
        now = &samples[now == samples];
    } while (screen_wait(&screen, interval_ms));
    screen_leave(&screen);
}

bool top_run(Session *session, const EcsdValue *parameters) {
    const EcsdValue *interval = ecsd_get(parameters, "interval");
    double interval_ms = interval ? ecsd_float(interval) * 1000 : 1000;
    if (!(interval_ms >= 10 && interval_ms <= 3600e3)) {
        return complain("interval is from 0.01 to 3600 seconds");
    }
    Sample samples[2] = {0};
    bool ok = true;
    if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)) {
        show_live(session, samples, (int)interval_ms);
    } else {
        ok = report_once(session, samples, (int)interval_ms);
    }
    sample_free(&samples[0]);
    sample_free(&samples[1]);
    return ok;
}
