// Requests as they come from a socket, and as the body of a POST.
#include "proto/json.h"
#include "server/base/check.h"
#include "server/net/http/access.h"
#include "server/net/http/json_rpc.h"
#include "tests/fuzz/seeds.h"
#include "tests/fuzz/target.h"

static void plant_frames(List calls) {
    Rig rig;
    rig_open(&rig);
    Writer frames = writer_new();
    for (size_t i = 0; i < calls.count; i++) {
        rig_run_seed(&rig, &calls.items[i]);
        pack_request(&frames, &calls.items[i]);
    }
    plant(writer_text(&frames));
    writer_free(&frames);
    rig_close(&rig);
}

static void sow_frames(void) {
    seeds_each_script("writes.jsonl", plant_frames);
    seeds_each_script("others.jsonl", plant_frames);
}

static void run_frames(Rig *rig, Text input) {
    rig_exchange(rig, input);
    rig_check_world(rig);
}

const Target TARGET_FRAMES = {"frames", FORM_MESSAGES, sow_frames, run_frames};

static void put(JsonText *out, const char *text) {
    json_append(out, text, strlen(text));
}

static void plant_body(List calls) {
    JsonText body = {0};
    for (size_t i = 0; i < calls.count; i++) {
        put(&body, i > 0 ? "," : calls.count > 1 ? "[" : "");
        put(&body, "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":");
        json_write_value(&body, &calls.items[i].via.array.ptr[0]);
        put(&body, ",\"params\":");
        json_write_value(&body, &calls.items[i].via.array.ptr[1]);
        put(&body, "}");
    }
    put(&body, calls.count > 1 ? "]" : "");
    plant((Text){body.buffer.data, body.buffer.size});
    msgpack_sbuffer_destroy(&body.buffer);
}

static void sow_http(void) {
    seeds_each_script("writes.jsonl", plant_body);
    seeds_each_script("others.jsonl", plant_body);
    seeds_each_line("http.txt", plant);
}

// libwebsockets splits the headers; these are the two whose values we parse.
static void try_as_headers(Text input) {
    const Access access = {.address = "[::1]:7328",
                           .hosts = (char *[]){"game.example", NULL},
                           .origins = (char *[]){"https://game.example:8443", NULL}};
    g_autofree char *value = g_strndup(input.data, input.size);
    Error err;
    access_check_host(&access, value, &(struct sockaddr){.sa_family = AF_INET}, &err);
    access_check_origin(&access, value, "localhost:7328", &err);
}

static void check_is_json(GBytes *body) {
    Writer unused = writer_new();
    size_t size = 0;
    const char *text = g_bytes_get_data(body, &size);
    CHECK(size == 0 || json_read(text, size, &unused, &(JsonError){0}));
    writer_free(&unused);
}

static void run_http(Rig *rig, Text input) {
    try_as_headers(input);
    rig->session.speaks_json = true;
    Writer frames = writer_new();
    void *state = JSON_RPC.ask(input, &frames);
    List replies =
        writer_text(&frames).size > 0 ? rig_exchange(rig, writer_text(&frames)) : (List){0};
    g_autoptr(GBytes) response = JSON_RPC.answer(state, replies);
    check_is_json(response);
    JSON_RPC.free(state);
    writer_free(&frames);
}

const Target TARGET_HTTP = {"http", FORM_JSON, sow_http, run_http};
