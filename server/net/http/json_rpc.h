// JSON-RPC 2.0, with named parameters, batches and notifications. Our own error code is in
// `error.data.code`.
#ifndef ECSD_NET_HTTP_JSON_RPC_H
#define ECSD_NET_HTTP_JSON_RPC_H

#include "server/net/http/exchange.h"

extern const Translation JSON_RPC;

// The response to a request that was not read.
GBytes *json_rpc_refusal(const Error *err);

#endif
