// Finds the daemon and the token that it expects.
#ifndef ECSD_CLIENT_DIAL_H
#define ECSD_CLIENT_DIAL_H

#include "client/c/state.h"

// The way to the daemon, which decides what may be done with a token.
typedef struct Route {
    bool is_loopback; // so the daemon is this machine's, and so is its token file
    bool is_exposed;  // others on the network can read what is sent
} Route;

// Sets client->socket to a connected socket that never blocks, within the client's time-out.
bool dial(EcsdClient *client, const EcsdOptions *options, Route *route);

// Returns the token to send, trimmed, or NULL if there is none; the caller frees it. `source` is
// set to where it came from or should have, for an error message.
char *dial_token(const char *given, bool is_loopback, char *source, size_t source_bytes);

// Fails rather than let a token be read on its way.
bool dial_check_token(EcsdClient *client, const char *token, Route route);

#endif
