// A Connection is one client: it moves bytes between a transport (transport.h) and a
// session. Whatever it does wrong costs only itself: unread replies stop its requests, and its
// buffers count against the memory budget.
#ifndef ECSD_NET_CONNECTION_H
#define ECSD_NET_CONNECTION_H

#include "server/net/server.h"

// This many connections beyond the limit are kept long enough to be told so.
#define SURPLUS_CONNECTIONS 32

// The two halves of a turn, for a connection in the ready queue: run its requests; then leave the
// queue, send the replies, and rejoin it if there is more to do.
void connection_run(Connection *connection);
void connection_end_turn(Connection *connection);

// Runs no more requests, and closes once the replies are sent or the client stops reading.
void connection_finish(Connection *connection);

// Closes now and frees the unsent replies. The struct, and its worlds, go later in the turn.
void connection_close(Connection *connection);

// Frees buffers that were not needed since the last call.
void connection_tidy(Connection *connection);

// Frees the buffers that are not needed now. If the client has stalled, in the middle of a large
// request or reply, returns how much it is keeping; otherwise 0.
size_t connection_give_back(Connection *connection);

#endif
