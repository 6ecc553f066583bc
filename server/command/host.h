// The Host is everything in the daemon but its sockets: the memory, the worlds and the counters.
#ifndef ECSD_COMMAND_HOST_H
#define ECSD_COMMAND_HOST_H

#include <glib.h>

#include "server/command/grant.h"
#include "server/command/hosted.h"
#include "server/command/tickets.h"
#include "server/expr/instructions.h"

// A long run of ticks lets clients in this often.
#define TURN_NS 1000000

typedef struct Counters {
    uint64_t commands, errors;
    uint64_t connections, connections_total;
    uint64_t closed_for_framing, closed_for_memory;
    uint64_t subscriptions, deltas_encoded, deltas_sent;
    uint64_t received_bytes, sent_bytes;
} Counters;

typedef struct HostOptions {
    size_t memory_limit_bytes;
    size_t connection_limit;
    size_t threads; // that run programs; 0 means 1
    InstructionSet instructions;
    Text token;           // borrowed for the host's life
    const GArray *grants; // of Grant: the further tokens; likewise, or NULL
    DataDirOptions data;
    // A monotonic clock. It paces work and measures it, and never decides a world's state.
    uint64_t (*clock_ns)(void);
} HostOptions;

typedef struct Host {
    HostOptions options;
    Pool pool;
    Arena *arena;         // for the request that is running
    msgpack_zone zone;    // likewise
    GHashTable *methods;  // Text * to const Command *
    GHashTable *worlds;   // Text * to HostedWorld *
    GQueue running;       // of HostedWorld: those that tick by themselves
    GQueue watches;       // of Watch
    uint64_t reminder_ns; // when watches_remind is due, or 0
    Engine *engine;
    DataDir data_dir;
    GQueue waiting;  // of Session: those with replies that wait for the disk
    GQueue sessions; // of Session: all, oldest first
    Roster roster;
    Grant full_grant; // of the daemon's own token, and of clients that need none
    Tickets tickets;
    char *http_url;                       // where the debugger is served, or NULL
    const struct Command *recent_command; // the last that ran, or NULL
    HostedWorld *recent_world;            // the last that a command used, or NULL
    Counters counters;
    uint64_t started_ns;
} Host;

void host_init(Host *host, const HostOptions *options);

// Every session must have been closed, and no job be under way. Durable worlds get a last snapshot.
void host_destroy(Host *host);

const Grant *host_find_grant(const Host *host, Text token);

HostedWorld *host_find_world(const Host *host, Text name);

// A name that was not given is "default", which is made if it is missing and the grant may write.
// Only worlds that the grant covers are suggested.
bool host_resolve_world(Host *host, const Grant *grant, Text name, HostedWorld **hosted,
                        Error *err);

// Any read makes the default world, so only what is in it says whether anyone wants it.
bool host_default_is_used(Host *host);

// Reads a `lifetime`. The default is "durable" if there is a data directory.
bool host_choose_lifetime(const Host *host, Text name, Lifetime *lifetime, Error *err);

// Checks that a world may be added under this name.
bool host_admit_world(Host *host, Text name, Error *err);

// Admits a world under the image's name, and starts to store it if it is durable. Takes over the
// image, also when it fails.
bool host_add_world(Host *host, Image image, Lifetime lifetime, Session *owner,
                    HostedWorld **hosted, Error *err);

// Takes over a world whose name is free, and lets it run at its rate.
void host_insert_world(Host *host, HostedWorld *hosted);

// Takes it out of the host. Its file, if it has one, stays.
void host_drop_world(Host *host, HostedWorld *hosted);

// Every tick goes through here, whether `update` or `run` asked for it. Adds to *counts. A tick
// that is refused has not started.
bool host_tick(Host *host, HostedWorld *hosted, Arena *arena, double dt, Applied *counts,
               Error *err);

// The worlds that the grant covers, sorted by name, in an array in the arena.
HostedWorld **host_list_worlds(const Host *host, const Grant *grant, Arena *arena, size_t *count);

// Frees the oldest tick of the largest history. Returns false if there is none.
bool host_forget_history(Host *host);

static inline Text world_name_or_default(Text name) {
    return name.data != NULL ? name : TEXT("default");
}

#endif
