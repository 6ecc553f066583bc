// Hands each message from the daemon to whoever awaits it.
#ifndef ECSD_CLIENT_RECEIVE_H
#define ECSD_CLIENT_RECEIVE_H

#include "client/c/state.h"

// Waits for one reply or notification and handles it. A refused request only sets the client's
// error; false means that the connection failed.
bool receive_message(EcsdClient *client);

// Fills in the code and the message from [code, message, details?].
void receive_decode_error(const EcsdValue *error, EcsdError *err);

#endif
