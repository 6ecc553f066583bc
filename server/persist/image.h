// An Image is all that lasts of a world under a name, and a snapshot is its encoding. Decoding
// gives the same ids, row order, next ids and staged commands, and so the same future.
#ifndef ECSD_PERSIST_IMAGE_H
#define ECSD_PERSIST_IMAGE_H

#include "server/base/outbox.h"
#include "server/sim/checkpoints.h"
#include "server/sim/history.h"
#include "server/sim/tick.h"

typedef struct WorldSettings {
    bool syncs_on_tick; // and not before every reply
    HistoryLimits history;
} WorldSettings;

typedef struct Image {
    Text name;
    WorldSettings settings;
    World world;
    Checkpoints checkpoints;
    double hz; // at which it runs; or 0
} Image;

// Returns an outbox for outbox_free. It retains the world's columns and does not copy them.
Outbox *image_encode(const Image *image, Arena *arena);

// The caller releases the image, whose name points into the snapshot. A fault is `storage`, with
// the offset that it would have in a world file; a lack of memory is `limit`.
bool image_decode(Text snapshot, Engine *engine, Arena *arena, Image *image, Error *err);

void image_release(Image *image);

// Compiles one world's systems for another, whose schema may differ, keeping what their names mean.
// The error starts with the system's name.
bool world_carry_systems(World *to, const World *from, Engine *engine, Arena *arena, Error *err);

// A hash of a world's state, in hexadecimal. It leaves out the epoch.
typedef struct Digest {
    char text[33];
} Digest;

Digest world_digest(const World *world, Arena *arena);

#endif
