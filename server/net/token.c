#include "server/net/token.h"

#include <errno.h>
#include <glib.h>
#include <glib/gstdio.h>
#include <stdio.h>
#include <uv.h>

#include "server/base/check.h"
#include "server/base/limits.h"

#define RANDOM_BYTES 32

// The file appears whole or not at all, and of two daemons that start together the first one wins.
static bool create_token(const char *path, Error *err) {
    uint8_t random[RANDOM_BYTES];
    CHECK(uv_random(NULL, NULL, random, sizeof random, 0, NULL) == 0);
    char line[2 * RANDOM_BYTES + 2];
    for (size_t i = 0; i < RANDOM_BYTES; i++) {
        snprintf(line + 2 * i, sizeof line - 2 * i, "%02x\n", random[i]);
    }
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *draft = g_strdup_printf("%s.%d", path, uv_os_getpid());
    g_autoptr(GError) problem = NULL;
    g_mkdir_with_parents(folder, 0700);
    if (!g_file_set_contents_full(draft, line, -1,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                  0600, &problem)) {
        return FAIL(err, ECSD_STORAGE, "cannot make the token file %s: %s", path, problem->message);
    }
    bool is_there =
        link(draft, path) == 0 || errno == EEXIST ||
        FAIL(err, ECSD_STORAGE, "cannot make the token file %s: %s", path, g_strerror(errno));
    g_unlink(draft);
    return is_there;
}

bool token_ensure(const char *path, char **token, Error *err) {
    g_autofree char *contents = NULL;
    g_autoptr(GError) problem = NULL;
    gsize bytes = 0;
    if (!g_file_test(path, G_FILE_TEST_EXISTS) && !create_token(path, err)) {
        return false;
    }
    if (!g_file_get_contents(path, &contents, &bytes, &problem)) {
        return FAIL(err, ECSD_STORAGE, "cannot read the token: %s", problem->message);
    }
    bool is_text = g_utf8_validate_len(contents, bytes, NULL);
    const char *byte_order_mark = "\xef\xbb\xbf";
    char *line = g_strstrip(contents + (g_str_has_prefix(contents, byte_order_mark) ? 3 : 0));
    if (!is_text || line[0] == '\0' || strlen(line) > LIMIT_TOKEN_BYTES ||
        strpbrk(line, "\r\n") != NULL) {
        return FAIL(err, ECSD_STORAGE,
                    "the token file %s must hold one line of UTF-8, of 1 to %d bytes; delete it to "
                    "get a new token",
                    path, LIMIT_TOKEN_BYTES);
    }
    *token = g_strdup(line);
    return true;
}

bool token_read_grants(const char *path, Text own_token, GArray **grants, Error *err) {
    g_autofree char *contents = NULL;
    g_autoptr(GError) problem = NULL;
    gsize bytes = 0;
    if (!g_file_get_contents(path, &contents, &bytes, &problem)) {
        return FAIL(err, ECSD_STORAGE, "cannot read the grants: %s", problem->message);
    }
    if (!grants_parse((Text){contents, bytes}, own_token, grants, err)) {
        error_prepend(err, "%s, ", path);
        return false;
    }
    return true;
}
