// A connection, and the commands that ecsctl runs on it. A command that fails has complained.
#ifndef ECSD_CLI_SESSION_H
#define ECSD_CLI_SESSION_H

#include "client/cli/kept.h"
#include "ecsd/ecsd.h"

typedef struct Session {
    bool json;
    EcsdClient *client;
    Kept description;
    const EcsdValue *methods; // within `description`
} Session;

// Connects, and fetches the daemon's description.
bool session_open(Session *session, const EcsdOptions *options, EcsdError *err);
void session_close(Session *session);

bool session_help(Session *session, const char *method);

// Calls a method with key=value words, and prints its result.
bool session_call(Session *session, const char *method, char **words, size_t word_count);

#endif
