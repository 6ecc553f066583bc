#include "server/net/http/access.h"

#include <glib.h>
#include <uv.h>

#include "proto/address.h"

static bool is_same(const char *a, const char *b) {
    return g_ascii_strcasecmp(a, b) == 0;
}

static bool has_host(const char *text, const char *host) {
    Address address;
    return address_parse(text, &address) == NULL && is_same(address.host, host);
}

// An origin as a browser sends it: with no path, and no port if that is the scheme's own.
static char *normal_origin(const char *text) {
    g_autoptr(GUri) uri = g_uri_parse(text, G_URI_FLAGS_SCHEME_NORMALIZE, NULL);
    if (uri == NULL || g_uri_get_host(uri) == NULL || strlen(g_uri_get_path(uri)) > 1 ||
        strchr(text, '*') != NULL) {
        return NULL;
    }
    return g_uri_join(G_URI_FLAGS_SCHEME_NORMALIZE, g_uri_get_scheme(uri), NULL,
                      g_uri_get_host(uri), g_uri_get_port(uri), "", NULL, NULL);
}

static bool is_same_origin(const char *a, const char *b) {
    g_autofree char *normal_a = normal_origin(a);
    g_autofree char *normal_b = normal_origin(b);
    return normal_a != NULL && normal_b != NULL && is_same(normal_a, normal_b);
}

bool access_check(const Access *access, Error *err) {
    for (char *const *host = access->hosts; host != NULL && *host != NULL; host++) {
        if (address_parse(*host, &(Address){0}) != NULL || strpbrk(*host, "/*") != NULL) {
            return FAIL(err, ECSD_BAD_VALUE,
                        "--allow-host takes one name, such as sim.example.org; got '%s'", *host);
        }
    }
    for (char *const *origin = access->origins; origin != NULL && *origin != NULL; origin++) {
        if (!is_same_origin(*origin, *origin)) {
            return FAIL(err, ECSD_BAD_VALUE,
                        "--allow-origin takes one origin, such as http://localhost:5173; got '%s'",
                        *origin);
        }
    }
    return true;
}

static bool is_loopback(const char *host) {
    struct sockaddr_storage address;
    bool is_numeric = uv_ip4_addr(host, 0, (struct sockaddr_in *)&address) == 0 ||
                      uv_ip6_addr(host, 0, (struct sockaddr_in6 *)&address) == 0;
    return is_numeric ? address_is_loopback((struct sockaddr *)&address)
                      : is_same(host, "localhost");
}

static bool is_own_host(const Access *access, const char *host, const struct sockaddr *reached) {
    char number[INET6_ADDRSTRLEN] = "";
    uv_ip_name(reached, number, sizeof number);
    // An IPv6 listener sees an IPv4 address with this prefix.
    size_t prefix = g_str_has_prefix(number, "::ffff:") ? strlen("::ffff:") : 0;
    bool is_own = is_loopback(host) || is_same(host, number + prefix) ||
                  has_host(access->address, host) ||
                  (access->tls != NULL && tls_covers_host(access->tls, host));
    for (char *const *listed = access->hosts; listed != NULL && *listed != NULL; listed++) {
        is_own |= has_host(*listed, host);
    }
    return is_own;
}

bool access_check_host(const Access *access, const char *host, const struct sockaddr *reached,
                       Error *err) {
    Address address;
    return (address_parse(host, &address) == NULL && is_own_host(access, address.host, reached)) ||
           FAIL(err, ECSD_FORBIDDEN,
                "the Host '%.128s' is not this daemon's; start it with --allow-host if it is",
                host);
}

bool access_check_origin(const Access *access, const char *origin, const char *host, Error *err) {
    // Behind a proxy the daemon's own pages may come by HTTPS.
    g_autofree char *own =
        g_strconcat(g_str_has_prefix(origin, "https:") ? "https://" : "http://", host, NULL);
    bool is_allowed = is_same_origin(origin, own);
    for (char *const *listed = access->origins; listed != NULL && *listed != NULL; listed++) {
        is_allowed |= is_same_origin(origin, *listed);
    }
    return is_allowed ||
           FAIL(err, ECSD_FORBIDDEN,
                "pages from '%.128s' may not call this daemon; start it with --allow-origin if "
                "they should",
                origin);
}
