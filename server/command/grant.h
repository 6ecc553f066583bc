// A Grant is a token with what it allows: reading or also writing, in all worlds or in named ones.
// call_dispatch holds every command to its session's grant.
#ifndef ECSD_COMMAND_GRANT_H
#define ECSD_COMMAND_GRANT_H

#include <glib.h>

#include "server/base/error.h"
#include "server/base/text.h"

typedef struct Grant {
    Text token;
    bool is_read_only;
    // NULL for all. Each is a name or, before a final '*', the start of one. Ends with NULL.
    char **worlds;
} Grant;

static inline bool grant_is_confined(const Grant *grant) {
    return grant->worlds != NULL;
}

bool grant_covers(const Grant *grant, Text world);

// Both fail with `forbidden`, in words that do not tell whether the world exists.
bool grant_check_world(const Grant *grant, Text world, Error *err);
bool grant_check_write(const Grant *grant, Error *err);

// Reads the text of a grants file into a new array of Grant, which owns what they point to. None
// may repeat `own_token`. A message starts with the line's number, and never quotes the line.
bool grants_parse(Text text, Text own_token, GArray **grants, Error *err);

// Takes the same time whichever token matches, or however nearly. `grants` may be NULL.
const Grant *grants_find(const GArray *grants, Text token);

#endif
