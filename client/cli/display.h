// Prints any method's result for people, going by its shape alone: a map as names and values, a
// list of maps as a table, and a query's slices or rows as a row for each entity.
#ifndef ECSD_CLI_DISPLAY_H
#define ECSD_CLI_DISPLAY_H

#include "ecsd/value.h"

void display_result(const EcsdValue *result);

// Prints a subscription's delta: its tick, the ids that left, and tables of the other rows.
void display_delta(const EcsdValue *delta, const EcsdValue *fields);

// Prints a result or a notification as one line of JSON. `fields` gives its types, and may be NULL.
void display_json(const EcsdValue *result, const EcsdValue *fields);

#endif
