// A command is `help`, one of ecsctl's own, or else a method of the daemon. ecsctl's own are
// described as `describe` describes methods, so they get the same parsing, help and completion.
#ifndef ECSD_CLI_COMMANDS_H
#define ECSD_CLI_COMMANDS_H

#include "client/cli/session.h"

// ecsctl's own, as a list like Session.methods.
const EcsdValue *commands_describe(void);

// The list that describes a command's parameters, or NULL.
const EcsdValue *commands_find_parameters(const Session *session, const char *name);

// The first word is the command. The others are cut up in place. False after complaining.
bool commands_run(Session *session, char **words, size_t word_count);

#endif
