#include "server/net/intake.h"

#include <time.h>

#include "server/base/limits.h"

// With this much unsent, a connection's requests wait.
#define BACKLOG_BYTES (4 * MIB)
#define MOST_FRAMES_IN_TURN 2048

static const FrameLimits TRUSTED_LIMITS = {LIMIT_FRAME_BYTES, LIMIT_FRAME_VALUES};
static const FrameLimits GUEST_LIMITS = {LIMIT_GUEST_FRAME_BYTES, LIMIT_GUEST_FRAME_VALUES};

void intake_init(Intake *intake, Pool *pool) {
    *intake = (Intake){0};
    inbox_init(&intake->inbox, pool);
    frame_scanner_reset(&intake->scanner);
}

// Changes every few milliseconds, and is cheap enough to read after each request.
static long coarse_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void explain_refusal(const Session *session, FrameStatus status, Error *err) {
    if (status == FRAME_MALFORMED) {
        error_set(err, ECSD_BAD_REQUEST, "the request is not MessagePack");
    } else if (!session->is_trusted) {
        error_set(err, ECSD_UNAUTHORIZED, "call 'hello' with the daemon's token first");
    } else if (status == FRAME_TOO_LARGE) {
        error_set(err, ECSD_LIMIT, "a request has at most %zu bytes", LIMIT_FRAME_BYTES);
    } else if (status == FRAME_TOO_MANY_VALUES) {
        error_set(err, ECSD_LIMIT,
                  "a request has at most %zu values in its lists and maps; send "
                  "columns as bins",
                  LIMIT_FRAME_VALUES);
    } else {
        error_set(err, ECSD_LIMIT, "a request is nested at most %d deep", FRAME_MAX_DEPTH);
    }
}

static void drop_scanned_bytes(Intake *intake) {
    size_t bytes = MIN(intake->scanner.bytes, inbox_pending(&intake->inbox).size);
    inbox_consume(&intake->inbox, bytes);
    intake->scanner.bytes -= bytes;
}

static IntakeState wait_for_bytes(Intake *intake, Session *session) {
    Error err;
    if (intake->is_skipping) {
        drop_scanned_bytes(intake);
    }
    if (inbox_make_room(&intake->inbox, intake->scanner.bytes, &err)) {
        return INTAKE_NEEDS_BYTES;
    }
    // The framing is sound, so the connection and its worlds can stay.
    intake->is_skipping = session_refuse(session, inbox_pending(&intake->inbox), &err);
    return intake->is_skipping ? INTAKE_NEEDS_TURN : INTAKE_BROKEN;
}

// Returns INTAKE_NEEDS_TURN if it got anywhere.
static IntakeState run_frame(Intake *intake, Session *session) {
    FrameScanner *scanner = &intake->scanner;
    Text pending = inbox_pending(&intake->inbox);
    FrameStatus status = (intake->is_skipping ? frame_scan_value : frame_scan)(
        scanner, pending.data, pending.size, session->is_trusted ? &TRUSTED_LIMITS : &GUEST_LIMITS);
    if (status == FRAME_PARTIAL) {
        return wait_for_bytes(intake, session);
    }
    if (status != FRAME_COMPLETE) {
        if (!intake->is_skipping) {
            Error err;
            explain_refusal(session, status, &err);
            session_refuse(session, pending, &err);
        }
        return INTAKE_BROKEN;
    }
    if (!intake->is_skipping &&
        !session_receive(session, (Text){pending.data, scanner->bytes}, scanner->values)) {
        return INTAKE_BROKEN;
    }
    inbox_consume(&intake->inbox, scanner->bytes);
    frame_scanner_reset(scanner);
    intake->is_skipping = false;
    return INTAKE_NEEDS_TURN;
}

IntakeState intake_run(Intake *intake, Session *session) {
    if (session_can_tell_news(session)) {
        session_tell_news(session);
    }
    if (session_can_resume(session)) {
        session_resume(session);
    }
    long started = coarse_time();
    for (int frames = 0; frames < MOST_FRAMES_IN_TURN && coarse_time() == started; frames++) {
        if (session_is_suspended(session)) {
            return session_can_resume(session) ? INTAKE_NEEDS_TURN : INTAKE_NEEDS_READER;
        }
        if (outbox_bytes(&session->outbox) >= BACKLOG_BYTES) {
            return INTAKE_NEEDS_READER;
        }
        IntakeState state = run_frame(intake, session);
        if (state != INTAKE_NEEDS_TURN) {
            return state;
        }
    }
    return INTAKE_NEEDS_TURN;
}
