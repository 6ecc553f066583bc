// Prints any method's result for people, going by its shape alone: a map as names and values, a
// list of maps as a table, and a query's slices or rows as a row for each entity.
#ifndef ECSD_CLI_DISPLAY_H
#define ECSD_CLI_DISPLAY_H

#include "ecsd/value.h"

void display_result(const EcsdValue *result);

#endif
