// Help, made from the result of `describe`.
#ifndef ECSD_CLI_HELP_H
#define ECSD_CLI_HELP_H

#include "ecsd/value.h"

// The entry called `name` in a list of methods or of parameters, or NULL.
const EcsdValue *help_find(const EcsdValue *entries, const char *name);

// `methods` is NULL if the daemon could not be asked.
void help_print_overview(const EcsdValue *own_commands, const EcsdValue *methods);
void help_print_method(const EcsdValue *method);

#endif
