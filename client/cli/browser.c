#include "client/cli/browser.h"

#include <glib.h>
#include <inttypes.h>
#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

#include "client/cli/terminal.h"

// The name under which this client verified the daemon's certificate, or NULL.
static char *verified_host(const Session *session) {
    const char *url = session->options.url ? session->options.url : g_getenv("ECSD_URL");
    char *host = NULL;
    if (url && g_strcmp0(g_uri_peek_scheme(url), "tls") == 0) {
        g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &host, NULL, NULL);
    }
    return host;
}

// A daemon that listens everywhere is best reached the way this client reached it.
static char *reachable_host(const EcsdClient *client, const char *host) {
    if (strcmp(host, "0.0.0.0") != 0 && strcmp(host, "::") != 0) {
        return g_strdup(host);
    }
    struct sockaddr_storage peer = {0};
    socklen_t size = sizeof peer;
    char number[NI_MAXHOST] = "localhost";
    if (getpeername(ecsd_socket(client), (struct sockaddr *)&peer, &size) == 0 &&
        peer.ss_family != AF_UNIX) {
        getnameinfo((struct sockaddr *)&peer, size, number, sizeof number, NULL, 0, NI_NUMERICHOST);
    }
    return g_strdup(number);
}

static void add_to_fragment(GString *link, const char *key, const EcsdValue *value) {
    if (ecsd_size(value) > 0) {
        g_autofree char *escaped =
            g_uri_escape_bytes((const guint8 *)ecsd_bytes(value), ecsd_size(value), NULL);
        g_string_append_printf(link, "%c%s=%s", strchr(link->str, '#') ? '&' : '#', key, escaped);
    }
}

// NULL if the daemon has no HTTP address.
static char *make_link(const Session *session, const EcsdValue *issued, const EcsdValue *world) {
    g_autofree char *url = kept_string(ecsd_get(issued, "url"));
    g_autofree char *scheme = NULL, *listening = NULL;
    int port = 0;
    if (!g_uri_split_network(url, G_URI_FLAGS_NONE, &scheme, &listening, &port, NULL)) {
        return NULL;
    }
    g_autofree char *host = verified_host(session);
    host = host ? host : reachable_host(session->client, listening);
    g_autofree char *page = g_uri_join(G_URI_FLAGS_NONE, scheme, NULL, host, port, "/", NULL, NULL);
    GString *link = g_string_new(page);
    add_to_fragment(link, "ticket", ecsd_get(issued, "ticket"));
    add_to_fragment(link, "world", world);
    return g_string_free(link, false);
}

// Other users can read a program's arguments, so a ticket reaches the browser through a page that
// only this user can read. Returns the page's URL, or NULL.
static char *write_forwarding_page(const char *link) {
    g_autofree char *folder = g_build_filename(g_get_user_state_dir(), "ecsd", NULL);
    g_autofree char *path = g_build_filename(folder, "open.html", NULL);
    g_autofree char *page = g_markup_printf_escaped(
        "<!doctype html><meta http-equiv=\"refresh\" content=\"0; url=%s\">\n", link);
    g_mkdir_with_parents(folder, 0700);
    unlink(path);
    return g_file_set_contents_full(path, page, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL)
               ? g_filename_to_uri(path, NULL, NULL)
               : NULL;
}

static bool launch(const char *link, bool has_ticket) {
    g_autofree char *url = has_ticket ? write_forwarding_page(link) : g_strdup(link);
    const char *browser = g_getenv("BROWSER");
    char *command[] = {(char *)(browser && *browser ? browser : "xdg-open"), url, NULL};
    return url && g_spawn_async(NULL, command, NULL,
                                G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL |
                                    G_SPAWN_STDERR_TO_DEV_NULL,
                                NULL, NULL, NULL, NULL);
}

bool browser_open(Session *session, const EcsdValue *parameters) {
    const EcsdValue *issued = ecsd_call_json(session->client, "issue_ticket", NULL);
    if (!issued) {
        return session_complain(session);
    }
    g_autofree char *link = make_link(session, issued, ecsd_get(parameters, "world"));
    if (!link) {
        return complain("the daemon serves no debugger, since it was started with --http off");
    }
    bool has_ticket = ecsd_size(ecsd_get(issued, "ticket")) > 0;
    bool is_launched = !ecsd_bool(ecsd_get(parameters, "print")) && launch(link, has_ticket);
    g_autofree char *shown = terminal_escape(link);
    printf("%s%s\n", is_launched ? "Opening " : "", shown);
    if (has_ticket && !ecsd_bool(ecsd_get(parameters, "print"))) {
        printf("The link logs in once, within %" PRIu64 " seconds.\n",
               ecsd_uint(ecsd_get(issued, "expires_ms")) / 1000);
    }
    return true;
}
