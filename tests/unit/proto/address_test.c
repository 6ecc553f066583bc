#include <criterion/criterion.h>
#include <netdb.h>

#include "proto/address.h"

static bool parses_as(const char *text, const char *host, const char *port) {
    Address address;
    return !address_parse(text, &address) && strcmp(address.host, host) == 0 &&
           strcmp(address.port, port) == 0;
}

static bool is_loopback(const char *host) {
    struct addrinfo *found;
    cr_assert_eq(getaddrinfo(host, NULL, &(struct addrinfo){.ai_flags = AI_NUMERICHOST}, &found),
                 0);
    bool answer = address_is_loopback(found->ai_addr);
    freeaddrinfo(found);
    return answer;
}

Test(address, splits_host_and_port) {
    cr_assert(parses_as("localhost:0", "localhost", "0"));
    cr_assert(parses_as("[::1]:65535", "::1", "65535"));
    cr_assert(parses_as("[::1]", "::1", "7327"));
    cr_assert(parses_as("127.0.0.1", "127.0.0.1", "7327"));
}

Test(address, refuses_anything_else) {
    const char *texts[] = {"", ":1", "a:", "a:65536", "a:-1", "a:1x", "::1", "[::1", "[::1]7"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        cr_assert_not_null(address_parse(texts[i], &(Address){0}), "%s", texts[i]);
    }
}

Test(address, knows_loopback_in_both_families) {
    cr_assert(is_loopback("127.9.9.9") && is_loopback("::1") && is_loopback("::ffff:127.0.0.1"));
    cr_assert_not(is_loopback("0.0.0.0") || is_loopback("::") || is_loopback("::ffff:192.0.2.1"));
}
