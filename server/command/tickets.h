// A ticket stands in for a token once, for a short while, so that a link can log a browser in
// without the token ever being part of it.
#ifndef ECSD_COMMAND_TICKETS_H
#define ECSD_COMMAND_TICKETS_H

#include <stdint.h>

#include "server/base/limits.h"
#include "server/command/grant.h"

typedef struct Ticket {
    char text[65];
    const Grant *grant;  // of whoever asked for it
    uint64_t expires_ns; // 0 once it is used
} Ticket;

typedef struct Tickets {
    Ticket ring[LIMIT_TICKETS];
    uint64_t issued;
} Tickets;

// Takes the place of the oldest. Nobody without the grant's token can guess it.
Text tickets_issue(Tickets *tickets, const Grant *grant, uint64_t now_ns);

// If this is a ticket that is still good, uses it up and returns its grant; otherwise NULL.
const Grant *tickets_redeem(Tickets *tickets, Text given, uint64_t now_ns);

#endif
