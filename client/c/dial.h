// Finds the daemon and the token that it expects.
#ifndef ECSD_CLIENT_DIAL_H
#define ECSD_CLIENT_DIAL_H

#include "client/c/state.h"

// Sets client->socket to a connected socket that never blocks, within the client's time-out.
bool dial(EcsdClient *client, const char *url, bool *is_loopback);

// Returns the token to send, trimmed, or NULL if there is none; the caller frees it. `source` is
// set to where it came from or should have, for an error message.
char *dial_token(const char *given, bool is_loopback, char *source, size_t source_bytes);

#endif
