// An Intake turns a stream of bytes into a session's requests: it finds each frame's end, within
// the limits, and runs it. It is the same for every transport that carries MessagePack-RPC.
#ifndef ECSD_NET_INTAKE_H
#define ECSD_NET_INTAKE_H

#include "proto/frame.h"
#include "server/command/session.h"
#include "server/net/inbox.h"

typedef struct Intake {
    Inbox inbox;
    FrameScanner scanner;
    bool is_skipping; // the rest of a frame that was refused for lack of memory
} Intake;

typedef enum IntakeState {
    INTAKE_NEEDS_BYTES,  // the inbox has room for them
    INTAKE_NEEDS_TURN,   // there is more to do, but other clients come first
    INTAKE_NEEDS_READER, // the client must read its replies before more are made
    INTAKE_BROKEN,       // the connection must close, once its replies are sent
} IntakeState;

void intake_init(Intake *intake, Pool *pool);

// Runs the session's suspended call and then its complete frames, for a few milliseconds or one
// command, whichever is longer.
IntakeState intake_run(Intake *intake, Session *session);

#endif
