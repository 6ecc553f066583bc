#include "server/command/durable.h"

#include "server/base/message_edit.h"
#include "server/command/receipts.h"
#include "server/command/recovery.h"

static bool is_world_param(const msgpack_object_kv *entry) {
    Text name;
    return message_text(&entry->key, &name) && text_equal(name, TEXT("world"));
}

// An entry is `[method, {parameters}]`, as in a batch. The file says which world it is in.
static void pack_entry(msgpack_packer *packer, Text method, Map params) {
    size_t count = 0;
    for (size_t i = 0; i < params.count; i++) {
        count += !is_world_param(&params.entries[i]);
    }
    msgpack_pack_array(packer, 2);
    pack_text(packer, method);
    msgpack_pack_map(packer, count);
    for (size_t i = 0; i < params.count; i++) {
        if (!is_world_param(&params.entries[i])) {
            msgpack_pack_object(packer, params.entries[i].key);
            msgpack_pack_object(packer, params.entries[i].val);
        }
    }
}

void hosted_log_rewind(HostedWorld *hosted, size_t mark) {
    if (hosted->log != NULL) {
        outbox_truncate(&hosted->log->entries, mark);
    }
}

bool call_run_logged(Call *call, Handler *run, void *args, Error *err) {
    Log *log = call->hosted->log;
    if (log == NULL) {
        return run(call, args, err);
    }
    size_t mark = hosted_log_mark(call->hosted);
    pack_entry(&log->entries.packer, call->command->name, call->params);
    uint64_t started_ns = call->host->options.clock_ns();
    if (!log_reserve(log, err) || !run(call, args, err)) {
        hosted_log_rewind(call->hosted, mark);
        return false;
    }
    log->replay_ns += call->host->options.clock_ns() - started_ns;
    return true;
}

static bool log_call(HostedWorld *hosted, Text method, Map params, Error *err) {
    if (hosted->log == NULL) {
        return true;
    }
    size_t mark = hosted_log_mark(hosted);
    pack_entry(&hosted->log->entries.packer, method, params);
    if (!log_reserve(hosted->log, err)) {
        hosted_log_rewind(hosted, mark);
        return false;
    }
    return true;
}

bool hosted_log_tick(HostedWorld *hosted, double dt, Error *err) {
    msgpack_object_kv param = {message_of_text(TEXT("dt")), {MSGPACK_OBJECT_FLOAT64, {.f64 = dt}}};
    return log_call(hosted, TEXT("update"), (Map){&param, 1}, err);
}

void hosted_log_pause(HostedWorld *hosted) {
    log_call(hosted, TEXT("pause"), (Map){0}, &(Error){0});
}

Image hosted_image(const HostedWorld *hosted) {
    return (Image){hosted->name, hosted->settings, hosted->world, hosted->checkpoints,
                   hosted->pace.hz};
}

bool log_restart_from(Log *log, const Image *image, Arena *arena, Error *err) {
    return log_restart(log, image_encode(image, arena), err);
}

static void compact_if_wanted(Host *host, HostedWorld *hosted, bool is_last_chance) {
    if (hosted->log != NULL && log_wants_snapshot(hosted->log, is_last_chance)) {
        Image image = hosted_image(hosted);
        log_compact(hosted->log, image_encode(&image, host->arena));
    }
}

void host_commit(Host *host) {
    if (host->data_dir.due.length == 0) {
        return;
    }
    for (Log *log = NULL; (log = logs_take_due(&host->data_dir)) != NULL; log_release(log)) {
        log_advance(log);
        HostedWorld *hosted = log->owner;
        if (hosted != NULL && log->failure == NULL) {
            compact_if_wanted(host, hosted, false);
        } else if (hosted != NULL && !hosted->is_read_only) {
            host_fall_back(host, hosted);
        }
    }
    receipts_settle(host);
}

void host_run_jobs(Host *host) {
    host_commit(host);
    for (Job *job = NULL; (job = data_dir_take_job(&host->data_dir)) != NULL; host_commit(host)) {
        job->run(job);
        job->finish(job);
    }
}

void host_finish_storing(Host *host) {
    host_commit(host);
    logs_demand_all(&host->data_dir);
    host_run_jobs(host);
    Arena arena = {.pool = &host->pool};
    size_t count = 0;
    HostedWorld **worlds = host_list_worlds(host, &host->full_grant, &arena, &count);
    for (size_t i = 0; i < count; i++) {
        compact_if_wanted(host, worlds[i], true);
        host_run_jobs(host);
    }
    arena_destroy(&arena);
    logs_demand_all(&host->data_dir);
    host_run_jobs(host);
}
