// What `list_clients` says of a session. Its name is in the host's roster.
#ifndef ECSD_COMMAND_PROFILE_H
#define ECSD_COMMAND_PROFILE_H

#include "server/command/hosted.h"

typedef struct ClientProfile {
    uint64_t id; // from 1; 0 for the replay of a log
    GList link;  // in Host.sessions
    const char *transport;
    char *address; // of the peer, or NULL
    uint64_t opened_ns, commands;
    const char *last_method;
    GRefString *last_world;
} ClientProfile;

static inline void profile_note_world(ClientProfile *profile, const HostedWorld *hosted) {
    if (profile->last_world != hosted->name.data) {
        g_clear_pointer(&profile->last_world, g_ref_string_release);
        profile->last_world = g_ref_string_acquire((char *)hosted->name.data);
    }
}

static inline void profile_clear(ClientProfile *profile) {
    g_clear_pointer(&profile->last_world, g_ref_string_release);
    g_clear_pointer(&profile->address, g_free);
}

#endif
