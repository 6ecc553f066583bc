// A HostedWorld is a world under a name, with what belongs to the name and outlasts a `restore`:
// its settings, checkpoints, history and log.
#ifndef ECSD_COMMAND_HOSTED_H
#define ECSD_COMMAND_HOSTED_H

#include "server/command/inspection.h"
#include "server/persist/image.h"
#include "server/persist/log.h"

typedef struct Session Session;
typedef struct Watch Watch;

typedef enum Lifetime {
    LIFETIME_DURABLE,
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

// The host holds it until it is dropped; a suspended call may hold it longer.
typedef struct HostedWorld {
    World world;
    Text name; // a GRefString
    Lifetime lifetime;
    Session *owner; // of a `connection` world
    Pace pace;
    WorldSettings settings;
    Checkpoints checkpoints;
    History history;
    Watch *watch; // NULL while nobody follows it
    Inspection inspection;
    Log *log;          // of a durable world, once it is recovered
    bool is_replaying; // so it keeps no history, and does not run
    bool is_read_only; // its log has failed
    bool is_forked;    // it is a fork or has had one, so it may share memory with other worlds
    bool is_dropped;
    uint32_t holders;
} HostedWorld;

// The image of an empty world whose ids use these slots.
Image image_of_new_world(Pool *pool, Text name, uint32_t first_slot, uint32_t last_slot);

// Takes over the image, and copies its name.
HostedWorld *hosted_new(Image image, Lifetime lifetime);

// Frees all but the name, lets go of the log without removing its file, and releases it.
void hosted_discard(HostedWorld *hosted);
void hosted_release(HostedWorld *hosted);

// Discards it, and hands its image, which has no name, to the caller.
Image hosted_give_image(HostedWorld *hosted);

// Takes over the caller's hold on the log.
void hosted_attach_log(HostedWorld *hosted, Log *log);

void hosted_configure(HostedWorld *hosted, WorldSettings settings);

// The epoch that the world has once its state is replaced.
static inline uint64_t hosted_next_epoch(const HostedWorld *hosted) {
    return hosted->world.epoch + 1;
}

// Takes over another state, with the next epoch. The caller sees to the log and the history.
void hosted_take_state(HostedWorld *hosted, World state);

// Takes over a state with its settings and checkpoints. The caller sees to the log.
void hosted_take_image(HostedWorld *hosted, Image image);

// Keeps the world as the state of its tick, if it has a history.
static inline void hosted_record_history(HostedWorld *hosted) {
    if (hosted->settings.history.ticks > 0 && !hosted->is_replaying) {
        history_record(&hosted->history, &hosted->world, hosted->settings.history);
    }
}

// For a state that the kept ticks do not lead to.
void hosted_restart_history(HostedWorld *hosted);

#endif
