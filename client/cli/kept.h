// A value that owns its memory. Start from zero, pack one value into it, then read it.
#ifndef ECSD_CLI_KEPT_H
#define ECSD_CLI_KEPT_H

#include <msgpack.h>

typedef struct Kept {
    msgpack_sbuffer bytes;
    msgpack_unpacked unpacked;
} Kept;

msgpack_packer kept_packer(Kept *kept);
const msgpack_object *kept_value(Kept *kept);

// Copies a result, so that it outlasts the client's next call. NULL stays NULL.
const msgpack_object *kept_copy(Kept *kept, const msgpack_object *value);

// Copies a text as a C string, for g_free. Anything else gives "".
char *kept_string(const msgpack_object *text);

// Leaves it ready for another value.
void kept_free(Kept *kept);

#endif
