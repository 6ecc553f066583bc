// Commands that ask who changed an entity.
#include "server/base/limits.h"
#include "server/command/commands.h"
#include "server/store/names.h"

#define DEFAULT_JOURNAL_BYTES (32 * MIB)
#define DEFAULT_ENTRIES 100

typedef struct StartArgs {
    Text world;
    Integer bytes;
} StartArgs;

static bool start_journal(Call *call, void *arguments, Error *err) {
    const StartArgs *args = arguments;
    Journal **journal = &call->hosted->inspection.journal;
    size_t bytes = DEFAULT_JOURNAL_BYTES;
    if (!params_bound("bytes", args->bytes, LIMIT_JOURNAL_BYTES, &bytes, err)) {
        return false;
    }
    if (*journal != NULL && !args->bytes.given) {
        return true;
    }
    if (!pool_admit(&call->host->pool, DEMAND_GROWTH, bytes, err)) {
        return false;
    }
    g_clear_pointer(journal, journal_stop);
    *journal = journal_start(call->world, &call->host->roster, call->host->options.clock_ns, bytes);
    return true;
}

const Command COMMAND_START_JOURNAL = {
    .name = COMMAND_NAME("start_journal"),
    .summary = "Record from now on which client or system changes each entity.",
    .returns = "nil",
    .flags = COMMAND_IN_WORLD | COMMAND_GROWS | COMMAND_STEERS,
    .params = PARAMS(WORLD_PARAM,
                     PARAM(StartArgs, bytes, PARAM_INTEGER, OPTIONAL,
                           "The most that it keeps. If given, a journal that is on starts afresh. "
                           "Default: 32 MiB.")),
    .args_bytes = sizeof(StartArgs),
    .run = start_journal,
};

static bool stop_journal(Call *call, void *arguments, Error *err) {
    (void)arguments;
    (void)err;
    g_clear_pointer(&call->hosted->inspection.journal, journal_stop);
    return true;
}

const Command COMMAND_STOP_JOURNAL = {
    .name = COMMAND_NAME("stop_journal"),
    .summary = "Stop the journal, and forget what it holds.",
    .returns = "nil",
    .flags = COMMAND_IN_WORLD | COMMAND_STEERS,
    .params = PARAMS(WORLD_PARAM),
    .args_bytes = sizeof(WorldArgs),
    .run = stop_journal,
};

typedef struct JournalArgs {
    Text world;
    const Message *entity;
    Integer limit;
} JournalArgs;

static bool read_journal(Call *call, void *arguments, Error *err) {
    const JournalArgs *args = arguments;
    const Journal *journal = call->hosted->inspection.journal;
    Entity entity = 0;
    size_t limit = DEFAULT_ENTRIES;
    if (!entity_decode(call->world, args->entity, &entity, err) ||
        !params_bound("limit", args->limit, LIMIT_INSPECTED_ITEMS, &limit, err)) {
        return false;
    }
    msgpack_packer *packer = call_result(call);
    msgpack_pack_map(packer, journal != NULL ? 3 : 2);
    pack_bool_entry(packer, "on", journal != NULL);
    if (journal != NULL) {
        pack_number_entry(packer, "complete_since", journal_complete_since(journal));
        pack_string(packer, "entries");
        journal_pack_entity(journal, call->arena, entity, limit, packer);
    } else {
        pack_string(packer, "entries");
        msgpack_pack_array(packer, 0);
    }
    return true;
}

const Command COMMAND_JOURNAL = {
    .name = COMMAND_NAME("journal"),
    .summary = "List who changed an entity since start_journal, and when, newest first.",
    .returns = "{on, complete_since?, entries: [{tick, event, component?, target?, by, times, "
               "first_tick, age_ms}]}",
    .flags = COMMAND_IN_WORLD,
    .params = PARAMS(
        WORLD_PARAM,
        PARAM(JournalArgs, entity, PARAM_ENTITY, REQUIRED, "The entity. An id may be a dead one."),
        PARAM(JournalArgs, limit, PARAM_INTEGER, OPTIONAL, "The most entries. Default: 100.")),
    .args_bytes = sizeof(JournalArgs),
    .run = read_journal,
};
