// A Packed turns what can only be packed into a Message that can be read and edited. Declare one
// with `g_auto(Packed) packed = {0}`; its messages die with it.
#ifndef ECSD_BASE_PACKED_H
#define ECSD_BASE_PACKED_H

#include <glib.h>

#include "server/base/message.h"

typedef struct Packed {
    msgpack_sbuffer buffer;
    msgpack_packer packer;
    msgpack_zone *zone;
} Packed;

// Where to pack its one value, which may nest no deeper than a request.
msgpack_packer *packed_packer(Packed *packed);

static inline Text packed_bytes(const Packed *packed) {
    return (Text){packed->buffer.data, packed->buffer.size};
}

Message packed_message(Packed *packed);

// Reads a value that is known to be sound, such as an `object` cell. It points into `encoded`.
Message packed_unpack(Packed *packed, Text encoded);

void packed_clear(Packed *packed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Packed, packed_clear)

#endif
