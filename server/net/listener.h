// Listening sockets. Each function prints its `listening` line on standard output.
#ifndef ECSD_NET_LISTENER_H
#define ECSD_NET_LISTENER_H

#include "server/net/http/access.h"
#include "server/net/server.h"

// `address` is HOST:PORT, and port 0 picks a free one. Only a loopback address may go without a
// token, or without the server's `tls`.
bool listen_on_tcp(Server *server, const char *address, bool needs_token, Error *err);
bool listen_on_http(Server *server, const Access *access, bool needs_token, Error *err);

// The socket has mode 0600, and so needs no token. One that a dead daemon left is replaced.
bool listen_on_unix(Server *server, const char *path, Error *err);

void listeners_close(Server *server);

#endif
