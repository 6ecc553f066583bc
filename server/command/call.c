#include "server/command/call.h"

#include "server/base/check.h"
#include "server/base/limits.h"
#include "server/command/commands.h"
#include "server/command/durable.h"
#include "server/command/pins.h"
#include "server/command/session.h"
#include "server/command/watch.h"
#include "server/query/scope.h"

#define YIELD_BYTES MIB

static bool resolve_method(Host *host, const Message *method, const Command **command, Error *err) {
    Text name;
    if (!message_text(method, &name)) {
        return FAIL(err, ECSD_BAD_REQUEST, "the method must be text, got %s",
                    message_summary(method).text);
    }
    if (host->recent_command == NULL || !text_equal(host->recent_command->name, name)) {
        host->recent_command = g_hash_table_lookup(host->methods, &name);
    }
    *command = host->recent_command;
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

static bool is_replayable(const Call *call, const Command *command) {
    const unsigned flags = COMMAND_IN_WORLD | COMMAND_WRITES;
    return call->hosted->is_replaying && (command->flags & (flags | COMMAND_ADMIN)) == flags;
}

static bool check_allowed(const Call *call, const Command *command, Error *err) {
    if (!call->session->is_trusted && !(command->flags & COMMAND_FOR_GUESTS)) {
        return FAIL(err, ECSD_UNAUTHORIZED, "call 'hello' with the daemon's token first");
    }
    if ((command->flags & (COMMAND_WRITES | COMMAND_STEERS)) &&
        !(command->flags & COMMAND_MAY_ONLY_READ) &&
        !grant_check_write(call->session->grant, err)) {
        return false;
    }
    if (call->is_in_batch && !(command->flags & COMMAND_BATCHABLE) &&
        !is_replayable(call, command)) {
        return FAIL(err, ECSD_BAD_REQUEST, "'%s' cannot be part of a batch", command->name.data);
    }
    return true;
}

// A command that names no world is refused unless it is known to be harmless.
static bool check_confinement(const Call *call, const Command *command, const void *args,
                              Error *err) {
    const Grant *grant = call->session->grant;
    if ((command->flags & COMMAND_FOR_ANY_GRANT) || !grant_is_confined(grant)) {
        return true;
    }
    if (command->params.count == 0 || !text_equal(command->params.items->name, TEXT("world"))) {
        return FAIL(err, ECSD_FORBIDDEN,
                    "'%s' is about the whole daemon, and this token is only for some worlds",
                    command->name.data);
    }
    Text name = *(const Text *)args;
    bool is_in_callers_world = call->is_in_batch && name.data == NULL;
    return is_in_callers_world || grant_check_world(grant, world_name_or_default(name), err);
}

bool call_enter_world(Call *call, Text name, Error *err) {
    ClientProfile *profile = &call->session->profile;
    if (call->is_in_batch) {
        call->world->author = profile->id;
        return name.data == NULL || text_equal(name, call->hosted->name) ||
               FAIL(err, ECSD_BAD_REQUEST, "this batch is in world '%.*s', not '%.*s'",
                    TEXT_ARGS(call->hosted->name), TEXT_ARGS(name));
    }
    if (!host_resolve_world(call->host, call->session->grant, name, &call->hosted, err)) {
        return false;
    }
    call->world = &call->hosted->world;
    call->world->author = profile->id;
    call->first_tick = call->world->tick;
    profile_note_world(profile, call->hosted);
    return true;
}

const Param AT_PARAM = PARAM_AT("at", 0, PARAM_INTEGER, OPTIONAL,
                                "Read the world as it was at the end of this tick of its history.");

static bool take_at_param(Arena *arena, Map *params, Integer *at, Error *err) {
    for (size_t i = 0; i < params->count; i++) {
        const msgpack_object_kv *entry = &params->entries[i];
        Text name;
        if (message_text(&entry->key, &name) && text_equal(name, AT_PARAM.name)) {
            msgpack_object_kv *others = ARENA_NEW(arena, msgpack_object_kv, params->count);
            memcpy(others, params->entries, params->count * sizeof *others);
            others[i] = others[params->count - 1];
            *params = (Map){others, params->count - 1};
            return params_decode(&(Params){&AT_PARAM, 1}, (Map){entry, 1}, at, err);
        }
    }
    return true;
}

static bool enter_past(Call *call, uint64_t tick, Error *err) {
    const World *past = NULL;
    if (!history_resolve(&call->hosted->history, tick, &past, err)) {
        return false;
    }
    call->world = world_retain_in(call->arena, past);
    return true;
}

static bool run_command(Call *call, void *args, Error *err) {
    const Command *command = call->command;
    const unsigned flags = COMMAND_IN_WORLD | COMMAND_WRITES;
    return (command->flags & (flags | COMMAND_LOGS_ITSELF)) == flags
               ? call_run_logged(call, command->run, args, err)
               : command->run(call, args, err);
}

static bool run_watched(Call *call, void *args, Error *err) {
    const unsigned flags = COMMAND_WRITES | COMMAND_TICKS | COMMAND_ADMIN;
    if (call->hosted == NULL || call->hosted->watch == NULL || call->is_in_batch ||
        (call->command->flags & flags) != COMMAND_WRITES) {
        return run_command(call, args, err);
    }
    watch_begin_write(call->hosted->watch);
    bool succeeded = run_command(call, args, err);
    watch_end_write(call->hosted->watch, succeeded);
    return succeeded;
}

bool call_dispatch(Call *call, const Message *method, Map params, Error *err) {
    const Command *command = NULL;
    if (!resolve_method(call->host, method, &command, err) || !check_allowed(call, command, err)) {
        return false;
    }
    void *args = arena_allocate_zeroed(call->arena, command->args_bytes);
    Integer at = {0};
    Map own = params;
    if (((command->flags & COMMAND_READS_PAST) && !take_at_param(call->arena, &own, &at, err)) ||
        !params_decode(&command->params, own, args, err)) {
        error_prepend(err, "%s: ", command->name.data);
        return false;
    }
    if (!check_confinement(call, command, args, err) ||
        ((command->flags & COMMAND_IN_WORLD) && !call_enter_world(call, *(Text *)args, err))) {
        return false;
    }
    if (at.given && !enter_past(call, at.value, err)) {
        return false;
    }
    if (pins_are_used(params)) {
        return pins_apply(call, &params, err) && call_dispatch(call, method, params, err);
    }
    call->session->profile.last_method = command->name.data;
    call->command = command;
    call->params = params;
    if (!run_watched(call, args, err)) {
        return false;
    }
    // A read is not logged, so it must leave the counter as a replay would find it.
    if (call->scope != NULL && call->scope->draws > 0 && (command->flags & COMMAND_WRITES)) {
        call->world->random_calls++;
    }
    return true;
}

bool call_dispatch_entry(Call *call, const Message *entry, Error *err) {
    List parts;
    Map params = {0};
    if (!message_list(entry, &parts) || parts.count < 1 || parts.count > 2 ||
        (parts.count == 2 && !message_map(&parts.items[1], &params))) {
        return FAIL(err, ECSD_BAD_REQUEST, "a call is [method, {parameters}], got %s",
                    message_summary(entry).text);
    }
    return call_dispatch(call, parts.items, params, err);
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
