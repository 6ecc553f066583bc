// Worlds and loads unlike the main scene. Each runs at its full size and at a tenth of it, so a
// ratio far below 1 shows a cost that grows faster than the job.
#include <stdio.h>
#include <stdlib.h>

#include "tests/bench/support/group.h"

#define ROUNDS 3
#define MAX_LAPS 12

// The timings of a scenario's steps, over all its rounds at one size.
typedef struct Laps {
    EcsdClient *client;
    size_t round, count;
    double start;
    const char *titles[MAX_LAPS];
    double samples[MAX_LAPS][ROUNDS];
} Laps;

typedef void Scenario(EcsdClient *client, size_t size, Laps *laps);

// A lap is a pipeline.
static void begin(Laps *laps) {
    ecsd_pipeline_begin(laps->client);
    laps->start = now_ns();
}

static void end(Laps *laps, const char *title, size_t units) {
    must(laps->client, ecsd_pipeline_end(laps->client));
    EXPECT(laps->count < MAX_LAPS);
    laps->samples[laps->count][laps->round] = (now_ns() - laps->start) / (double)units;
    laps->titles[laps->count++] = title;
}

static void compare_sizes(EcsdClient *client, Scenario *scenario, size_t size) {
    Laps full = {.client = client}, tenth = {.client = client};
    for (size_t run = 0; run < 2 * ROUNDS; run++) {
        Laps *laps = run % 2 ? &full : &tenth;
        laps->round = run / 2;
        laps->count = 0;
        fresh_world(client);
        scenario(client, run % 2 ? size : size / 10, laps);
    }
    for (size_t i = 0; i < full.count; i++) {
        report((Figure){full.titles[i], "ns", median(full.samples[i], ROUNDS), "a tenth of it",
                        median(tenth.samples[i], ROUNDS), 0});
    }
}

enum {
    TABLE_TAGS = 14,
    TABLE_ROWS = 100,
};

static void many_tables(EcsdClient *client, size_t tables, Laps *laps) {
    Scene scene = scene_make(tables * TABLE_ROWS);
    EcsdEntity *ids = touched(scene.count * sizeof *ids);
    EcsdEntity *picked_ids = touched(scene.pick_count * sizeof *ids);
    Vector *read = touched(scene.count * sizeof *read);
    char names[128];
    for (int tag = 0; tag < TABLE_TAGS; tag++) {
        snprintf(names, sizeof names, "T%d", tag);
        must(client, ecsd_register(client, names, NULL, 0));
    }

    begin(laps);
    for (size_t table = 0; table < tables; table++) {
        int used = snprintf(names, sizeof names, "Position");
        for (int tag = 0; tag < TABLE_TAGS; tag++) {
            used += table >> tag & 1 ? sprintf(names + used, ",T%d", tag) : 0;
        }
        size_t first = table * TABLE_ROWS;
        EcsdValues values =
            ecsd_each("position", ECSD_FLOAT32, scene.positions + first, 3 * TABLE_ROWS);
        ecsd_spawn(client, names, TABLE_ROWS, &values, 1, ids + first);
    }
    tick(client);
    end(laps, "10,000 tables of 100: spawn, a table", tables);
    for (size_t i = 0; i < scene.pick_count; i++) {
        picked_ids[i] = ids[scene.picks[i]];
    }
    EcsdSelection picked = ecsd_many(picked_ids, scene.pick_count);

    size_t counted = 0;
    begin(laps);
    ecsd_count(client, ecsd_matching("Position, !T0"), &counted);
    end(laps, "count half, a table", tables);
    EXPECT(counted == scene.count / 2);

    begin(laps);
    tick(client);
    end(laps, "an idle tick", 1);

    EcsdArray array = {"position", ECSD_FLOAT32, 3, read, NULL};
    EcsdRead reading = {.arrays = &array, .array_count = 1, .capacity = scene.count};
    begin(laps);
    ecsd_read(client, ecsd_matching("Position"), &reading);
    end(laps, "read all, an entity", scene.count);
    EXPECT(reading.found.count == scene.count);

    begin(laps);
    ecsd_read(client, picked, &reading);
    end(laps, "read 10% by ids, an entity", picked.count);
    EXPECT(scene_has_picked_positions(&scene, read));

    begin(laps);
    ecsd_add_component(client, picked, "Marked", NULL, 0, NULL);
    tick(client);
    end(laps, "tag 10% by ids, an entity", picked.count);
    EXPECT(count_matching(client, "Marked") == picked.count);

    begin(laps);
    ecsd_despawn(client, ecsd_matching("Position"), NULL);
    tick(client);
    end(laps, "despawn all, a table", tables);
    EXPECT(count_matching(client, "") == 0);

    free(read);
    free(picked_ids);
    free(ids);
    scene_free(&scene);
}

// Times moving every tenth entity to another table, and then despawning them all.
static void move_and_despawn(EcsdClient *client, EcsdEntity *ids, size_t count, Laps *laps) {
    for (size_t i = 0; i < count / 10; i++) {
        ids[i] = ids[10 * i];
    }
    begin(laps);
    ecsd_add_component(client, ecsd_many(ids, count / 10), "Marked", NULL, 0, NULL);
    tick(client);
    end(laps, "tag 10% by ids", count / 10);
    EXPECT(count_matching(client, "Marked") == count / 10);

    begin(laps);
    ecsd_despawn(client, ecsd_matching(""), NULL);
    tick(client);
    end(laps, "despawn all", count);
    EXPECT(count_matching(client, "") == 0);
}

static void wide_fields(EcsdClient *client, size_t count, Laps *laps) {
    enum {
        WIDTH = 32 * 32
    };
    float *written = touched(count * WIDTH * sizeof(float));
    float *read = touched(count * WIDTH * sizeof(float));
    EcsdEntity *ids = touched(count * sizeof *ids);
    for (size_t i = 0; i < count * WIDTH; i++) {
        written[i] = (float)i;
    }
    EcsdField field = {"pixels", ECSD_FLOAT32, {32, 32}, NULL};
    must(client, ecsd_register(client, "Image", &field, 1));

    EcsdValues values = ecsd_each("pixels", ECSD_FLOAT32, written, count * WIDTH);
    begin(laps);
    ecsd_spawn(client, "Image", count, &values, 1, ids);
    tick(client);
    end(laps, "50,000 fields of 4 KiB: spawn", count);

    EcsdArray array = {"pixels", ECSD_FLOAT32, WIDTH, read, NULL};
    EcsdRead reading = {.arrays = &array, .array_count = 1, .capacity = count};
    begin(laps);
    ecsd_read(client, ecsd_matching("Image"), &reading);
    end(laps, "read all", count);
    EXPECT(same_bytes(read, written, count * WIDTH * sizeof(float)));

    move_and_despawn(client, ids, count, laps);
    free(ids);
    free(read);
    free(written);
}

static bool add_label_bytes(void *total, const EcsdSlice *slice) {
    const EcsdValue *labels = ecsd_slice_list(slice, "Label.text");
    for (size_t i = 0; i < slice->count; i++) {
        *(size_t *)total += ecsd_size(ecsd_at(labels, i));
    }
    return true;
}

static void strings(EcsdClient *client, size_t count, Laps *laps) {
    char(*texts)[32] = touched(count * sizeof *texts);
    const char **labels = touched(count * sizeof *labels);
    EcsdEntity *ids = touched(count * sizeof *ids);
    size_t written_bytes = 0, read_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        written_bytes += (size_t)snprintf(texts[i], sizeof *texts, "creature number %zu", i);
        labels[i] = texts[i];
    }
    must(client, ecsd_register(client, "Label", &(EcsdField){"text", ECSD_STR, {0}, NULL}, 1));

    EcsdValues values = ecsd_each("text", ECSD_STR, labels, count);
    begin(laps);
    ecsd_spawn(client, "Label", count, &values, 1, ids);
    tick(client);
    end(laps, "1M strings: spawn", count);

    EcsdScan scan = {.callback = add_label_bytes, .context = &read_bytes};
    begin(laps);
    ecsd_scan(client, ecsd_matching("Label"), &scan);
    end(laps, "read all", count);
    EXPECT(read_bytes == written_bytes);

    move_and_despawn(client, ids, count, laps);
    free(ids);
    free(labels);
    free(texts);
}

static void single_commands(EcsdClient *client, size_t count, Laps *laps) {
    Scene scene = scene_make(count);
    EcsdEntity *ids = touched(count * sizeof *ids);
    begin(laps);
    for (size_t i = 0; i < count; i++) {
        EcsdValues values = ecsd_same("position", ECSD_FLOAT32, &scene.positions[i], 3);
        ecsd_spawn(client, "Position", 1, &values, 1, &ids[i]);
    }
    tick(client);
    end(laps, "100,000 commands in a tick: spawn", count);

    begin(laps);
    for (size_t i = 0; i < count; i++) {
        EcsdValues values = ecsd_same("hp", ECSD_INT32, &scene.health[i], 1);
        ecsd_add_component(client, ecsd_one(ids[scene.picks[i]]), "Health", &values, 1, NULL);
    }
    tick(client);
    end(laps, "add_component", count);
    EXPECT(count_matching(client, "Position, Health") == count);

    begin(laps);
    for (size_t i = 0; i < count; i++) {
        EcsdSelection entity = ecsd_one(ids[scene.picks[i]]);
        ecsd_send(ecsd_world_request(client, "get_data", &entity), NULL, NULL);
    }
    end(laps, "get_data", count);

    begin(laps);
    for (size_t i = 0; i < count; i++) {
        ecsd_despawn(client, ecsd_one(ids[scene.picks[i]]), NULL);
    }
    tick(client);
    end(laps, "despawn", count);
    EXPECT(count_matching(client, "") == 0);
    free(ids);
    scene_free(&scene);
}

static bool add_slice_rows(void *total, const EcsdSlice *slice) {
    *(size_t *)total +=
        ecsd_slice_column(slice, "Position.position", ECSD_FLOAT32, 3) ? slice->count : 0;
    return true;
}

static void add_streamed_rows(void *total, const char *name, const EcsdValue *contents) {
    (void)name;
    *(size_t *)total += ecsd_uint(ecsd_get(contents, "count"));
}

static void formats(EcsdClient *client, size_t count, Laps *laps) {
    Scene scene = scene_make(count);
    spawn_scene(client, &scene, NULL);
    scene_free(&scene);
    EcsdSelection all = ecsd_matching("Position, Velocity");

    size_t rows = 0;
    EcsdScan scan = {.callback = add_slice_rows, .context = &rows};
    begin(laps);
    ecsd_scan(client, all, &scan);
    end(laps, "Query of 1M, with ids: slice by slice", count);
    EXPECT(rows == count);

    rows = 0;
    ecsd_on_notification(client, add_streamed_rows, &rows);
    begin(laps);
    EcsdRequest *request = ecsd_world_request(client, "query", &all);
    ecsd_put_bool(request, "stream", true);
    ecsd_send(request, NULL, NULL);
    end(laps, "streamed", count);
    ecsd_on_notification(client, NULL, NULL);
    EXPECT(rows == count);

    scan = (EcsdScan){.offset = count - 100, .limit = 100};
    begin(laps);
    ecsd_scan(client, all, &scan);
    end(laps, "the last 100 rows, in all", 1);
    EXPECT(scan.found.count == 100);

    begin(laps);
    request = ecsd_world_request(client, "query", &all);
    ecsd_put_text(request, "format", "rows");
    rows = ecsd_size(ecsd_get(ecsd_call(request), "rows"));
    end(laps, "as rows", count);
    EXPECT(rows == count);
}

static void row_tables(EcsdClient *client) {
    compare_sizes(client, many_tables, 10000);
}

static void row_fields(EcsdClient *client) {
    compare_sizes(client, wide_fields, 50000);
}

static void row_strings(EcsdClient *client) {
    compare_sizes(client, strings, 1000000);
}

static void row_commands(EcsdClient *client) {
    compare_sizes(client, single_commands, 100000);
}

static void row_formats(EcsdClient *client) {
    compare_sizes(client, formats, 1000000);
}

const Row ROWS[] = {
    {"wide-tables", .run = row_tables},   {"wide-fields", .run = row_fields},
    {"wide-strings", .run = row_strings}, {"wide-commands", .run = row_commands},
    {"wide-formats", .run = row_formats}, {0},
};
