// Reading worlds back from the data directory: each file's snapshot, then its commands, through the
// dispatcher that ran them the first time. Replay ignores the memory budget.
#ifndef ECSD_COMMAND_RECOVERY_H
#define ECSD_COMMAND_RECOVERY_H

#include "server/command/host.h"

// Adds every stored world to the host, and changes no file unless all of them are sound. The error
// names the file and the offset.
bool host_recover(Host *host, Error *err);

// One line about a world file.
typedef void CheckReport(const char *line, bool is_sound);

// Reads each file as recovery would, and changes none. Fails if any is not sound.
bool host_check(Host *host, CheckReport *report, Error *err);

// Reads a file that a client sent, within the memory budget. The image has no name.
bool host_read_saved(Host *host, Text file, Image *image, Error *err);

// For a world whose log has failed: goes back to what its file has, and makes it read-only.
void host_fall_back(Host *host, HostedWorld *hosted);

#endif
