// A Command is data beside a handler, and a Call is one run of it. A handler sees no transport: it
// checks, then changes, then packs its result. If it fails, whatever it packed is taken back.
#ifndef ECSD_COMMAND_CALL_H
#define ECSD_COMMAND_CALL_H

#include "server/base/outbox.h"
#include "server/base/params.h"
#include "server/command/host.h"

typedef struct Call Call;
typedef struct Scope Scope;

// `args` is the struct that the command's parameters fill in, or a continuation's state.
typedef bool Handler(Call *call, void *args, Error *err);

typedef enum CommandFlags {
    COMMAND_IN_WORLD = 1 << 0, // its arguments start with `Text world`, which is resolved for it
    COMMAND_WRITES = 1 << 1,
    COMMAND_GROWS = 1 << 2, // may be refused when memory is short
    COMMAND_ADMIN = 1 << 3, // makes or deletes worlds, or lets another client in
    COMMAND_BATCHABLE = 1 << 4,
    COMMAND_FOR_GUESTS = 1 << 5, // needs no token
    // It names no world, yet a token that is confined to some may call it: it tells of no others.
    COMMAND_FOR_ANY_GRANT = 1 << 8,
    // It writes only through call_dispatch or call_add_world, so a read-only token may try it.
    COMMAND_MAY_ONLY_READ = 1 << 9,
    // It changes no stored state, but does change how a world runs or is recorded for everyone.
    COMMAND_STEERS = 1 << 10,
    COMMAND_LOGS_ITSELF = 1 << 12, // it writes, but its request is not what the log should have
    COMMAND_READS_PAST = 1 << 13,  // it takes AT_PARAM, and then its call's `world` is that past
    COMMAND_TICKS = 1 << 14,       // all that it writes, it writes in ticks
} CommandFlags;

typedef struct Command {
    Text name;
    const char *summary;
    const char *returns; // the shape of its result
    unsigned flags;
    Params params;
    size_t args_bytes;
    Handler *run;
} Command;

#define COMMAND_NAME(name)                                                                         \
    { name, sizeof(name) - 1 }
#define WORLD_PARAM                                                                                \
    PARAM_AT("world", 0, PARAM_TEXT, OPTIONAL, "The world's name. Default: \"default\".")

extern const Param AT_PARAM;

// The arguments of a command that takes only a world.
typedef struct WorldArgs {
    Text world;
} WorldArgs;

struct Call {
    Host *host;
    Session *session;
    Outbox *outbox;
    Arena *arena;        // is reset when the call ends
    HostedWorld *hosted; // with `world`, for a command that is COMMAND_IN_WORLD
    World *world;
    Scope *scope; // of its programs, if its subject needed one
    uint64_t msgid;
    const Command *command;
    Map params;          // until the handler returns
    uint64_t first_tick; // the world's, when the call came to it
    bool is_in_batch;    // or is replayed from a log
    bool is_importing;   // a scene, whose systems may name dead entities and later systems
    bool has_result;
    bool has_told;      // it has queued bytes that tell of a durable world
    bool answers_first; // the notifications that it causes follow its response
    Handler *continuation;
    void *state;
};

// Finds the method, checks its parameters and runs it.
bool call_dispatch(Call *call, const Message *method, Map params, Error *err);

// The same for `[method, {parameters}]`, as a batch and a log have it.
bool call_dispatch_entry(Call *call, const Message *entry, Error *err);

// For a command that is not COMMAND_IN_WORLD, but has found that it is about one.
bool call_enter_world(Call *call, Text name, Error *err);

// Starts the response, and returns where to pack its one value. A handler that never calls this
// returns nil. Notifications that belong to the call go before it.
msgpack_packer *call_result(Call *call);

// Returns `{count}`.
void call_return_count(Call *call, size_t count);

// Fails unless notifications can reach the client. `what` is for the message, as in "'stream'".
bool call_check_notifiable(const Call *call, const char *what, Error *err);

// A reply that is not paced by the client asks for its memory as it grows.
bool call_admit_reply(const Call *call, size_t more_bytes, Error *err);

// Whether the client has enough to read for now. A long reply then goes on in a continuation.
bool call_should_yield(const Call *call);

// Suspends the call when its handler returns. `continuation` runs on a later turn of the loop, once
// the client has read enough, and may suspend again; the connection's later requests wait.
//
// The arena lives on and `state` must be in it, but the request and its arguments are gone. Other
// commands run meanwhile, so the world may change or be dropped. A continuation may fail only while
// no result has been started. Not for a call in a batch.
void call_continue(Call *call, Handler *continuation, void *state);

// For a continuation that uses the world: fails with `unknown_world` if it was dropped.
bool call_check_world(const Call *call, Error *err);

#endif
