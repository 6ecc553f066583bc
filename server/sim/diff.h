// What differs between two states of a world. Blocks that both hold are passed over unread, so the
// time depends on what changed. Components and fields are matched by name.
#ifndef ECSD_SIM_DIFF_H
#define ECSD_SIM_DIFF_H

#include "server/store/world.h"

// Packs the entries `spawned` and `despawned`, which are bins of ids, and `added`, `removed` and
// `changed`, which map a component or a field to such a bin. The last three are about the entities
// that live in both states.
#define DIFF_ENTRIES 5
void diff_pack(msgpack_packer *packer, const World *before, const World *after);

#endif
