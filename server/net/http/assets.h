// The static files that are embedded in the binary. They are served without the token, so they hold
// nothing of any world.
#ifndef ECSD_NET_HTTP_ASSETS_H
#define ECSD_NET_HTTP_ASSETS_H

#include "server/base/text.h"

typedef struct Asset {
    const char *path;
    const char *type;
    Text content;
} Asset;

// Header lines for every asset.
extern const char ASSET_HEADERS[];

bool asset_find(Text path, Asset *asset);

#endif
