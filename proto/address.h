// A TCP address as people write it: HOST:PORT, with an IPv6 host in brackets. Nothing here looks a
// name up.
#ifndef ECSD_PROTO_ADDRESS_H
#define ECSD_PROTO_ADDRESS_H

#include <stdbool.h>
#include <sys/socket.h>

// Both parts are ready for getaddrinfo.
typedef struct Address {
    char host[256];
    char port[6];
} Address;

// Returns NULL, or what is wrong with the text. With no ":PORT", the port is ecsd's default.
const char *address_parse(const char *text, Address *address);

bool address_is_loopback(const struct sockaddr *address);

#endif
