// Several commands as one. The world is retained first, so undoing them is putting it back.
// Its writes are logged one by one, but in the same record, which a crash keeps or loses whole.
#include "server/base/limits.h"
#include "server/command/commands.h"
#include "server/command/durable.h"

typedef struct BatchArgs {
    Text world;
    List calls;
} BatchArgs;

static bool run_one(const Call *batch, const Message *entry, Error *err) {
    Call call = *batch;
    call.is_in_batch = true;
    call.has_result = false;
    ArenaMark mark = arena_mark(call.arena);
    if (!call_dispatch_entry(&call, entry, err)) {
        return false;
    }
    if (!call.has_result) {
        msgpack_pack_nil(call_result(&call));
    }
    arena_rewind(call.arena, mark);
    return call_admit_reply(&call, 0, err);
}

// Nobody else is served while a batch runs, and its replies keep all that its later ticks replace.
static bool check_may_go_on(const Call *call, uint64_t deadline_ns, size_t most_bytes, Error *err) {
    Pool *pool = &call->host->pool;
    if (call->host->options.clock_ns() > deadline_ns) {
        return FAIL(err, ECSD_LIMIT, "a batch runs for at most %d ms; split it", LIMIT_BATCH_MS);
    }
    return pool_reclaim_down_to(pool, most_bytes) || pool_refuse(pool, DEMAND_SCRATCH, 0, err);
}

static bool batch(Call *call, void *arguments, Error *err) {
    const BatchArgs *args = arguments;
    const Pool *pool = &call->host->pool;
    uint64_t deadline_ns = call->host->options.clock_ns() + LIMIT_BATCH_MS * UINT64_C(1000000);
    size_t most_bytes = MAX(pool->limit_bytes, pool->used_bytes + pool->limit_bytes / 8);
    World before = world_retain(call->world);
    size_t logged = hosted_log_mark(call->hosted);
    inspection_begin_attempt(&call->hosted->inspection);
    msgpack_pack_array(call_result(call), args->calls.count);
    for (size_t i = 0; i < args->calls.count; i++) {
        if (!check_may_go_on(call, deadline_ns, most_bytes, err) ||
            !run_one(call, &args->calls.items[i], err)) {
            error_prepend(err, "calls[%zu]: ", i);
            world_replace(call->world, before);
            inspection_end_attempt(&call->hosted->inspection, false);
            hosted_log_rewind(call->hosted, logged);
            history_forget_from(&call->hosted->history, before.tick + 1);
            return false;
        }
    }
    world_release(&before);
    inspection_end_attempt(&call->hosted->inspection, true);
    return true;
}

const Command COMMAND_BATCH = {
    .name = COMMAND_NAME("batch"),
    .summary = "Run commands with nothing in between. All of them land, or none.",
    .returns = "[result]",
    .flags = COMMAND_IN_WORLD | COMMAND_WRITES | COMMAND_LOGS_ITSELF | COMMAND_GROWS |
             COMMAND_MAY_ONLY_READ,
    .params = PARAMS(WORLD_PARAM, PARAM(BatchArgs, calls, PARAM_LIST, REQUIRED,
                                        "A list of [method, {parameters}], all in this world.")),
    .args_bytes = sizeof(BatchArgs),
    .run = batch,
};
