#include "proto/address.h"

#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ecsd/types.h"

const char *address_parse(const char *text, Address *address) {
    bool bracketed = text[0] == '[';
    const char *host = text + bracketed;
    size_t host_bytes = strcspn(host, bracketed ? "]" : ":");
    if (bracketed && host[host_bytes] != ']') {
        return "the '[' is never closed";
    }
    const char *rest = host + host_bytes + bracketed;
    if (!bracketed && strchr(text, ':') != strrchr(text, ':')) {
        return "an IPv6 host goes in brackets, as in [::1]:7327";
    }
    if (host_bytes == 0 || host_bytes >= sizeof address->host) {
        return "the host is missing or too long";
    }
    if (*rest == '\0') {
        rest = strchr(ECSD_DEFAULT_ADDRESS, ':');
    }
    const char *port = rest + 1;
    size_t digits = strspn(port, "0123456789");
    if (*rest != ':' || digits == 0 || digits >= sizeof address->port || port[digits] != '\0' ||
        strtol(port, NULL, 10) > UINT16_MAX) {
        return "the port must be a number from 0 to 65535";
    }
    snprintf(address->host, sizeof address->host, "%.*s", (int)host_bytes, host);
    memcpy(address->port, port, digits + 1);
    return NULL;
}

bool address_is_loopback(const struct sockaddr *address) {
    if (address->sa_family == AF_INET) {
        uint32_t ip = ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr);
        return ip >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    }
    if (address->sa_family == AF_INET6) {
        const struct in6_addr *ip = &((const struct sockaddr_in6 *)address)->sin6_addr;
        return IN6_IS_ADDR_LOOPBACK(ip) ||
               (IN6_IS_ADDR_V4MAPPED(ip) && ip->s6_addr[12] == IN_LOOPBACKNET);
    }
    return false;
}
