// The MessagePack-RPC envelope:
//
//   request       [0, msgid, method, [{parameters}]]
//   response      [1, msgid, nil, result]  or  [1, msgid, [code, message, details?], nil]
//   notification  [2, name, [{...}]]
//
// Each writer packs the start of a message and says what the caller packs after it.
#ifndef ECSD_PROTO_RPC_H
#define ECSD_PROTO_RPC_H

#include <msgpack.h>
#include <string.h>

#include "ecsd/types.h"

typedef enum RpcKind {
    RPC_REQUEST,
    RPC_RESPONSE,
    RPC_NOTIFICATION,
} RpcKind;

static inline void pack_string(msgpack_packer *packer, const char *string) {
    msgpack_pack_str_with_body(packer, string, strlen(string));
}

// Then: the map of parameters.
static inline void rpc_begin_request(msgpack_packer *packer, uint32_t msgid, const char *method) {
    msgpack_pack_array(packer, 4);
    msgpack_pack_uint8(packer, RPC_REQUEST);
    msgpack_pack_uint32(packer, msgid);
    pack_string(packer, method);
    msgpack_pack_array(packer, 1);
}

// Reads the msgid from the first bytes of a request that is not, or cannot be, unpacked.
static inline bool rpc_peek_request(const char *start, size_t bytes, uint64_t *msgid) {
    enum {
        ARRAY_OF_FOUR = 0x94,
        HIGHEST_FIXINT = 0x7f,
        UINT8 = 0xcc,
        UINT64 = 0xcf
    };
    const uint8_t *data = (const uint8_t *)start;
    if (bytes < 3 || data[0] != ARRAY_OF_FOUR || data[1] != RPC_REQUEST) {
        return false;
    }
    size_t width = data[2] >= UINT8 && data[2] <= UINT64 ? 1U << (data[2] - UINT8) : 0;
    *msgid = width == 0 ? data[2] : 0;
    for (size_t i = 0; i < width && 3 + i < bytes; i++) {
        *msgid = *msgid << 8 | data[3 + i];
    }
    return width == 0 ? data[2] <= HIGHEST_FIXINT : bytes >= 3 + width;
}

// Then: the error or nil, and the result or nil.
static inline void rpc_begin_response(msgpack_packer *packer, uint64_t msgid) {
    msgpack_pack_array(packer, 4);
    msgpack_pack_uint8(packer, RPC_RESPONSE);
    msgpack_pack_uint64(packer, msgid);
}

// Then: the map of contents.
static inline void rpc_begin_notification(msgpack_packer *packer, const char *name) {
    msgpack_pack_array(packer, 3);
    msgpack_pack_uint8(packer, RPC_NOTIFICATION);
    pack_string(packer, name);
    msgpack_pack_array(packer, 1);
}

#endif
