// The daemon's own token is a secret in a text file that only its owner can read. Further tokens
// are in a grants file, which the user writes.
#ifndef ECSD_NET_TOKEN_H
#define ECSD_NET_TOKEN_H

#include "server/command/grant.h"

// Reads the token, making the file first if it is missing. The caller frees *token with g_free.
bool token_ensure(const char *path, char **token, Error *err);

// As grants_parse, from a file.
bool token_read_grants(const char *path, Text own_token, GArray **grants, Error *err);

#endif
