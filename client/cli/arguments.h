// Turns words such as `count=3`, `data.hp=100` and `calls@file.json` into a request's parameters.
#ifndef ECSD_CLI_ARGUMENTS_H
#define ECSD_CLI_ARGUMENTS_H

#include "client/cli/kept.h"
#include "ecsd/value.h"

// Packs the map of parameters. `method` is its entry in `describe`, which says how to read each
// value, or NULL. The words are cut up in place. False after complaining.
bool arguments_pack(const EcsdValue *method, char **words, size_t word_count, Kept *parameters);

#endif
