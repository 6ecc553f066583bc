// The command table. Each command is declared beside its handler, and listed in commands.c.
#ifndef ECSD_COMMAND_COMMANDS_H
#define ECSD_COMMAND_COMMANDS_H

#include "server/command/call.h"

// In the order of the reference page. Ends with NULL.
extern const Command *const COMMANDS[];

#endif
