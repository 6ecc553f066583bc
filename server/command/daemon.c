// Commands about the daemon itself.
#include "proto/frame.h"
#include "server/base/limits.h"
#include "server/command/commands.h"
#include "server/command/session.h"
#include "server/expr/syntax.h"
#include "server/query/engine.h"

typedef struct Figure {
    const char *name;
    uint64_t value;
} Figure;

static void pack_figures(msgpack_packer *packer, const Figure *figures, size_t count) {
    msgpack_pack_map(packer, count);
    for (size_t i = 0; i < count; i++) {
        pack_number_entry(packer, figures[i].name, figures[i].value);
    }
}

static void pack_limits(msgpack_packer *packer, const Host *host) {
    const Figure limits[] = {
        {"memory_bytes", host->pool.limit_bytes},
        {"connections", host->options.connection_limit},
        {"frame_bytes", LIMIT_FRAME_BYTES},
        {"frame_values", LIMIT_FRAME_VALUES},
        {"frame_depth", FRAME_MAX_DEPTH},
        {"json_bytes", LIMIT_JSON_BYTES},
        {"json_calls", LIMIT_JSON_CALLS},
        {"object_depth", LIMIT_OBJECT_DEPTH},
        {"name_bytes", LIMIT_NAME_BYTES},
        {"value_bytes", LIMIT_VALUE_BYTES},
        {"pair_value_bytes", LIMIT_PAIR_VALUE_BYTES},
        {"meta_bytes", LIMIT_META_BYTES},
        {"shape_axes", ECSD_MAX_RANK},
        {"fields", LIMIT_FIELDS},
        {"command_fields", LIMIT_COMMAND_FIELDS},
        {"pins", LIMIT_PINS},
        {"match_terms", LIMIT_MATCH_TERMS},
        {"components", LIMIT_COMPONENTS},
        {"tables", LIMIT_TABLES},
        {"entities", LIMIT_ENTITIES},
        {"spawn_count", LIMIT_SPAWN_COUNT},
        {"listed_pairs", LIMIT_LISTED_PAIRS},
        {"outline_rows", LIMIT_OUTLINE_ROWS},
        {"neighbors", LIMIT_NEIGHBORS},
        {"subscriptions", LIMIT_SUBSCRIPTIONS},
        {"worlds", LIMIT_WORLDS},
        {"checkpoints", LIMIT_CHECKPOINTS},
        {"history_ticks", LIMIT_HISTORY_TICKS},
        {"steps", LIMIT_STEPS},
        {"hz", LIMIT_HZ},
        {"systems", LIMIT_SYSTEMS},
        {"arguments", LIMIT_ARGUMENTS},
        {"inspected_items", LIMIT_INSPECTED_ITEMS},
        {"sample", LIMIT_SAMPLE},
        {"trace_steps", LIMIT_TRACE_STEPS},
        {"journal_bytes", LIMIT_JOURNAL_BYTES},
        {"breakpoints", LIMIT_BREAKPOINTS},
        {"program_bytes", MAX_PROGRAM_BYTES},
        {"program_nesting", MAX_PROGRAM_NESTING},
        {"program_operations", MAX_PROGRAM_OPERATIONS},
        {"program_elements", MAX_VALUE_ELEMENTS},
        {"program_scratch_bytes", MAX_SCRATCH_BYTES},
        {"program_work_bytes", LIMIT_PROGRAM_WORK},
        {"effect_bytes", LIMIT_EFFECT_BYTES},
        {"pin_bytes", LIMIT_FRAME_BYTES},
        {"batch_ms", LIMIT_BATCH_MS},
        {"breakpoint_bytes", LIMIT_BREAKPOINT_BYTES},
        {"scene_tick", LIMIT_TICK},
    };
    pack_figures(packer, limits, G_N_ELEMENTS(limits));
}

static void pack_grant(msgpack_packer *packer, const Grant *grant) {
    msgpack_pack_map(packer, 2);
    pack_bool_entry(packer, "read_only", grant->is_read_only);
    pack_string(packer, "worlds");
    if (!grant_is_confined(grant)) {
        msgpack_pack_nil(packer);
        return;
    }
    msgpack_pack_array(packer, g_strv_length(grant->worlds));
    for (char **world = grant->worlds; *world != NULL; world++) {
        pack_string(packer, *world);
    }
}

typedef struct HelloArgs {
    Text token;
    Text name;
} HelloArgs;

static bool hello(Call *call, void *arguments, Error *err) {
    const HelloArgs *args = arguments;
    Session *session = call->session;
    Host *host = call->host;
    if (args->name.size > 0 && !name_check("a client's name", args->name, err)) {
        return false;
    }
    const Grant *by_ticket = tickets_redeem(&host->tickets, args->token, host->options.clock_ns());
    const Grant *grant = by_ticket != NULL ? by_ticket : host_find_grant(host, args->token);
    if (grant == NULL && !session->is_trusted) {
        return FAIL(err, ECSD_UNAUTHORIZED, "%s; it is in the daemon's token file",
                    args->token.data == NULL ? "a token is required" : "the token is wrong");
    }
    if (args->name.size > 0) {
        roster_set_name(&host->roster, session->profile.id, args->name);
    }
    session_authorize(session, grant != NULL ? grant : session->grant);
    msgpack_packer *packer = call_result(call);
    msgpack_pack_map(packer, 5 + (by_ticket != NULL));
    if (by_ticket != NULL) {
        pack_text_entry(packer, "token", by_ticket->token);
    }
    pack_text_entry(packer, "server", TEXT("ecsd"));
    pack_text_entry(packer, "version", TEXT(ECSD_VERSION));
    pack_number_entry(packer, "protocol", ECSD_PROTOCOL);
    pack_string(packer, "grant");
    pack_grant(packer, session->grant);
    pack_string(packer, "limits");
    pack_limits(packer, host);
    return true;
}

const Command COMMAND_HELLO = {
    .name = COMMAND_NAME("hello"),
    .summary = "Authenticate, and learn the daemon's version and limits.",
    .returns =
        "{server, version, protocol, grant: {read_only, worlds}, limits: {name: number}, token?}",
    .flags = COMMAND_FOR_GUESTS | COMMAND_FOR_ANY_GRANT,
    .params = PARAMS(PARAM(HelloArgs, token, PARAM_TEXT, OPTIONAL,
                           "A token, which TCP requires; or a ticket, for which the "
                           "result has the token."),
                     PARAM(HelloArgs, name, PARAM_TEXT, OPTIONAL, "A name for this client.")),
    .args_bytes = sizeof(HelloArgs),
    .run = hello,
};

static bool ping(Call *call, void *arguments, Error *err) {
    (void)arguments;
    (void)err;
    pack_string(call_result(call), "pong");
    return true;
}

const Command COMMAND_PING = {
    .name = COMMAND_NAME("ping"),
    .summary = "Check that the daemon answers.",
    .returns = "\"pong\"",
    .flags = COMMAND_BATCHABLE | COMMAND_FOR_ANY_GRANT,
    .run = ping,
};

static void pack_flags(msgpack_packer *packer, unsigned flags) {
    static const Figure NAMED_FLAGS[] = {
        {"writes", COMMAND_WRITES}, {"steers", COMMAND_STEERS},       {"grows", COMMAND_GROWS},
        {"admin", COMMAND_ADMIN},   {"batchable", COMMAND_BATCHABLE},
    };
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(NAMED_FLAGS); i++) {
        count += (flags & NAMED_FLAGS[i].value) != 0;
    }
    msgpack_pack_array(packer, count);
    for (size_t i = 0; i < G_N_ELEMENTS(NAMED_FLAGS); i++) {
        if (flags & NAMED_FLAGS[i].value) {
            pack_string(packer, NAMED_FLAGS[i].name);
        }
    }
}

static void pack_command(msgpack_packer *packer, const Command *command) {
    msgpack_pack_map(packer, 5);
    pack_text_entry(packer, "name", command->name);
    pack_text_entry(packer, "summary", text_from(command->summary));
    pack_text_entry(packer, "returns", text_from(command->returns != NULL ? command->returns : ""));
    pack_string(packer, "flags");
    pack_flags(packer, command->flags);
    pack_string(packer, "params");
    size_t count = command->params.count + ((command->flags & COMMAND_READS_PAST) != 0);
    msgpack_pack_array(packer, count);
    for (size_t i = 0; i < count; i++) {
        const Param *param = i < command->params.count ? &command->params.items[i] : &AT_PARAM;
        msgpack_pack_map(packer, 4);
        pack_text_entry(packer, "name", param->name);
        pack_text_entry(packer, "type", text_from(param_type_name(param->type)));
        pack_bool_entry(packer, "required", param->presence == REQUIRED);
        pack_text_entry(packer, "help", text_from(param->help));
    }
}

static bool describe(Call *call, void *arguments, Error *err) {
    (void)arguments;
    (void)err;
    msgpack_packer *packer = call_result(call);
    msgpack_pack_map(packer, 1);
    pack_string(packer, "methods");
    msgpack_pack_array(packer, g_hash_table_size(call->host->methods));
    for (const Command *const *command = COMMANDS; *command != NULL; command++) {
        pack_command(packer, *command);
    }
    return true;
}

const Command COMMAND_DESCRIBE = {
    .name = COMMAND_NAME("describe"),
    .summary = "List every method with its parameters.",
    .returns =
        "{methods: [{name, summary, returns, flags, params: [{name, type, required, help}]}]}",
    .flags = COMMAND_FOR_ANY_GRANT,
    .run = describe,
};

static bool stats(Call *call, void *arguments, Error *err) {
    (void)arguments;
    (void)err;
    const Host *host = call->host;
    const Figure figures[] = {
        {"uptime_ms", (host->options.clock_ns() - host->started_ns) / 1000000},
        {"worlds", g_hash_table_size(host->worlds)},
        {"threads", workers_threads(host->engine->workers)},
        {"memory_used_bytes", host->pool.used_bytes},
        {"memory_limit_bytes", host->pool.limit_bytes},
        {"commands", host->counters.commands},
        {"errors", host->counters.errors},
        {"connections", host->counters.connections},
        {"connections_total", host->counters.connections_total},
        {"closed_for_framing", host->counters.closed_for_framing},
        {"closed_for_memory", host->counters.closed_for_memory},
        {"subscriptions", host->counters.subscriptions},
        {"deltas_encoded", host->counters.deltas_encoded},
        {"deltas_sent", host->counters.deltas_sent},
        {"received_bytes", host->counters.received_bytes},
        {"sent_bytes", host->counters.sent_bytes},
        {"stored_bytes", host->data_dir.written_bytes},
        {"syncs", host->data_dir.syncs},
        {"snapshots", host->data_dir.snapshots},
    };
    pack_figures(call_result(call), figures, G_N_ELEMENTS(figures));
    return true;
}

const Command COMMAND_STATS = {
    .name = COMMAND_NAME("stats"),
    .summary = "Read the daemon's counters: memory, connections and traffic.",
    .returns = "{counter: number}",
    .run = stats,
};
