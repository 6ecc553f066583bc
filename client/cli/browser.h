// `ecsctl open`: shows the debugger in a browser. The link carries a ticket, which logs in once, in
// its fragment, which a browser sends to no server.
#ifndef ECSD_CLI_BROWSER_H
#define ECSD_CLI_BROWSER_H

#include "client/cli/session.h"

bool browser_open(Session *session, const EcsdValue *parameters);

#endif
