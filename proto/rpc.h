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
