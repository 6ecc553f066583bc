// Sends requests and waits for their replies, one at a time or in a pipeline.
#ifndef ECSD_CLIENT_EXCHANGE_H
#define ECSD_CLIENT_EXCHANGE_H

#include "client/c/state.h"

// Finishes and queues the request. Outside a pipeline it also waits, and says if the call
// succeeded.
bool exchange_submit(EcsdRequest *request, Pending pending);

#endif
