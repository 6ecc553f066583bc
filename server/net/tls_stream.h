// The transport for TLS over TCP. OpenSSL never sees the socket: it is handed each read whole, and
// seals replies into a second outbox, a little at a time, which stream.c sends. So nothing waits
// inside OpenSSL but part of a record, and a client that does not read holds back its replies as it
// would in the clear.
#ifndef ECSD_NET_TLS_STREAM_H
#define ECSD_NET_TLS_STREAM_H

#include "server/net/server.h"

// Accepts the client that is waiting on a listener. The server must have its `tls`.
void tls_stream_accept(uv_stream_t *listener, bool is_trusted);

#endif
