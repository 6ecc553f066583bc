#include "server/command/host.h"

#include "server/base/check.h"
#include "server/base/limits.h"
#include "server/command/commands.h"
#include "server/command/durable.h"
#include "server/command/pace.h"
#include "server/command/session.h"
#include "server/command/watch.h"
#include "server/query/engine.h"
#include "server/sim/admission.h"

// About what the first pages of a world's schema, index and tables take.
#define EMPTY_WORLD_BYTES (8 * PAGE_BYTES)

void host_init(Host *host, const HostOptions *options) {
    *host = (Host){
        .options = *options,
        .arena = g_new0(Arena, 1),
        .methods = g_hash_table_new(text_key_hash, text_key_equal),
        .worlds = g_hash_table_new(text_key_hash, text_key_equal),
        .engine = engine_new(MAX(options->threads, 1), options->instructions, options->clock_ns),
        .full_grant.token = options->token,
        .started_ns = options->clock_ns(),
    };
    pool_init(&host->pool, options->memory_limit_bytes);
    host->arena->pool = &host->pool;
    roster_init(&host->roster, &host->pool);
    data_dir_init(&host->data_dir, &host->pool, &options->data);
    check_allocated(msgpack_zone_init(&host->zone, 128 * KIB));
    for (const Command *const *command = COMMANDS; *command != NULL; command++) {
        g_hash_table_insert(host->methods, (void *)&(*command)->name, (void *)*command);
    }
}

void host_destroy(Host *host) {
    host_finish_storing(host);
    size_t count = 0;
    HostedWorld **worlds = host_list_worlds(host, &host->full_grant, host->arena, &count);
    for (size_t i = 0; i < count; i++) {
        host_drop_world(host, worlds[i]);
    }
    roster_destroy(&host->roster);
    g_free(host->http_url);
    g_hash_table_destroy(host->worlds);
    g_hash_table_destroy(host->methods);
    msgpack_zone_destroy(&host->zone);
    arena_destroy(host->arena);
    g_free(host->arena);
    engine_free(host->engine);
    pool_destroy(&host->pool);
}

const Grant *host_find_grant(const Host *host, Text token) {
    const Grant *further = grants_find(host->options.grants, token);
    bool is_own = token.size > 0 && text_is_secret(token, host->options.token);
    return is_own ? &host->full_grant : further;
}

HostedWorld *host_find_world(const Host *host, Text name) {
    return g_hash_table_lookup(host->worlds, &name);
}

static bool refuse_unknown_world(const Host *host, const Grant *grant, Text name, Error *err) {
    error_set(err, ECSD_UNKNOWN_WORLD, "unknown world '%.*s'", TEXT_ARGS(name));
    Suggestion suggestion = {.typed = name};
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, host->worlds);
    for (void *known = NULL; g_hash_table_iter_next(&iterator, &known, NULL);) {
        if (grant_covers(grant, *(const Text *)known)) {
            suggestion_offer(&suggestion, *(const Text *)known);
        }
    }
    suggestion_append(&suggestion, err);
    return false;
}

bool host_resolve_world(Host *host, const Grant *grant, Text name, HostedWorld **hosted,
                        Error *err) {
    name = world_name_or_default(name);
    if (host->recent_world == NULL || !text_equal(host->recent_world->name, name)) {
        host->recent_world = host_find_world(host, name);
    }
    *hosted = host->recent_world;
    if (*hosted != NULL) {
        return true;
    }
    if (grant->is_read_only || !text_equal(name, world_name_or_default((Text){0}))) {
        return refuse_unknown_world(host, grant, name, err);
    }
    Lifetime lifetime;
    return host_choose_lifetime(host, (Text){0}, &lifetime, err) &&
           host_add_world(host, image_of_new_world(&host->pool, name, 1, UINT32_MAX), lifetime,
                          NULL, hosted, err);
}

bool host_default_is_used(Host *host) {
    const HostedWorld *hosted = host_find_world(host, world_name_or_default((Text){0}));
    if (hosted == NULL || hosted->world.population > 0 ||
        checkpoints_count(&hosted->checkpoints) > 0) {
        return hosted != NULL;
    }
    World empty;
    world_init(&empty, &host->pool, 1, UINT32_MAX);
    bool differs = strcmp(world_digest(&empty, host->arena).text,
                          world_digest(&hosted->world, host->arena).text) != 0;
    world_release(&empty);
    return differs;
}

bool host_choose_lifetime(const Host *host, Text name, Lifetime *lifetime, Error *err) {
    int choice = 0;
    if (!params_choose("lifetime", name, LIFETIME_NAMES, &choice, err)) {
        return false;
    }
    *lifetime = (Lifetime)choice;
    if (*lifetime == LIFETIME_DURABLE && host->data_dir.disk == NULL) {
        *lifetime = LIFETIME_MEMORY;
        return name.data == NULL ||
               FAIL(err, ECSD_STORAGE,
                    "this daemon was started with --memory, so no world is durable");
    }
    return true;
}

bool host_admit_world(Host *host, Text name, Error *err) {
    if (host_find_world(host, name) != NULL) {
        return FAIL(err, ECSD_ALREADY_EXISTS, "world '%.*s' already exists", TEXT_ARGS(name));
    }
    if (g_hash_table_size(host->worlds) == LIMIT_WORLDS) {
        return FAIL(err, ECSD_LIMIT, "a daemon has at most %d worlds", LIMIT_WORLDS);
    }
    return name_check("a world's name", name, err) &&
           pool_admit(&host->pool, DEMAND_GROWTH, EMPTY_WORLD_BYTES, err);
}

bool host_add_world(Host *host, Image image, Lifetime lifetime, Session *owner,
                    HostedWorld **hosted, Error *err) {
    Log *log = lifetime == LIFETIME_DURABLE ? log_new(&host->data_dir) : NULL;
    if (!host_admit_world(host, image.name, err) ||
        (log != NULL && !log_restart_from(log, &image, host->arena, err))) {
        g_clear_pointer(&log, log_release);
        image_release(&image);
        return false;
    }
    *hosted = hosted_new(image, lifetime);
    if (log != NULL) {
        hosted_attach_log(*hosted, log);
    }
    if (lifetime == LIFETIME_CONNECTION) {
        CHECK(owner != NULL);
        (*hosted)->owner = owner;
        owner->worlds = g_slist_prepend(owner->worlds, *hosted);
    }
    host_insert_world(host, *hosted);
    return true;
}

void host_insert_world(Host *host, HostedWorld *hosted) {
    double hz = hosted->pace.hz;
    g_hash_table_insert(host->worlds, &hosted->name, hosted);
    hosted->pace.hz = 0;
    pace_set(host, hosted, hz);
    hosted_record_history(hosted);
}

void host_drop_world(Host *host, HostedWorld *hosted) {
    watch_note_drop(hosted->watch);
    pace_set(host, hosted, 0);
    host->recent_world = NULL;
    g_hash_table_remove(host->worlds, &hosted->name);
    if (hosted->owner != NULL) {
        hosted->owner->worlds = g_slist_remove(hosted->owner->worlds, hosted);
    }
    hosted_discard(hosted);
}

static bool admit_tick(Host *host, HostedWorld *hosted, Arena *arena, double dt, Error *err) {
    // Earlier ticks may have copied what readers and the history hold.
    pool_reclaim_down_to(&host->pool, host->pool.limit_bytes);
    bool has_kin = hosted->is_forked || checkpoints_count(&hosted->checkpoints) > 0;
    return (!has_kin || tick_admit_copies(&hosted->world, arena, err)) &&
           tick_admit_growth(host->engine, &hosted->world, arena, dt, err);
}

bool host_tick(Host *host, HostedWorld *hosted, Arena *arena, double dt, Applied *counts,
               Error *err) {
    if (!admit_tick(host, hosted, arena, dt, err) || !hosted_log_tick(hosted, dt, err)) {
        return false;
    }
    inspection_begin_tick(&hosted->inspection, &hosted->world, &host->roster);
    uint64_t started_ns = host->options.clock_ns();
    world_tick(host->engine, &hosted->world, arena, dt, counts);
    uint64_t took_ns = host->options.clock_ns() - started_ns;
    inspection_end_tick(&hosted->inspection, took_ns);
    if (hosted->log != NULL) {
        hosted->log->replay_ns += took_ns;
    }
    hosted_record_history(hosted);
    while (host->pool.used_bytes > host->pool.limit_bytes && host_forget_history(host)) {
    }
    watch_note_tick(hosted->watch);
    return true;
}

static int compare_names(const void *a, const void *b) {
    return strcmp((*(HostedWorld *const *)a)->name.data, (*(HostedWorld *const *)b)->name.data);
}

HostedWorld **host_list_worlds(const Host *host, const Grant *grant, Arena *arena, size_t *count) {
    HostedWorld **worlds = ARENA_NEW(arena, HostedWorld *, g_hash_table_size(host->worlds));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, host->worlds);
    *count = 0;
    for (void *hosted = NULL; g_hash_table_iter_next(&iterator, NULL, &hosted);) {
        if (grant_covers(grant, ((HostedWorld *)hosted)->name)) {
            worlds[(*count)++] = hosted;
        }
    }
    qsort(worlds, *count, sizeof *worlds, compare_names);
    return worlds;
}

static void find_largest_history(void *name, void *value, void *context) {
    (void)name;
    History *history = &((HostedWorld *)value)->history;
    History **largest = context;
    if (history_oldest(history) != NULL &&
        (*largest == NULL || history->bytes > (*largest)->bytes)) {
        *largest = history;
    }
}

bool host_forget_history(Host *host) {
    History *largest = NULL;
    g_hash_table_foreach(host->worlds, find_largest_history, &largest);
    return largest != NULL && history_forget_oldest(largest);
}
