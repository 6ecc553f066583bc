#include "server/command/session.h"

#include "server/base/check.h"
#include "server/command/follower.h"
#include "server/command/pins.h"

void session_open(Session *session, Host *host, bool is_trusted) {
    *session = (Session){
        .host = host, .is_trusted = is_trusted, .grant = is_trusted ? &host->full_grant : NULL};
    outbox_init(&session->outbox, &host->pool);
    host->counters.connections++;
    session->profile = (ClientProfile){.id = ++host->counters.connections_total,
                                       .link.data = session,
                                       .opened_ns = host->options.clock_ns()};
    g_queue_push_tail_link(&host->sessions, &session->profile.link);
}

// A suspended call takes the host's arena with it, and keeps its world's name alive.
static void suspend(Session *session, const Call *call) {
    Host *host = session->host;
    session->suspended = *call;
    host->arena = g_new0(Arena, 1);
    host->arena->pool = &host->pool;
    if (call->hosted != NULL) {
        call->hosted->holders++;
    }
}

static void end_suspension(Session *session) {
    Call *call = &session->suspended;
    arena_destroy(call->arena);
    g_free(call->arena);
    if (call->hosted != NULL) {
        hosted_release(call->hosted);
    }
    *call = (Call){0};
}

void session_abandon_replies(Session *session) {
    if (session_is_suspended(session)) {
        end_suspension(session);
    }
    receipts_clear(session);
    outbox_clear(&session->outbox);
}

static void release_holdings(Session *session) {
    while (session->followers.length > 0) {
        follower_free(session->followers.head->data);
    }
    pins_release(session);
    upload_clear(&session->upload);
}

void session_authorize(Session *session, const Grant *grant) {
    session->is_trusted = grant != NULL;
    if (grant != NULL && grant != session->grant) {
        release_holdings(session);
        session->grant = grant;
    }
}

void session_close(Session *session) {
    session_abandon_replies(session);
    release_holdings(session);
    while (session->worlds != NULL) {
        host_drop_world(session->host, session->worlds->data);
    }
    roster_note_departure(&session->host->roster, session->profile.id);
    g_queue_unlink(&session->host->sessions, &session->profile.link);
    profile_clear(&session->profile);
    session->host->counters.connections--;
}

void session_respond_with_error(Session *session, uint64_t msgid, const Error *err) {
    msgpack_packer *packer = &session->outbox.packer;
    rpc_begin_response(packer, msgid);
    msgpack_pack_array(packer, err->line > 0 ? 3 : 2);
    pack_string(packer, ecsd_code_name(err->code));
    pack_string(packer, err->message);
    if (err->line > 0) {
        msgpack_pack_map(packer, 2);
        pack_number_entry(packer, "line", err->line);
        pack_number_entry(packer, "column", err->column);
    }
    msgpack_pack_nil(packer);
    session->host->counters.errors++;
}

void session_tell_news(Session *session) {
    session->has_news = false;
    for (GList *link = session->followers.head, *next = NULL; link != NULL; link = next) {
        next = link->next;
        follower_deliver(link->data);
    }
}

// Completes the response, unless the call goes on later. `queued_bytes` is what the outbox held
// before the handler ran.
static void conclude(Call *call, bool succeeded, size_t queued_bytes, const Error *err) {
    if (!succeeded) {
        call->continuation = NULL;
        outbox_truncate(call->outbox, queued_bytes);
        session_respond_with_error(call->session, call->msgid, err);
    } else if (call->continuation == NULL && !call->has_result) {
        msgpack_pack_nil(call_result(call));
    }
}

// A refusal waits for the disk too: it may tell of a write that is not kept yet.
static void withhold_reply(Call *call, size_t queued_bytes) {
    // The rest of a long read comes from what it retained, which its start has waited for.
    if (call->hosted != NULL && hosted_needs_receipts(call->hosted) && !call->has_told &&
        outbox_bytes(call->outbox) > queued_bytes) {
        call->has_told = true;
        bool has_ticked = call->hosted->world.tick != call->first_tick;
        receipts_add(call->session, call->hosted->log,
                     (Telling){queued_bytes, call->continuation == NULL, call->msgid,
                               .insists = has_ticked});
    }
}

// Puts the news ahead of what a call has just queued, which starts a message. So a client that has
// the response to its `update` has that tick's notifications too. Returns the new start.
static size_t tell_news_before(Session *session, size_t queued_bytes) {
    Outbox *reply = outbox_new(session->outbox.pool);
    outbox_move_tail(reply, &session->outbox, queued_bytes);
    session_tell_news(session);
    queued_bytes = outbox_bytes(&session->outbox);
    outbox_append(&session->outbox, reply);
    outbox_free(reply);
    return queued_bytes;
}

// Readies what a call has just queued to be sent. If it `had_result`, that is inside its response.
static void post_reply(Call *call, size_t queued_bytes, bool had_result) {
    Session *session = call->session;
    if (session->has_news && !had_result && !call->answers_first &&
        queued_bytes < NEWS_BACKLOG_BYTES) {
        queued_bytes = tell_news_before(session, queued_bytes);
    }
    withhold_reply(call, queued_bytes);
    if (call->answers_first && session_can_tell_news(session)) {
        session_tell_news(session);
    }
}

static bool decode_params(List request, Map *params, Error *err) {
    List list;
    *params = (Map){0};
    if (request.count != 4 || !message_list(&request.items[3], &list) || list.count > 1 ||
        (list.count == 1 && !message_map(list.items, params))) {
        return FAIL(err, ECSD_BAD_REQUEST,
                    "a request is [0, msgid, method, [{named parameters}]], with [] for no "
                    "parameters");
    }
    return true;
}

static void run_request(Session *session, List request, uint64_t msgid) {
    Host *host = session->host;
    Call call = {host, session, &session->outbox, host->arena, .msgid = msgid};
    size_t queued_bytes = outbox_bytes(call.outbox);
    Map params;
    Error err;
    bool succeeded = decode_params(request, &params, &err) &&
                     call_dispatch(&call, &request.items[2], params, &err);
    conclude(&call, succeeded, queued_bytes, &err);
    post_reply(&call, queued_bytes, false);
    if (call.continuation != NULL) {
        suspend(session, &call);
    } else {
        arena_reset(call.arena);
    }
    host->counters.commands++;
    session->profile.commands++;
}

bool session_run(Session *session, const Message *message) {
    List parts;
    uint64_t kind = 0;
    uint64_t msgid = 0;
    if (!message_list(message, &parts) || parts.count < 2 ||
        !message_unsigned(parts.items, &kind)) {
        return false;
    }
    if (kind == RPC_REQUEST && message_unsigned(&parts.items[1], &msgid)) {
        run_request(session, parts, msgid);
        return true;
    }
    return kind == RPC_NOTIFICATION && parts.count == 3;
}

bool session_receive(Session *session, Text frame, size_t values) {
    Host *host = session->host;
    size_t unpacked_bytes = values * sizeof(Message);
    Error err;
    if (!pool_admit(&host->pool, DEMAND_SCRATCH, unpacked_bytes, &err)) {
        return session_refuse(session, frame, &err);
    }
    pool_charge(&host->pool, unpacked_bytes);
    Message message;
    bool is_rpc = msgpack_unpack(frame.data, frame.size, NULL, &host->zone, &message) ==
                      MSGPACK_UNPACK_SUCCESS &&
                  session_run(session, &message);
    msgpack_zone_clear(&host->zone);
    pool_refund(&host->pool, unpacked_bytes);
    return is_rpc;
}

bool session_refuse(Session *session, Text frame_start, const Error *err) {
    uint64_t msgid = 0;
    if (!rpc_peek_request(frame_start.data, frame_start.size, &msgid)) {
        return false;
    }
    session_respond_with_error(session, msgid, err);
    return true;
}

void session_resume(Session *session) {
    Call *call = &session->suspended;
    Handler *continuation = call->continuation;
    size_t queued_bytes = outbox_bytes(call->outbox);
    bool had_result = call->has_result;
    call->continuation = NULL;
    if (call->hosted != NULL) {
        call->hosted->world.author = session->profile.id;
    }
    Error err;
    bool succeeded = continuation(call, call->state, &err);
    CHECK(succeeded || !had_result);
    conclude(call, succeeded, queued_bytes, &err);
    post_reply(call, queued_bytes, had_result);
    if (call->continuation == NULL) {
        end_suspension(session);
    }
}
