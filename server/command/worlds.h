// What the commands that make or replace a whole world share. Each function that is given a state
// or an image takes it over, also when it fails, and a failure changes nothing.
#ifndef ECSD_COMMAND_WORLDS_H
#define ECSD_COMMAND_WORLDS_H

#include "server/command/call.h"

// Makes a world, which may be NULL, the one that the call is about.
void call_enter(Call *call, HostedWorld *hosted);

// Adds a world under the image's name, and makes it the call's.
bool call_add_world(Call *call, Image image, Lifetime lifetime, Error *err);

// Gives the call's world a state that its log does not lead to. The caller sees to the history.
bool call_replace_state(Call *call, World state, Error *err);

// Where a world that comes from a file is to go.
typedef struct Placement {
    Text name;
    Lifetime lifetime;
    HostedWorld *replaced; // or NULL
} Placement;

// Refuses an existing world unless `replaces`, or it is the default world and has not been used.
bool placement_resolve(Call *call, Text world, Text lifetime, bool replaces, Placement *placement,
                       Error *err);

// Puts the image there, and makes that the call's world.
bool placement_put(Call *call, const Placement *placement, Image image, Error *err);

// A range that was not given is every slot.
bool id_range_decode(List range, uint32_t *first_slot, uint32_t *last_slot, Error *err);

// Returns what `describe_world` does. The first asks whether there is memory for that.
bool call_admit_description(const Call *call, Error *err);
void call_return_world(Call *call);

#endif
