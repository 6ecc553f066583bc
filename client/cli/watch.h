// `ecsctl watch`: subscribes to a match, and prints each delta.
#ifndef ECSD_CLI_WATCH_H
#define ECSD_CLI_WATCH_H

#include "client/cli/session.h"

// Runs until it is interrupted, has printed `count` deltas, or the daemon ends it.
bool watch_run(Session *session, const EcsdValue *parameters);

#endif
