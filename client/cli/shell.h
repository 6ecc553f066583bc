// Runs the commands on standard input: from a terminal with editing, history and completion, and
// from a file or a pipe until the first one fails.
#ifndef ECSD_CLI_SHELL_H
#define ECSD_CLI_SHELL_H

#include "client/cli/session.h"

bool shell_run(Session *session);

#endif
