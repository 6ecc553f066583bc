// Worlds that tick by themselves. Tick number N of a run is due N / hz seconds after its start, so
// lateness never adds up. The host has no timer: whoever runs it asks when to come back.
#ifndef ECSD_COMMAND_PACE_H
#define ECSD_COMMAND_PACE_H

#include "server/command/host.h"

// An `hz` of 0 pauses the world.
void pace_set(Host *host, HostedWorld *hosted, double hz);

// Runs the ticks that are due, for about a millisecond at most.
void pace_run_due(Host *host);

// How long until a tick is due. Some world must be running.
uint64_t pace_wait_ns(const Host *host);

#endif
