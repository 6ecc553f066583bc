// The Host is everything in the daemon but its sockets: the memory, the worlds and the counters.
#ifndef ECSD_COMMAND_HOST_H
#define ECSD_COMMAND_HOST_H

#include <glib.h>

#include "server/expr/instructions.h"
#include "server/sim/tick.h"

// A long run of ticks lets clients in this often.
#define TURN_NS 1000000

typedef struct Session Session;

typedef enum Lifetime {
    LIFETIME_MEMORY,
    LIFETIME_CONNECTION,
} Lifetime;

extern const char *const LIFETIME_NAMES[];

// How a world ticks by itself. See pace.h.
typedef struct Pace {
    double hz; // 0 while it is paused
    uint64_t started_ns, ticks;
    GList link; // in Host.running
} Pace;

// A world under a name. The host holds it until it is dropped; a suspended call may hold it longer.
typedef struct HostedWorld {
    World world;
    Text name;
    Lifetime lifetime;
    Session *owner; // of a `connection` world
    Pace pace;
    bool is_dropped;
    uint32_t holders;
} HostedWorld;

typedef struct Counters {
    uint64_t commands, errors;
    uint64_t connections, connections_total;
    uint64_t closed_for_framing, closed_for_memory;
    uint64_t received_bytes, sent_bytes;
} Counters;

typedef struct HostOptions {
    size_t memory_limit_bytes;
    size_t connection_limit;
    size_t threads; // that run programs; 0 means 1
    InstructionSet instructions;
    Text token; // borrowed for the host's life
    // A monotonic clock. It paces work and measures it, and never decides a world's state.
    uint64_t (*clock_ns)(void);
} HostOptions;

typedef struct Host {
    HostOptions options;
    Pool pool;
    Arena *arena;        // for the request that is running
    msgpack_zone zone;   // likewise
    GHashTable *methods; // Text * to const Command *
    GHashTable *worlds;  // Text * to HostedWorld *
    GQueue running;      // of HostedWorld: those that tick by themselves
    Engine *engine;
    Counters counters;
    uint64_t started_ns;
} Host;

void host_init(Host *host, const HostOptions *options);

// Every session must have been closed.
void host_destroy(Host *host);

bool host_is_token(const Host *host, Text given);

HostedWorld *host_find_world(const Host *host, Text name);

// A name that was not given is "default", which is made if it is missing.
bool host_resolve_world(Host *host, Text name, HostedWorld **hosted, Error *err);

// Checks that a world may be added under this name.
bool host_admit_world(Host *host, Text name, Error *err);

// Takes over the world. The name must have been admitted.
HostedWorld *host_add_world(Host *host, Text name, World world, Lifetime lifetime, Session *owner);

void host_drop_world(Host *host, HostedWorld *hosted);

// Every tick goes through here, whether `update` or `run` asked for it. Adds to *counts. A tick
// that is refused has not started.
bool host_tick(Host *host, HostedWorld *hosted, Arena *arena, double dt, Applied *counts,
               Error *err);

// The worlds, sorted by name, in an array in the arena.
HostedWorld **host_list_worlds(const Host *host, Arena *arena, size_t *count);

void hosted_release(HostedWorld *hosted);

static inline Text world_name_or_default(Text name) {
    return name.data != NULL ? name : TEXT("default");
}

#endif
