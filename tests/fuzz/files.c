// What `load`, recovery and `import` read. An input is the inside of a record: it is given the
// right checksums here, so that it reaches the decoders.
#include "server/persist/record.h"
#include "tests/fuzz/seeds.h"
#include "tests/fuzz/target.h"

static void append_record(GByteArray *file, Text body) {
    Segment segment = {.data = body.data, .bytes = body.size};
    RecordHeader header = record_header(0, file->len, file->len, (Body){&segment, 1, body.size});
    g_byte_array_append(file, (const guint8 *)&header, sizeof header);
    g_byte_array_append(file, (const guint8 *)body.data, body.size);
}

static GByteArray *file_of_snapshot(Text snapshot) {
    FileHeader header = file_header(0);
    GByteArray *file = g_byte_array_append(g_byte_array_new(), (guint8 *)&header, sizeof header);
    append_record(file, snapshot);
    return file;
}

static Text save_snapshot(Rig *rig) {
    Text file = rig_download(rig, "save");
    return (Text){file.data + SNAPSHOT_BODY_OFFSET, file.size - SNAPSHOT_BODY_OFFSET};
}

// A world that was accepted must bear all that follows its links, indexes and names.
static void use_world(Rig *rig) {
    rig_call(rig, "describe_world", "{}", NO_TEXT);
    rig_call(rig, "list_staged", "{}", NO_TEXT);
    rig_call(rig, "list_systems", "{}", NO_TEXT);
    rig_call(rig, "count", "{'match': 'near(position, [0, 0], 5)'}", NO_TEXT);
    rig_check_world(rig);
    rig_download(rig, "export");
    rig_call(rig, "spawn", "{'components': [], 'prefab': 'pawn', 'count': 3}", NO_TEXT);
    rig_call(rig, "despawn", "{'match': {}}", NO_TEXT);
    rig_call(rig, "update", "{}", NO_TEXT);
    rig_call(rig, "restore", "{'name': 'start'}", NO_TEXT);
    rig_call(rig, "update", "{}", NO_TEXT);
}

static void load(Rig *rig, const GByteArray *file) {
    Text bytes = {(const char *)file->data, file->len};
    if (rig_call(rig, "load", "{'replace': true, 'data': '%'}", bytes) != NULL) {
        use_world(rig);
    }
}

static void plant_state(List calls, Text (*download)(Rig *rig)) {
    Rig rig;
    rig_open(&rig);
    for (size_t i = 0; i < calls.count; i++) {
        rig_run_seed(&rig, &calls.items[i]);
    }
    plant(download(&rig));
    rig_close(&rig);
}

static void plant_snapshot(List calls) {
    plant_state(calls, save_snapshot);
}

static void sow_snapshots(void) {
    seeds_each_script("writes.jsonl", plant_snapshot);
}

static void run_snapshot(Rig *rig, Text input) {
    g_autoptr(GByteArray) file = file_of_snapshot(input);
    load(rig, file);
}

const Target TARGET_SNAPSHOT = {"snapshot", FORM_BYTES, sow_snapshots, run_snapshot};

static void plant_log(List calls) {
    Writer entries = writer_new();
    for (size_t i = 0; i < calls.count; i++) {
        msgpack_pack_object(&entries, calls.items[i]);
    }
    plant(writer_text(&entries));
    writer_free(&entries);
}

static void sow_logs(void) {
    seeds_each_script("writes.jsonl", plant_log);
}

// The input is a record's commands. The file is then also tried with one byte damaged, and cut
// short, at a place that the input decides.
static void run_log(Rig *rig, Text input) {
    g_autoptr(GByteArray) file = file_of_snapshot(save_snapshot(rig));
    guint log_offset = file->len;
    append_record(file, input);
    append_record(file, TEXT(""));
    load(rig, file);

    guint hash = text_key_hash(&input);
    guint place = hash % 4 == 0 ? hash / 4 % SNAPSHOT_BODY_OFFSET
                                : log_offset + hash / 4 % (file->len - log_offset);
    file->data[place] ^= 1;
    rig_call(rig, "load", "{'world': 'damaged', 'data': '%'}",
             (Text){(char *)file->data, file->len});
    rig_call(rig, "load", "{'world': 'short', 'data': '%'}", (Text){(char *)file->data, place});
}

const Target TARGET_LOG = {"log", FORM_MESSAGES, sow_logs, run_log};

static Text export_scene(Rig *rig) {
    return rig_download(rig, "export");
}

static void plant_scene(List calls) {
    plant_state(calls, export_scene);
}

static void sow_scenes(void) {
    seeds_each_script("writes.jsonl", plant_scene);
}

static void run_scene(Rig *rig, Text input) {
    if (rig_call(rig, "import", "{'mode': 'merge', 'scene': '%'}", input) != NULL) {
        rig_check_world(rig);
    }
    if (rig_call(rig, "import", "{'mode': 'replace', 'scene': '%'}", input) != NULL) {
        use_world(rig);
    }
}

const Target TARGET_SCENE = {"scene", FORM_JSON, sow_scenes, run_scene};
