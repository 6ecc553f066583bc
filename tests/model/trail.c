#include "tests/model/trail.h"

#include <criterion/criterion.h>
#include <stdarg.h>
#include <stdio.h>

#define KEPT_NOTES 12

static char notes[KEPT_NOTES][400];
static size_t note_count;

void trail_note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(notes[note_count++ % KEPT_NOTES], sizeof notes[0], format, arguments);
    va_end(arguments);
}

void trail_fail(const char *condition, const char *format, ...) {
    for (size_t i = note_count > KEPT_NOTES ? note_count - KEPT_NOTES : 0; i < note_count; i++) {
        fprintf(stderr, "  %s\n", notes[i % KEPT_NOTES]);
    }
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    cr_assert_fail("%s (%s)", message, condition);
    abort();
}
