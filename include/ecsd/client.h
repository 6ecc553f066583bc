// A client is one connection to a daemon. Use it from one thread at a time.
//
// A call that fails returns false or NULL, and ecsd_error says why. The library never aborts,
// prints or raises a signal. A callback may read values and slices, but may not make calls on its
// client.
#ifndef ECSD_CLIENT_H
#define ECSD_CLIENT_H

#include "ecsd/types.h"
#include "ecsd/value.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct EcsdClient EcsdClient;

typedef struct EcsdError {
    EcsdCode code;  // after ECSD_CONNECTION every call fails: close the client and connect again
    size_t request; // in a pipeline, the place of the call that failed, from 0
    char message[768];
} EcsdError;

// Zero is the default for each member.
typedef struct EcsdOptions {
    // tcp://HOST:PORT, HOST:PORT, tls://HOST:PORT, unix:///PATH or unix:PATH. Default: $ECSD_URL,
    // then ECSD_DEFAULT_ADDRESS.
    const char *url;
    // Default: $ECSD_TOKEN, then, for a loopback address only, $XDG_STATE_HOME/ecsd/token.
    // Beyond loopback it is sent only over TLS.
    const char *token;
    // For tls://, a PEM file of the certificate authorities to trust. Default: $ECSD_CA_FILE, then
    // the system's.
    const char *ca_file;
    // What the daemon calls this client.
    const char *name;
    // The longest that a call waits while the daemon neither reads nor writes. A time-out ends the
    // connection. Default: 10 seconds to connect, and no limit after that.
    int timeout_ms;
    // Sleep at once when a reply is not there yet. By default a call first polls for up to 100 us,
    // which spends CPU time to save a wake-up.
    bool never_spin;
} EcsdOptions;

// Connects and authenticates. `options` and `err` may be NULL.
EcsdClient *ecsd_connect(const EcsdOptions *options, EcsdError *err);

// Closes and frees the client, which may be NULL. An unfinished pipeline is abandoned.
void ecsd_close(EcsdClient *client);

// Why the last call failed; in a pipeline, why the first one to fail did.
const EcsdError *ecsd_error(const EcsdClient *client);

// Replaces EcsdOptions.timeout_ms; 0 is no limit.
void ecsd_set_timeout(EcsdClient *client, int timeout_ms);

// From here to ecsd_pipeline_end, calls return true as soon as they are queued. What a call reads
// may be reused once it returns. What it writes (ids, counts, arrays) must last, and is filled in,
// by the end of the pipeline. A pipeline may be of any length, in bounded memory.
void ecsd_pipeline_begin(EcsdClient *client);

// Sends what is queued, without waiting for the replies. False if the connection failed.
bool ecsd_flush(EcsdClient *client);

// Waits for every reply. False if any call failed; the others still took effect.
bool ecsd_pipeline_end(EcsdClient *client);

typedef void EcsdOnNotification(void *context, const char *name, const EcsdValue *contents);

// Sets what is called for each notification, during any call or ecsd_poll. NULL drops them.
void ecsd_on_notification(EcsdClient *client, EcsdOnNotification *callback, void *context);

// Sends what is queued, waits up to `wait_ms` (-1: for ever) for a message, and handles those that
// have arrived. False if the connection failed.
bool ecsd_poll(EcsdClient *client, int wait_ms);

// The socket, for an event loop; -1 once the connection has failed. Any call may read ahead, so
// call ecsd_poll(client, 0) before the loop sleeps, as well as when the socket is readable.
int ecsd_socket(const EcsdClient *client);

#ifdef __cplusplus
}
#endif

#endif
