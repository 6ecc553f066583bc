#include "server/command/grant.h"

#include "proto/trim.h"
#include "server/base/limits.h"

// A client may guess as fast as it can send, so a token must be beyond guessing.
#define SHORTEST_TOKEN_BYTES 16

static bool is_match(const char *pattern, Text world) {
    Text start = text_from(pattern);
    if (g_str_has_suffix(pattern, "*")) {
        start.size--;
        world.size = MIN(world.size, start.size);
    }
    return text_equal(start, world);
}

bool grant_covers(const Grant *grant, Text world) {
    for (char **pattern = grant->worlds; pattern != NULL && *pattern != NULL; pattern++) {
        if (is_match(*pattern, world)) {
            return true;
        }
    }
    return !grant_is_confined(grant);
}

bool grant_check_world(const Grant *grant, Text world, Error *err) {
    return grant_covers(grant, world) ||
           FAIL(err, ECSD_FORBIDDEN, "this token is not for world '%.*s'", TEXT_ARGS(world));
}

bool grant_check_write(const Grant *grant, Error *err) {
    return !grant->is_read_only || FAIL(err, ECSD_FORBIDDEN, "this token is read-only");
}

const Grant *grants_find(const GArray *grants, Text token) {
    const Grant *found = NULL;
    for (guint i = 0; grants != NULL && i < grants->len; i++) {
        const Grant *grant = &g_array_index(grants, Grant, i);
        found = text_is_secret(token, grant->token) ? grant : found;
    }
    return found;
}

static void clear_grant(void *element) {
    Grant *grant = element;
    g_free((char *)grant->token.data);
    g_strfreev(grant->worlds);
}

static bool check_token(const GArray *grants, Text token, Text own_token, Error *err) {
    if (token.size < SHORTEST_TOKEN_BYTES || token.size > LIMIT_TOKEN_BYTES) {
        return FAIL(err, ECSD_BAD_VALUE,
                    "a token has %d to %d bytes; `openssl rand -hex 32` makes one",
                    SHORTEST_TOKEN_BYTES, LIMIT_TOKEN_BYTES);
    }
    if (text_equal(token, own_token)) {
        return FAIL(err, ECSD_BAD_VALUE, "this is the daemon's own token, which may do anything");
    }
    return grants_find(grants, token) == NULL ||
           FAIL(err, ECSD_BAD_VALUE, "an earlier line has the same token");
}

static bool check_worlds(char **worlds, Error *err) {
    for (; *worlds != NULL; worlds++) {
        const char *star = strchr(*worlds, '*');
        if (star != NULL && star[1] != '\0') {
            return FAIL(err, ECSD_BAD_VALUE, "a '*' can only end a world's name");
        }
        if (strchr(*worlds, ',') != NULL) {
            return FAIL(err, ECSD_BAD_VALUE, "separate worlds with spaces, not commas");
        }
        if (!name_check("a world's name", text_from(*worlds), err)) {
            return false;
        }
    }
    return true;
}

static bool add_grant(GArray *grants, char **words, Text own_token, Error *err) {
    bool is_whole = g_strv_length(words) >= 3;
    bool is_read_only = is_whole && g_ascii_strcasecmp(words[1], "read") == 0;
    if (!is_whole || (!is_read_only && g_ascii_strcasecmp(words[1], "write") != 0)) {
        return FAIL(err, ECSD_BAD_VALUE,
                    "expected a token, then 'read' or 'write', then its worlds or '*' for all");
    }
    char **worlds = words + 2;
    if (!check_token(grants, text_from(words[0]), own_token, err) || !check_worlds(worlds, err)) {
        return false;
    }
    bool has_all = g_strv_contains((const char *const *)worlds, "*");
    Grant grant = {text_from(g_strdup(words[0])), is_read_only, has_all ? NULL : g_strdupv(worlds)};
    g_array_append_val(grants, grant);
    return true;
}

static bool parse_line(GArray *grants, Text line, Text own_token, Error *err) {
    trim_space(&line.data, &line.size);
    if (line.size == 0 || line.data[0] == '#') {
        return true;
    }
    if (!g_utf8_validate_len(line.data, line.size, NULL)) {
        return FAIL(err, ECSD_BAD_VALUE, "this is not UTF-8");
    }
    // GLib takes a '#' for a comment only after a space.
    g_autofree char *spaced = g_strdelimit(g_strndup(line.data, line.size), "\t", ' ');
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(spaced, NULL, &words, NULL)) {
        return FAIL(err, ECSD_BAD_VALUE, "a quote is never closed, or the line ends in '\\'");
    }
    return add_grant(grants, words, own_token, err);
}

bool grants_parse(Text text, Text own_token, GArray **grants, Error *err) {
    g_autoptr(GArray) parsed = g_array_new(false, false, sizeof(Grant));
    g_array_set_clear_func(parsed, clear_grant);
    trim_bom(&text.data, &text.size);
    for (size_t number = 1; text.size > 0; number++) {
        const char *end = memchr(text.data, '\n', text.size);
        Text line = {text.data, end != NULL ? (size_t)(end - text.data) + 1 : text.size};
        if (!parse_line(parsed, line, own_token, err)) {
            error_prepend(err, "line %zu: ", number);
            return false;
        }
        text = (Text){text.data + line.size, text.size - line.size};
    }
    *grants = g_steal_pointer(&parsed);
    return true;
}
