// The loop's part in storage: it runs the data directory's jobs on libuv's threads, and sees that
// writes which nobody waits for are synced within a second.
#ifndef ECSD_NET_STORING_H
#define ECSD_NET_STORING_H

#include "server/net/server.h"

// Call it after running commands or ticks, and before sending their replies.
void storing_commit(Server *server);

#endif
