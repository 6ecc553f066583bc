// A connection, and the calls that ecsctl makes on it. A call that fails has complained.
#ifndef ECSD_CLI_SESSION_H
#define ECSD_CLI_SESSION_H

#include "client/cli/kept.h"
#include "ecsd/ecsd.h"

typedef struct Session {
    EcsdOptions options;
    bool json;
    EcsdClient *client;
    Kept description;
    const EcsdValue *methods; // within `description`
} Session;

// Connects and fetches the daemon's description, unless the connection is there and sound.
bool session_ensure_open(Session *session, EcsdError *err);
void session_close(Session *session);

// Complains of the client's last call. Returns false.
bool session_complain(const Session *session);

// Starts a request with these parameters, apart from `stream`.
EcsdRequest *session_request(const Session *session, const char *method,
                             const EcsdValue *parameters);

// Calls a method, and prints its result.
bool session_call(Session *session, const char *method, const EcsdValue *parameters);

// The same for a method whose data is in a file: see transfer.h.
bool session_transfer(Session *session, const char *method, const char *path,
                      const EcsdValue *parameters);

#endif
