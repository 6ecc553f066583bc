// Splits a line of the shell into words. Quotes and backslashes work as in sh, with no expansion,
// and JSON needs none: from a [ or { to its partner, everything stays as it was typed.
#ifndef ECSD_CLI_WORDS_H
#define ECSD_CLI_WORDS_H

#include <glib.h>
#include <stdbool.h>

typedef struct Words {
    GPtrArray *items;   // of char *; the caller frees it
    bool is_unfinished; // a quote or a bracket is open, or the line ends in a backslash
    bool ends_in_word;  // the next character would add to the last word
} Words;

Words words_split(const char *line);

// The value of the first word that is `key=value`, or NULL.
const char *words_find_value(char *const *words, size_t count, const char *key);

#endif
