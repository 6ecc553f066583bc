#include "server/net/http/metrics.h"

#include "proto/result.h"

// The figures that only ever grow, besides those that end in _total.
static const char *const COUNTERS[] = {
    "commands",       "errors",         "closed_for_framing", "closed_for_memory",
    "received_bytes", "sent_bytes",     "stored_bytes",       "syncs",
    "snapshots",      "deltas_encoded", "deltas_sent",        NULL,
};

static void *ask(Text body, msgpack_packer *requests) {
    (void)body;
    rpc_begin_request(requests, 0, "stats");
    msgpack_pack_map(requests, 0);
    rpc_begin_request(requests, 1, "list_worlds");
    msgpack_pack_map(requests, 0);
    return NULL;
}

// Writes a metric's type, and returns its name for the caller to free.
static char *declare(GString *out, const char *prefix, const Message *key) {
    g_autofree char *figure = g_strndup(key->via.str.ptr, key->via.str.size);
    char *name =
        g_strconcat(prefix, figure, g_strv_contains(COUNTERS, figure) ? "_total" : "", NULL);
    g_string_append_printf(out, "# TYPE %s %s\n", name,
                           g_str_has_suffix(name, "_total") ? "counter" : "gauge");
    return name;
}

static void write_value(GString *out, double value) {
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(out, " %s\n", g_ascii_dtostr(digits, sizeof digits, value));
}

static void write_stats(GString *out, msgpack_object_map stats) {
    for (const msgpack_object_kv *entry = stats.ptr; entry < stats.ptr + stats.size; entry++) {
        double value = 0;
        if (message_number(&entry->val, &value)) {
            g_autofree char *name = declare(out, "ecsd_", &entry->key);
            g_string_append(out, name);
            write_value(out, value);
        }
    }
}

// A name has no control characters, so only these two need escaping.
static void write_label(GString *out, msgpack_object_str world) {
    g_string_append(out, "{world=\"");
    for (uint32_t i = 0; i < world.size; i++) {
        g_string_append(out, world.ptr[i] == '"' || world.ptr[i] == '\\' ? "\\" : "");
        g_string_append_c(out, world.ptr[i]);
    }
    g_string_append(out, "\"}");
}

static void write_world_figure(GString *out, msgpack_object_array worlds, const Message *key) {
    g_autofree char *name = NULL;
    for (const Message *world = worlds.ptr; world < worlds.ptr + worlds.size; world++) {
        const Message *figure = result_find_text(world, key->via.str);
        double value = 0;
        if (figure != NULL && message_number(figure, &value)) {
            name = name != NULL ? name : declare(out, "ecsd_world_", key);
            g_string_append(out, name);
            write_label(out, result_text(result_find(world, "world")));
            write_value(out, value);
        }
    }
}

static const Message *result_of(Replies replies, size_t index) {
    return index < replies.count ? &replies.items[index].via.array.ptr[3] : NULL;
}

static GBytes *answer(const void *state, Replies replies) {
    (void)state;
    GString *out = g_string_new(NULL);
    write_stats(out, result_map(result_of(replies, 0)));
    msgpack_object_array worlds = result_list(result_of(replies, 1));
    msgpack_object_map figures = result_map(worlds.size > 0 ? worlds.ptr : NULL);
    for (uint32_t i = 0; i < figures.size; i++) {
        write_world_figure(out, worlds, &figures.ptr[i].key);
    }
    return g_string_free_to_bytes(out);
}

const Translation METRICS = {"text/plain; version=0.0.4; charset=utf-8", ask, answer, NULL};
