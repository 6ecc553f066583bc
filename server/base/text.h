// Text is a borrowed run of bytes with no terminator, usually a string inside a request.
#ifndef ECSD_BASE_TEXT_H
#define ECSD_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "server/base/error.h"

typedef struct Text {
    const char *data;
    size_t size;
} Text;

#define TEXT(literal) ((Text){"" literal, sizeof(literal) - 1})

// The arguments for "%.*s", cut so that a long text cannot crowd out the rest of a message.
#define TEXT_ARGS(text) (int)((text).size < 128 ? (text).size : 128), (text).data

static inline Text text_from(const char *string) {
    return (Text){string, strlen(string)};
}

static inline Text text_or_none(const char *string) {
    return string != NULL ? text_from(string) : (Text){0};
}

// Most texts that are compared are short names, for which a call to memcmp is most of the cost.
static inline bool text_equal(Text a, Text b) {
    if (a.size != b.size) {
        return false;
    }
    if (a.size < 4 || a.size > 8) {
        return a.size == 0 || memcmp(a.data, b.data, a.size) == 0;
    }
    size_t last = a.size - 4;
    return memcmp(a.data, b.data, 4) == 0 && memcmp(a.data + last, b.data + last, 4) == 0;
}

// An empty secret equals nothing. The time that this takes says nothing about how much was right.
bool text_is_secret(Text given, Text secret);

bool text_is_utf8(Text text);

// Whether a byte can be part of a component's or a field's name: a letter, a digit, an underscore,
// or part of a character beyond ASCII.
bool text_is_name_byte(char byte);

// Checks what holds for every name, which is already known to be UTF-8: it is not empty, is within
// the limit, and has no control characters. `what` is for the message, as in "a world's name".
bool name_check(const char *what, Text name, Error *err);

uint32_t text_hash(Text text);

// For a GHashTable whose keys are `const Text *`.
unsigned text_key_hash(const void *key);
int text_key_equal(const void *a, const void *b);

// Finds the known name that is nearest to a mistyped one. Start with `{.typed = name}`.
typedef struct Suggestion {
    Text typed;
    Text nearest; // empty until a name that is near enough is offered
    size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, Text known);

// Appends "; did you mean 'x'?" if a near name was offered.
void suggestion_append(const Suggestion *suggestion, Error *err);

#endif
