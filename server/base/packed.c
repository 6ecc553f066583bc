#include "server/base/packed.h"

#include "server/base/check.h"

static int append(void *buffer, const char *data, size_t bytes) {
    check_allocated(msgpack_sbuffer_write(buffer, data, bytes) == 0);
    return 0;
}

msgpack_packer *packed_packer(Packed *packed) {
    msgpack_packer_init(&packed->packer, &packed->buffer, append);
    return &packed->packer;
}

Message packed_message(Packed *packed) {
    return packed_unpack(packed, packed_bytes(packed));
}

Message packed_unpack(Packed *packed, Text encoded) {
    if (packed->zone == NULL) {
        packed->zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
        check_allocated(packed->zone != NULL);
    }
    Message message;
    CHECK(msgpack_unpack(encoded.data, encoded.size, NULL, packed->zone, &message) ==
          MSGPACK_UNPACK_SUCCESS);
    return message;
}

void packed_clear(Packed *packed) {
    msgpack_sbuffer_destroy(&packed->buffer);
    msgpack_zone_free(packed->zone);
    *packed = (Packed){0};
}
