#include "tests/fuzz/seeds.h"

#include "proto/json.h"
#include "server/base/check.h"
#include "tests/support/writer.h"

static char **read_items(const char *file) {
    g_autofree char *path = g_build_filename("tests/fuzz/seeds", file, NULL);
    g_autofree char *text = NULL;
    CHECK(g_file_get_contents(path, &text, NULL, NULL));
    g_autoptr(GRegex) comment = g_regex_new("^#.*\n", G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *items = g_regex_replace_literal(comment, text, -1, 0, "", 0, NULL);
    return g_regex_split_simple("\n(?! )", g_strchomp(items), 0, 0);
}

void seeds_each_line(const char *file, void (*visit)(Text line)) {
    g_auto(GStrv) items = read_items(file);
    for (char **item = items; *item != NULL; item++) {
        visit(text_from(*item));
    }
}

static void read_script(Text json, void (*visit)(List calls)) {
    Writer packed = writer_new();
    JsonError problem;
    if (!json_read(json.data, json.size, &packed, &problem)) {
        g_error("%s, in the seed %s", problem.reason, json.data);
    }
    msgpack_unpacked script = {0};
    List calls;
    CHECK(msgpack_unpack_next(&script, writer_text(&packed).data, writer_text(&packed).size, NULL));
    CHECK(message_list(&script.data, &calls));
    visit(calls);
    msgpack_unpacked_destroy(&script);
    writer_free(&packed);
}

void seeds_each_script(const char *file, void (*visit)(List calls)) {
    g_auto(GStrv) items = read_items(file);
    for (char **item = items; *item != NULL; item++) {
        read_script(text_from(*item), visit);
    }
}
