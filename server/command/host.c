#include "server/command/host.h"

#include "server/base/check.h"
#include "server/base/limits.h"
#include "server/command/commands.h"
#include "server/command/pace.h"
#include "server/command/session.h"
#include "server/sim/systems.h"

// About what the first pages of a world's schema, index and tables take.
#define EMPTY_WORLD_BYTES (8 * PAGE_BYTES)

const char *const LIFETIME_NAMES[] = {"memory", "connection", NULL};

void host_init(Host *host, const HostOptions *options) {
    *host = (Host){
        .options = *options,
        .arena = g_new0(Arena, 1),
        .methods = g_hash_table_new(text_key_hash, text_key_equal),
        .worlds = g_hash_table_new(text_key_hash, text_key_equal),
        .engine = engine_new(MAX(options->threads, 1), options->instructions, options->clock_ns),
        .started_ns = options->clock_ns(),
    };
    pool_init(&host->pool, options->memory_limit_bytes);
    host->arena->pool = &host->pool;
    check_allocated(msgpack_zone_init(&host->zone, MSGPACK_ZONE_CHUNK_SIZE));
    for (const Command *const *command = COMMANDS; *command != NULL; command++) {
        g_hash_table_insert(host->methods, (void *)&(*command)->name, (void *)*command);
    }
}

void host_destroy(Host *host) {
    size_t count = 0;
    HostedWorld **worlds = host_list_worlds(host, host->arena, &count);
    for (size_t i = 0; i < count; i++) {
        host_drop_world(host, worlds[i]);
    }
    g_hash_table_destroy(host->worlds);
    g_hash_table_destroy(host->methods);
    msgpack_zone_destroy(&host->zone);
    arena_destroy(host->arena);
    g_free(host->arena);
    engine_free(host->engine);
    pool_destroy(&host->pool);
}

// The time that this takes says nothing about how much of the token was right.
bool host_is_token(const Host *host, Text given) {
    Text token = host->options.token;
    size_t difference = given.size ^ token.size;
    for (size_t i = 0; i < token.size; i++) {
        difference |= (uint8_t)token.data[i] ^ (uint8_t)(i < given.size ? given.data[i] : 0);
    }
    return difference == 0 && token.size > 0;
}

HostedWorld *host_find_world(const Host *host, Text name) {
    return g_hash_table_lookup(host->worlds, &name);
}

static void offer_world(void *name, void *hosted, void *suggestion) {
    (void)hosted;
    suggestion_offer(suggestion, *(const Text *)name);
}

bool host_resolve_world(Host *host, Text name, HostedWorld **hosted, Error *err) {
    name = world_name_or_default(name);
    *hosted = host_find_world(host, name);
    if (*hosted != NULL) {
        return true;
    }
    if (!text_equal(name, world_name_or_default((Text){0}))) {
        error_set(err, ECSD_UNKNOWN_WORLD, "unknown world '%.*s'", TEXT_ARGS(name));
        Suggestion suggestion = {.typed = name};
        g_hash_table_foreach(host->worlds, offer_world, &suggestion);
        suggestion_append(&suggestion, err);
        return false;
    }
    if (!host_admit_world(host, name, err)) {
        return false;
    }
    World world;
    world_init(&world, &host->pool, 1, UINT32_MAX);
    *hosted = host_add_world(host, name, world, LIFETIME_MEMORY, NULL);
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

HostedWorld *host_add_world(Host *host, Text name, World world, Lifetime lifetime, Session *owner) {
    HostedWorld *hosted = g_new(HostedWorld, 1);
    *hosted = (HostedWorld){
        .world = world,
        .name = {g_strndup(name.data, name.size), name.size},
        .lifetime = lifetime,
        .owner = lifetime == LIFETIME_CONNECTION ? owner : NULL,
        .holders = 1,
    };
    if (hosted->owner != NULL) {
        hosted->owner->worlds = g_slist_prepend(hosted->owner->worlds, hosted);
    }
    g_hash_table_insert(host->worlds, &hosted->name, hosted);
    return hosted;
}

void host_drop_world(Host *host, HostedWorld *hosted) {
    pace_set(host, hosted, 0);
    g_hash_table_remove(host->worlds, &hosted->name);
    if (hosted->owner != NULL) {
        hosted->owner->worlds = g_slist_remove(hosted->owner->worlds, hosted);
    }
    world_release(&hosted->world);
    hosted->is_dropped = true;
    hosted_release(hosted);
}

bool host_tick(Host *host, HostedWorld *hosted, Arena *arena, double dt, Applied *counts,
               Error *err) {
    if (!systems_admit_tick(&hosted->world, err)) {
        return false;
    }
    world_tick(host->engine, &hosted->world, arena, dt, counts);
    return true;
}

static int compare_names(const void *a, const void *b) {
    return strcmp((*(HostedWorld *const *)a)->name.data, (*(HostedWorld *const *)b)->name.data);
}

HostedWorld **host_list_worlds(const Host *host, Arena *arena, size_t *count) {
    HostedWorld **worlds = ARENA_NEW(arena, HostedWorld *, g_hash_table_size(host->worlds));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, host->worlds);
    *count = 0;
    for (void *hosted = NULL; g_hash_table_iter_next(&iterator, NULL, &hosted);) {
        worlds[(*count)++] = hosted;
    }
    qsort(worlds, *count, sizeof *worlds, compare_names);
    return worlds;
}

void hosted_release(HostedWorld *hosted) {
    if (--hosted->holders == 0) {
        g_free((char *)hosted->name.data);
        g_free(hosted);
    }
}
