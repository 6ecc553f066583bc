#include "server/command/tickets.h"

#include <criterion/criterion.h>

#define LIFE_NS ((uint64_t)LIMIT_TICKET_MS * 1000000)

static const Grant OURS = {.token = {"token", 5}}, THEIRS = {.token = {"guess", 5}};

Test(tickets, one_is_good_once_until_it_expires) {
    Tickets tickets = {0};
    Text late = tickets_issue(&tickets, &OURS, 5);
    Text timely = tickets_issue(&tickets, &OURS, 5);

    cr_assert(!tickets_redeem(&tickets, TEXT(""), 5));
    cr_assert_eq(tickets_redeem(&tickets, timely, 4 + LIFE_NS), &OURS);
    cr_assert(!tickets_redeem(&tickets, timely, 4 + LIFE_NS));
    cr_assert(!tickets_redeem(&tickets, late, 5 + LIFE_NS));
}

Test(tickets, one_made_from_another_token_is_refused) {
    Tickets ours = {0}, theirs = {0};
    tickets_issue(&ours, &OURS, 5);

    cr_assert(!tickets_redeem(&ours, tickets_issue(&theirs, &THEIRS, 5), 5));
}
