// A Rig is a daemon without sockets, and one client of it. Each input gets a new one, so that a
// finding depends on that input alone.
#ifndef ECSD_TESTS_FUZZ_RIG_H
#define ECSD_TESTS_FUZZ_RIG_H

#include "server/net/intake.h"
#include "server/persist/image.h"
#include "tests/support/writer.h"

// It must not be moved while it is open.
typedef struct Rig {
    Host host;
    Session session;
    Intake intake;
    msgpack_zone zone; // holds the replies
    Message error;     // of the last rig_call, or nil
} Rig;

// The default world is the one that seeds/world.jsonl builds.
void rig_open(Rig *rig);

// Checks that all memory comes back.
void rig_close(Rig *rig);

// Sends bytes as a socket would, and returns the messages that come back. They last until the rig
// closes. If the requests ask for too long a run, the last replies are missing.
List rig_exchange(Rig *rig, Text bytes);

// Runs one request, and returns its result, or NULL if there was none. The parameters are JSON with
// single quotes, in which '%' stands for `argument`.
const Message *rig_call(Rig *rig, const char *method, const char *json, Text argument);

#define NO_TEXT ((Text){0})

// Checks that the last call succeeded, or met a limit.
void rig_expect_no_fault(const Rig *rig);

Digest rig_digest(Rig *rig, const char *world);

// Runs a call `[method, {parameters}]` from a seed, which must succeed.
void rig_run_seed(Rig *rig, const Message *call);

// What `save` or `export` gives for the default world; NO_TEXT if it met a limit.
Text rig_download(Rig *rig, const char *method);

// Holds the default world to what is promised of any: its snapshot loads as a world with the same
// state, and the same next tick.
void rig_check_world(Rig *rig);

// Packs a call as a request.
void pack_request(Writer *writer, const Message *call);

#endif
