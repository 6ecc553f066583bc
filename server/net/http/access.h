// Any web page can send requests to a local port, and by rebinding its own name to 127.0.0.1 can
// read the answers. The Origin header gives the first away, and the Host header the second.
#ifndef ECSD_NET_HTTP_ACCESS_H
#define ECSD_NET_HTTP_ACCESS_H

#include <sys/socket.h>

#include "server/net/tls.h"

typedef struct Access {
    const char *address;  // HOST:PORT, as the listener was given it
    char *const *hosts;   // further names of the daemon; ends with NULL, or is NULL
    char *const *origins; // of the pages, besides the daemon's own, that may call it; likewise
    const Tls *tls;       // whose certificate has further names of the daemon; or NULL
} Access;

// Checks the lists as a user gave them.
bool access_check(const Access *access, Error *err);

// Both fail with `forbidden`. A host is the daemon's if it is loopback, the address `reached` by
// the client, listed, or in its certificate. Its port may be any, since a tunnel changes it.
bool access_check_host(const Access *access, const char *host, const struct sockaddr *reached,
                       Error *err);
bool access_check_origin(const Access *access, const char *origin, const char *host, Error *err);

#endif
