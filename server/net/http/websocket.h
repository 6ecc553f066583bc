// A WebSocket carries the same bytes as TCP. Its binary messages are pieces of one stream, and
// where one ends means nothing.
#ifndef ECSD_NET_HTTP_WEBSOCKET_H
#define ECSD_NET_HTTP_WEBSOCKET_H

#include "server/net/http/client.h"

void websocket_update_reading(HttpClient *client);
void websocket_send(HttpClient *client);
void websocket_shut_down(HttpClient *client);

// Returns false to have libwebsockets start the closing handshake.
bool websocket_receive(HttpClient *client, Text bytes);

#endif
