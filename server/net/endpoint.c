#include "server/net/endpoint.h"

#include <glib.h>
#include <netdb.h>
#include <stdbool.h>

static char *read_endpoint(int socket, bool is_peer) {
    struct sockaddr_storage storage = {0};
    struct sockaddr *address = (struct sockaddr *)&storage;
    socklen_t size = sizeof storage;
    char host[NI_MAXHOST], port[NI_MAXSERV];
    if ((is_peer ? getpeername : getsockname)(socket, address, &size) < 0 ||
        storage.ss_family == AF_UNIX ||
        getnameinfo(address, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
        return NULL;
    }
    bool is_v6 = storage.ss_family == AF_INET6;
    return g_strconcat(is_v6 ? "[" : "", host, is_v6 ? "]:" : ":", port, NULL);
}

char *endpoint_of_self(int socket) {
    return read_endpoint(socket, false);
}

char *endpoint_of_peer(int socket) {
    return read_endpoint(socket, true);
}
