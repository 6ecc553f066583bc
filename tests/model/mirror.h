// A Mirror rebuilds a world from its sink's reports alone, as a subscriber or a journal would.
#ifndef ECSD_MODEL_MIRROR_H
#define ECSD_MODEL_MIRROR_H

#include "server/store/sink.h"
#include "tests/model/reference.h"

// It must not be moved while it is attached.
typedef struct Mirror {
    Sink sink;
    GArray *likenesses; // by slot
    GArray *pairs;      // of Pair, each with part of a hash for its value
} Mirror;

// The world is empty.
void mirror_attach(Mirror *mirror, World *world);
void mirror_detach(Mirror *mirror, World *world);

// A copy, to put back with mirror_restore: a sink is told of changes that a failed batch then
// undoes.
Mirror mirror_save(const Mirror *mirror);
void mirror_restore(Mirror *mirror, Mirror saved);

void mirror_compare(const Mirror *mirror, const Reference *reference);

#endif
