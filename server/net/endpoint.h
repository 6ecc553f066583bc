// Socket addresses as text, HOST:PORT, for g_free.
#ifndef ECSD_NET_ENDPOINT_H
#define ECSD_NET_ENDPOINT_H

// Both give NULL unless it is a TCP socket that has such an address.
char *endpoint_of_self(int socket);
char *endpoint_of_peer(int socket);

#endif
