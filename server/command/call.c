#include "server/command/call.h"

#include "server/base/check.h"
#include "server/base/limits.h"
#include "server/command/commands.h"
#include "server/command/pins.h"
#include "server/command/session.h"
#include "server/query/scope.h"

#define YIELD_BYTES MIB

static bool resolve_method(const Host *host, const Message *method, const Command **command,
                           Error *err) {
    Text name;
    if (!message_text(method, &name)) {
        return FAIL(err, ECSD_BAD_REQUEST, "the method must be text, got %s",
                    message_summary(method).text);
    }
    *command = g_hash_table_lookup(host->methods, &name);
    if (*command != NULL) {
        return true;
    }
    error_set(err, ECSD_UNKNOWN_METHOD, "unknown method '%.*s'", TEXT_ARGS(name));
    Suggestion suggestion = {.typed = name};
    for (const Command *const *known = COMMANDS; *known != NULL; known++) {
        suggestion_offer(&suggestion, (*known)->name);
    }
    suggestion_append(&suggestion, err);
    return false;
}

static bool check_allowed(const Call *call, const Command *command, Error *err) {
    if (!call->session->is_trusted && !(command->flags & COMMAND_FOR_GUESTS)) {
        return FAIL(err, ECSD_UNAUTHORIZED, "call 'hello' with the daemon's token first");
    }
    if (call->is_in_batch && !(command->flags & COMMAND_BATCHABLE)) {
        return FAIL(err, ECSD_BAD_REQUEST, "'%s' cannot be part of a batch", command->name.data);
    }
    return true;
}

static bool enter_world(Call *call, Text name, Error *err) {
    if (call->is_in_batch) {
        return name.data == NULL || text_equal(name, call->hosted->name) ||
               FAIL(err, ECSD_BAD_REQUEST, "this batch is in world '%.*s', not '%.*s'",
                    TEXT_ARGS(call->hosted->name), TEXT_ARGS(name));
    }
    if (!host_resolve_world(call->host, name, &call->hosted, err)) {
        return false;
    }
    call->world = &call->hosted->world;
    return true;
}

bool call_dispatch(Call *call, const Message *method, Map params, Error *err) {
    const Command *command = NULL;
    if (!resolve_method(call->host, method, &command, err) || !check_allowed(call, command, err)) {
        return false;
    }
    void *args = arena_allocate_zeroed(call->arena, command->args_bytes);
    if (!params_decode(&command->params, params, args, err)) {
        error_prepend(err, "%s: ", command->name.data);
        return false;
    }
    if ((command->flags & COMMAND_IN_WORLD) && !enter_world(call, *(Text *)args, err)) {
        return false;
    }
    if (pins_are_used(params)) {
        return pins_apply(call, &params, err) && call_dispatch(call, method, params, err);
    }
    if (!command->run(call, args, err)) {
        return false;
    }
    // A read is not logged, so it must leave the counter as a replay would find it.
    if (call->scope != NULL && call->scope->draws > 0 && (command->flags & COMMAND_WRITES)) {
        call->world->random_calls++;
    }
    return true;
}

msgpack_packer *call_result(Call *call) {
    msgpack_packer *packer = &call->outbox->packer;
    if (!call->has_result && !call->is_in_batch) {
        rpc_begin_response(packer, call->msgid);
        msgpack_pack_nil(packer);
    }
    call->has_result = true;
    return packer;
}

void call_return_count(Call *call, size_t count) {
    msgpack_packer *packer = call_result(call);
    msgpack_pack_map(packer, 1);
    pack_number_entry(packer, "count", count);
}

bool call_check_notifiable(const Call *call, const char *what, Error *err) {
    return !call->session->speaks_json ||
           FAIL(err, ECSD_BAD_REQUEST,
                "%s sends notifications, which POST cannot carry; use TCP or the WebSocket", what);
}

bool call_admit_reply(const Call *call, size_t more_bytes, Error *err) {
    // Asking for what is queued as well keeps many small additions from passing as trifles.
    return pool_admit(&call->host->pool, DEMAND_SCRATCH,
                      outbox_own_bytes(call->outbox) + more_bytes, err);
}

bool call_should_yield(const Call *call) {
    return outbox_own_bytes(call->outbox) >= YIELD_BYTES;
}

void call_continue(Call *call, Handler *continuation, void *state) {
    CHECK(!call->is_in_batch);
    call->continuation = continuation;
    call->state = state;
}

bool call_check_world(const Call *call, Error *err) {
    return !call->hosted->is_dropped ||
           FAIL(err, ECSD_UNKNOWN_WORLD, "world '%.*s' was dropped while the command ran",
                TEXT_ARGS(call->hosted->name));
}
