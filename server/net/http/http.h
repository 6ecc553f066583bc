// The HTTP listener, on libwebsockets in the daemon's own loop. Our listener accepts each socket
// and makes it a Connection like any other; libwebsockets parses requests and WebSocket frames.
//
//   routes.c     which request gets what, after access.c has checked Host and Origin
//   exchange.c   one request and its response
//   websocket.c  /rpc as a stream of MessagePack-RPC
//   json_rpc.c, metrics.c, assets.c   what the responses say
#ifndef ECSD_NET_HTTP_HTTP_H
#define ECSD_NET_HTTP_HTTP_H

#include "server/net/http/access.h"
#include "server/net/server.h"

// Makes server->http. What `access` points to is borrowed until http_close.
bool http_open(Server *server, const Access *access, Error *err);

// Accepts the client that is waiting on a listener.
void http_accept(uv_stream_t *listener, bool is_trusted);

// Runs the loop until libwebsockets has let go of it. Every connection must be gone.
void http_close(Server *server);

#endif
