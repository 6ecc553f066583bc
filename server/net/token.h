// The token is a secret in a text file that only its owner can read.
#ifndef ECSD_NET_TOKEN_H
#define ECSD_NET_TOKEN_H

#include "server/base/error.h"

// Reads the token, making the file first if it is missing. The caller frees *token with g_free.
bool token_ensure(const char *path, char **token, Error *err);

#endif
