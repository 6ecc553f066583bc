#include "server/net/intake.h"

#include <time.h>

#include "server/base/limits.h"
#include "server/command/lookahead.h"

// With this much unsent, a connection's requests wait.
#define BACKLOG_BYTES (4 * MIB)
#define MOST_RUNS_IN_TURN 256

static const FrameLimits TRUSTED_LIMITS = {LIMIT_FRAME_BYTES, LIMIT_FRAME_VALUES};
static const FrameLimits GUEST_LIMITS = {LIMIT_GUEST_FRAME_BYTES, LIMIT_GUEST_FRAME_VALUES};
static const FrameLimits SMALL_LIMITS = {2 * KIB, 128};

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

static IntakeState state_between_frames(const Session *session) {
    if (session_is_suspended(session)) {
        return session_can_resume(session) ? INTAKE_NEEDS_TURN : INTAKE_NEEDS_READER;
    }
    return outbox_bytes(&session->outbox) >= BACKLOG_BYTES ? INTAKE_NEEDS_READER
                                                           : INTAKE_NEEDS_TURN;
}

static bool may_go_on(const Session *session, long started) {
    return !session_is_suspended(session) && outbox_bytes(&session->outbox) < BACKLOG_BYTES &&
           coarse_time() == started;
}

// The small, complete frames at the front of the inbox, unpacked together to look ahead in them.
typedef struct SmallFrames {
    Message messages[MOST_LOOKAHEAD];
    size_t sizes[MOST_LOOKAHEAD];
    size_t count;
} SmallFrames;

static void unpack_small_frames(Text pending, msgpack_zone *zone, SmallFrames *frames) {
    for (frames->count = 0; frames->count < MOST_LOOKAHEAD; frames->count++) {
        FrameScanner scanner;
        frame_scanner_reset(&scanner);
        if (frame_scan(&scanner, pending.data, MIN(pending.size, SMALL_LIMITS.bytes),
                       &SMALL_LIMITS) != FRAME_COMPLETE ||
            msgpack_unpack(pending.data, scanner.bytes, NULL, zone,
                           &frames->messages[frames->count]) != MSGPACK_UNPACK_SUCCESS) {
            return;
        }
        frames->sizes[frames->count] = scanner.bytes;
        pending = (Text){pending.data + scanner.bytes, pending.size - scanner.bytes};
    }
}

// Returns INTAKE_NEEDS_TURN if it got anywhere.
static IntakeState run_frames(Intake *intake, Session *session, long started) {
    Host *host = session->host;
    SmallFrames frames;
    frames.count = 0;
    if (session->is_trusted && !intake->is_skipping && intake->scanner.values == 0) {
        unpack_small_frames(inbox_pending(&intake->inbox), &host->zone, &frames);
    }
    if (frames.count == 0) {
        return run_frame(intake, session);
    }
    if (frames.count > 1) {
        lookahead_prefetch(host, frames.messages, frames.count);
    }
    bool is_rpc = true;
    for (size_t i = 0; i < frames.count && is_rpc && (i == 0 || may_go_on(session, started)); i++) {
        is_rpc = session_run(session, &frames.messages[i]);
        inbox_consume(&intake->inbox, frames.sizes[i]);
    }
    msgpack_zone_clear(&host->zone);
    return is_rpc ? INTAKE_NEEDS_TURN : INTAKE_BROKEN;
}

IntakeState intake_run(Intake *intake, Session *session) {
    if (session_can_tell_news(session)) {
        session_tell_news(session);
    }
    if (session_can_resume(session)) {
        session_resume(session);
    }
    long started = coarse_time();
    for (int runs = 0; runs < MOST_RUNS_IN_TURN && may_go_on(session, started); runs++) {
        IntakeState state = run_frames(intake, session, started);
        if (state != INTAKE_NEEDS_TURN) {
            return state;
        }
    }
    return state_between_frames(session);
}
