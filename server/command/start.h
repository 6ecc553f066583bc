// `ecsd --load FILE`.
#ifndef ECSD_COMMAND_START_H
#define ECSD_COMMAND_START_H

#include "server/command/host.h"

// Makes the default world from a scene or a saved world. If one is stored that has been used, it
// stays as it is, and the operator is told.
bool host_start_from(Host *host, const char *path, Error *err);

#endif
