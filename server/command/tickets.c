#include "server/command/tickets.h"

#include <glib.h>

Text tickets_issue(Tickets *tickets, const Grant *grant, uint64_t now_ns) {
    Text token = grant->token;
    const uint64_t occasion[] = {now_ns, tickets->issued};
    g_autofree char *digest =
        g_compute_hmac_for_data(G_CHECKSUM_SHA256, (const guchar *)token.data, token.size,
                                (const guchar *)occasion, sizeof occasion);
    Ticket *ticket = &tickets->ring[tickets->issued++ % LIMIT_TICKETS];
    g_strlcpy(ticket->text, digest, sizeof ticket->text);
    ticket->grant = grant;
    ticket->expires_ns = now_ns + (uint64_t)LIMIT_TICKET_MS * 1000000;
    return text_from(ticket->text);
}

const Grant *tickets_redeem(Tickets *tickets, Text given, uint64_t now_ns) {
    for (Ticket *ticket = tickets->ring; ticket < tickets->ring + LIMIT_TICKETS; ticket++) {
        if (now_ns < ticket->expires_ns && text_is_secret(given, text_from(ticket->text))) {
            ticket->expires_ns = 0;
            return ticket->grant;
        }
    }
    return NULL;
}
