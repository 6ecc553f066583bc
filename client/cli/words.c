#include "client/cli/words.h"

// Each of these starts at an opening character, adds to the word, and returns where it closed, or
// NULL if the line ended first.
static const char *take_quoted(const char *at, GString *word) {
    char quote = *at++;
    for (; *at != '\0' && *at != quote; at++) {
        at += quote == '"' && at[0] == '\\' && (at[1] == '"' || at[1] == '\\');
        g_string_append_c(word, *at);
    }
    return *at != '\0' ? at : NULL;
}

static const char *take_json(const char *at, GString *word) {
    bool is_in_string = false, is_escaped = false;
    for (int depth = 0; *at != '\0'; at++) {
        g_string_append_c(word, *at);
        is_in_string ^= *at == '"' && !is_escaped;
        is_escaped = *at == '\\' && !is_escaped;
        depth += is_in_string ? 0 : (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
        if (depth == 0) {
            return at;
        }
    }
    return NULL;
}

static const char *take_escaped(const char *at, GString *word) {
    if (at[1] == '\0') {
        return NULL;
    }
    if (at[1] != '\n') {
        g_string_append_c(word, at[1]);
    }
    return at + 1;
}

// Returns where the word ended, or NULL if it is unfinished.
static const char *take_word(const char *at, GString *word) {
    for (; *at != '\0' && !g_ascii_isspace(*at); at++) {
        if (*at == '\'' || *at == '"') {
            at = take_quoted(at, word);
        } else if (*at == '[' || *at == '{') {
            at = take_json(at, word);
        } else if (*at == '\\') {
            at = take_escaped(at, word);
        } else {
            g_string_append_c(word, *at);
        }
        if (at == NULL) {
            return NULL;
        }
    }
    return at;
}

Words words_split(const char *line) {
    Words words = {.items = g_ptr_array_new_with_free_func(g_free)};
    while (line != NULL && *line != '\0' && *line != '#') {
        if (g_ascii_isspace(*line) || g_str_has_prefix(line, "\\\n")) {
            line += *line == '\\' ? 2 : 1;
            continue;
        }
        GString *word = g_string_new(NULL);
        line = take_word(line, word);
        g_ptr_array_add(words.items, g_string_free(word, false));
        words.is_unfinished = line == NULL;
        words.ends_in_word = line == NULL || *line == '\0';
    }
    return words;
}

const char *words_find_value(char *const *words, size_t count, const char *key) {
    for (size_t i = 0; i < count; i++) {
        if (g_str_has_prefix(words[i], key) && words[i][strlen(key)] == '=') {
            return words[i] + strlen(key) + 1;
        }
    }
    return NULL;
}
