#include "client/cli/terminal.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

void terminal_setup(void) {
    setlocale(LC_CTYPE, "C.UTF-8");
}

// Appends the character, or the stray byte, at *text, and steps over it.
static size_t append_unusual(JsonText *out, const char **text, const char *end) {
    wchar_t character = 0;
    size_t available = (size_t)(end - *text);
    size_t size = mbrtowc(&character, *text, available, &(mbstate_t){0});
    bool decoded = size > 0 && size <= available;
    const char *start = *text;
    *text += decoded ? size : 1;
    if (decoded && wcwidth(character) >= 0 && !json_reorders_text((uint32_t)character)) {
        json_append(out, start, size);
        return (size_t)wcwidth(character);
    }
    char escape[16];
    if (*start == '\n' || *start == '\t') {
        snprintf(escape, sizeof escape, "\\%c", *start == '\n' ? 'n' : 't');
    } else if (decoded && size > 1) {
        snprintf(escape, sizeof escape, "\\u{%x}", (unsigned)character);
    } else {
        snprintf(escape, sizeof escape, "\\x%02x", (unsigned char)*start);
    }
    json_append(out, escape, strlen(escape));
    return strlen(escape);
}

size_t terminal_append(JsonText *out, const char *text, size_t size) {
    size_t width = 0;
    for (const char *end = text + size; text < end;) {
        const char *start = text;
        while (text < end && *text >= ' ' && *text <= '~') {
            text++;
        }
        json_append(out, start, (size_t)(text - start));
        width += (size_t)(text - start);
        width += text < end ? append_unusual(out, &text, end) : 0;
    }
    require_memory(!out->out_of_memory);
    return width;
}

char *terminal_escape(const char *text) {
    JsonText safe = {0};
    terminal_append(&safe, text, strlen(text));
    json_append(&safe, "", 1);
    require_memory(!safe.out_of_memory);
    return safe.buffer.data;
}

TerminalSize terminal_size(void) {
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return size.ws_row > 0 ? (TerminalSize){size.ws_row, size.ws_col} : (TerminalSize){24, 80};
}

bool complain(const char *format, ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    char *safe = terminal_escape(message);
    fprintf(stderr, "ecsctl: %s\n", safe);
    free(safe);
    return false;
}

void out_of_memory(void) {
    fputs("ecsctl: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}
