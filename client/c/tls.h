// TLS over the client's socket. Nothing here waits, but for the handshake.
#ifndef ECSD_CLIENT_TLS_H
#define ECSD_CLIENT_TLS_H

#include <sys/socket.h>

#include "client/c/state.h"

// Sets client->tls, shakes hands, and verifies that the daemon's certificate is for `host` and was
// signed by an authority in `ca_file`, or if that is NULL by one that the system trusts.
bool tls_start(EcsdClient *client, const char *host, const char *ca_file);
void tls_free(Tls *tls);

// As sendmsg and recvmsg on a socket that never blocks. After EAGAIN the same must be sent again.
ssize_t tls_send(Tls *tls, const struct msghdr *message);
ssize_t tls_receive(Tls *tls, const struct msghdr *message);

// Whether tls_receive would give bytes or a failure. A readable socket does not tell: it may hold
// half a record, or one that has no data.
bool tls_has_input(Tls *tls);

// Whether there is input that has left the socket already, so that no poll would show it.
bool tls_has_read_ahead(Tls *tls);

#endif
