// What each HTTP request gets. Both functions are called once its headers have been read.
#ifndef ECSD_NET_HTTP_ROUTES_H
#define ECSD_NET_HTTP_ROUTES_H

#include "server/net/http/client.h"

void route_request(HttpClient *client, Text path);

// Returns whether the socket may become a WebSocket. If not, the refusal has been sent.
bool route_upgrade(HttpClient *client);

#endif
