// `ecsctl save|export|load|import FILE [key=value ...]`: a world to and from a file on this
// machine.
#ifndef ECSD_CLI_TRANSFER_H
#define ECSD_CLI_TRANSFER_H

#include "client/cli/session.h"

// If the method is one of these four, takes the file's name out of its words and returns it.
// Otherwise, or if every word is a parameter, returns NULL. `method` is its entry in `describe`.
const char *transfer_take_path(const EcsdValue *method, char **words, size_t *word_count);

// A path of "-" is standard input or output. Returns the call's result, or NULL after complaining.
// A file that is written appears whole and synced, or not at all.
const EcsdValue *transfer_run(Session *session, const char *method, const char *path,
                              const EcsdValue *parameters);

#endif
