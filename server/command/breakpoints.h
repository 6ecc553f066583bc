// A breakpoint is a match that pauses a running world when it goes from empty to not empty. It is
// kept as it was sent and read afresh for each check, so it follows whatever happens to the world's
// components and names.
#ifndef ECSD_COMMAND_BREAKPOINTS_H
#define ECSD_COMMAND_BREAKPOINTS_H

#include "server/command/host.h"

// Notes which match already, as a run starts.
void breakpoints_prime(Host *host, HostedWorld *hosted);

// Says, after a tick of a run, whether the world must pause.
bool breakpoints_check(Host *host, HostedWorld *hosted);

#endif
