// A request about one entity spends most of its time waiting for memory: for the entity's slot, and
// then for its row. When requests are pipelined, looking ahead lets those waits overlap.
#ifndef ECSD_COMMAND_LOOKAHEAD_H
#define ECSD_COMMAND_LOOKAHEAD_H

#include "server/command/host.h"

#define MOST_LOOKAHEAD 32

// Prefetches what these messages are likely to touch, guessing that they are for the world that was
// used last. They need not be valid, and nothing changes.
void lookahead_prefetch(const Host *host, const Message *messages, size_t count);

#endif
