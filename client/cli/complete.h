// What can follow the start of a line in the shell: a command, a parameter, or the name of a world,
// a component or a field. Names are fetched each time, so they are never out of date.
#ifndef ECSD_CLI_COMPLETE_H
#define ECSD_CLI_COMPLETE_H

#include <glib.h>

#include "client/cli/session.h"

typedef struct Completions {
    GPtrArray *choices; // of char *, sorted, each safe to print and to type; the caller frees it
    size_t typed_bytes; // how much of each is on the line already
} Completions;

// `world` is the one in use, or NULL.
Completions complete_line(Session *session, const char *world, const char *line);

#endif
