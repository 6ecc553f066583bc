// Everything that ecsctl prints for people passes through here, so that no name, value or message
// can move the cursor, change colours or reorder what is shown.
#ifndef ECSD_CLI_TERMINAL_H
#define ECSD_CLI_TERMINAL_H

#include "proto/json.h"

// Call first: the daemon's text is UTF-8 whatever the locale is.
void terminal_setup(void);

// Appends text with what is not printable escaped, and returns how many columns it takes.
size_t terminal_append(JsonText *out, const char *text, size_t size);

// The same as a new string, for g_free.
char *terminal_escape(const char *text);

typedef struct TerminalSize {
    size_t rows, columns;
} TerminalSize;

// Of standard output; 24 by 80 if it does not say.
TerminalSize terminal_size(void);

// Prints "ecsctl: MESSAGE" on standard error. Returns false.
bool complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Says so, and ends the program.
void out_of_memory(void) __attribute__((noreturn));

static inline void require_memory(bool succeeded) {
    if (!succeeded) {
        out_of_memory();
    }
}

#endif
