// The client's list of subscriptions and observers, which turns their notifications into callbacks.
#ifndef ECSD_CLIENT_WATCH_H
#define ECSD_CLIENT_WATCH_H

#include "client/c/state.h"

// Returns false if the notification is for none of them.
bool watch_notify(EcsdClient *client, const char *name, const EcsdValue *contents);

void watch_free_all(EcsdClient *client);

#endif
