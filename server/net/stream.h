// The transport for TCP and Unix sockets. It reads straight into the inbox, and writes straight
// from the outbox's blocks.
#ifndef ECSD_NET_STREAM_H
#define ECSD_NET_STREAM_H

#include "server/net/server.h"

// Accepts the client that is waiting on a listener.
void stream_accept(uv_stream_t *listener, bool is_trusted);

#endif
