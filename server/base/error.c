#include "server/base/error.h"

#include <glib.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// Messages quote users' bytes and may be cut in the middle of a character.
static void replace_unprintable(char *message) {
    for (char *at = message; *at != '\0'; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char_validated(at, -1);
        if (!g_unichar_validate(character) || g_unichar_iscntrl(character)) {
            *at = '?';
        }
    }
}

__attribute__((format(printf, 2, 0))) static void append(Error *err, const char *format,
                                                         va_list arguments) {
    size_t used = strlen(err->message);
    vsnprintf(err->message + used, sizeof err->message - used, format, arguments);
    replace_unprintable(err->message + used);
}

void error_set(Error *err, EcsdCode code, const char *format, ...) {
    *err = (Error){.code = code};
    va_list arguments;
    va_start(arguments, format);
    append(err, format, arguments);
    va_end(arguments);
}

void error_append(Error *err, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append(err, format, arguments);
    va_end(arguments);
}

void error_prepend(Error *err, const char *format, ...) {
    Error old = *err;
    err->message[0] = '\0';
    va_list arguments;
    va_start(arguments, format);
    append(err, format, arguments);
    va_end(arguments);
    error_append(err, "%s", old.message);
}
