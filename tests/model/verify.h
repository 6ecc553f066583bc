// Holding the daemon's replies to what the reference world says.
#ifndef ECSD_MODEL_VERIFY_H
#define ECSD_MODEL_VERIFY_H

#include "tests/model/reference.h"
#include "tests/support/peer.h"

// A world in the daemon, and the reference that it must equal.
typedef struct Twin {
    Peer *peer;
    const char *world;
    Reference reference;
} Twin;

World *twin_world(const Twin *twin);

void twin_send(const Twin *twin, Peer *peer, const Op *op);

// Runs an op on both worlds and compares the outcomes. The response dies with the next request.
Response twin_run(Twin *twin, const Op *op);

// Learns the order of the rows, which is needed after each update.
void twin_learn_order(Twin *twin);

// Compares all that a client can see: entities, their order, components, values and counters.
void twin_compare(Twin *twin);

// verify_reply.c
void verify_response(const Op *op, const Outcome *outcome, const Response *response);
void verify_number(const Message *map, const char *key, uint64_t expected);

// The components that a list of terms names, apart from its pairs.
KindSet verify_kinds(List terms);

#endif
