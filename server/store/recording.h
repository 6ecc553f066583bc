// Putting an edit into the command buffer, with copies of its ids, targets and values.
#ifndef ECSD_STORE_RECORDING_H
#define ECSD_STORE_RECORDING_H

#include "server/store/stage.h"

// The memory that recording an edit takes. Its values are complete.
size_t recording_bytes(const Edit *edit, size_t count);

// Stages an edit for the `count` selected rows, at least one, whose byte in `accepted` is set. If
// it is NULL, all are.
StagedCommand *record_selection(World *world, const Edit *edit, const Selection *selection,
                                const uint8_t *accepted, size_t count);

StagedCommand *record_ids(World *world, const Edit *edit, const Entity *ids, size_t count);

#endif
