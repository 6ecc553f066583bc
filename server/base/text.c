#include "server/base/text.h"

#include <glib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "server/base/limits.h"

enum {
    LONGEST_SUGGESTED = 64,
};

bool text_is_secret(Text given, Text secret) {
    size_t difference = given.size ^ secret.size;
    for (size_t i = 0; i < secret.size; i++) {
        difference |= (uint8_t)secret.data[i] ^ (uint8_t)(i < given.size ? given.data[i] : 0);
    }
    return difference == 0 && secret.size > 0;
}

bool text_is_utf8(Text text) {
    // GLib stops at a zero byte, which is a character like any other here.
    const char *stop = NULL;
    while (!g_utf8_validate_len(text.data, text.size, &stop)) {
        if (*stop != '\0') {
            return false;
        }
        text = (Text){stop + 1, text.size - (size_t)(stop + 1 - text.data)};
    }
    return true;
}

bool text_is_name_byte(char byte) {
    return g_ascii_isalnum(byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

bool name_check(const char *what, Text name, Error *err) {
    if (name.size > LIMIT_NAME_BYTES) {
        return FAIL(err, ECSD_LIMIT, "%s has at most %d bytes, and this has %zu", what,
                    LIMIT_NAME_BYTES, name.size);
    }
    for (const char *at = name.data; at < name.data + name.size; at = g_utf8_next_char(at)) {
        if (g_unichar_iscntrl(g_utf8_get_char(at))) {
            return FAIL(err, ECSD_BAD_REQUEST, "%s may not hold control characters", what);
        }
    }
    return name.size > 0 || FAIL(err, ECSD_BAD_REQUEST, "%s may not be empty", what);
}

uint32_t text_hash(Text text) {
    return (uint32_t)XXH3_64bits(text.data, text.size);
}

unsigned text_key_hash(const void *key) {
    return text_hash(*(const Text *)key);
}

int text_key_equal(const void *a, const void *b) {
    return text_equal(*(const Text *)a, *(const Text *)b);
}

static bool same_letter(Text a, size_t i, Text b, size_t j) {
    return g_ascii_tolower(a.data[i - 1]) == g_ascii_tolower(b.data[j - 1]);
}

// Insertions, deletions, replacements and swaps of neighbours, ignoring case.
static size_t edit_distance(Text a, Text b) {
    uint8_t cost[LONGEST_SUGGESTED + 1][LONGEST_SUGGESTED + 1];
    for (size_t i = 0; i <= a.size; i++) {
        for (size_t j = 0; j <= b.size; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (uint8_t)(i + j);
                continue;
            }
            int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + !same_letter(a, i, b, j));
            if (i > 1 && j > 1 && same_letter(a, i, b, j - 1) && same_letter(a, i - 1, b, j)) {
                best = MIN(best, cost[i - 2][j - 2] + 1);
            }
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a.size][b.size];
}

void suggestion_offer(Suggestion *suggestion, Text known) {
    Text typed = suggestion->typed;
    if (typed.size > LONGEST_SUGGESTED || known.size > LONGEST_SUGGESTED) {
        return;
    }
    size_t distance = edit_distance(typed, known);
    bool near = distance <= (MAX(typed.size, known.size) + 1) / 3;
    if (near && (suggestion->nearest.size == 0 || distance < suggestion->distance)) {
        suggestion->nearest = known;
        suggestion->distance = distance;
    }
}

void suggestion_append(const Suggestion *suggestion, Error *err) {
    if (suggestion->nearest.size > 0) {
        error_append(err, "; did you mean '%.*s'?", TEXT_ARGS(suggestion->nearest));
    }
}
