// `ecsctl top`: the daemon's worlds and clients, the busiest first, refreshed until the user
// leaves. Without a terminal it prints one report.
#ifndef ECSD_CLI_TOP_H
#define ECSD_CLI_TOP_H

#include "client/cli/session.h"

bool top_run(Session *session, const EcsdValue *parameters);

#endif
