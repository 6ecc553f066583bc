// The world that `ecsd --demo` starts with, made by ordinary commands.
#ifndef ECSD_COMMAND_DEMO_H
#define ECSD_COMMAND_DEMO_H

#include "server/command/host.h"

// Adds the running `memory` world "demo", unless a world has that name already.
bool demo_start(Host *host, Error *err);

#endif
