#include <signal.h>
#include <sys/wait.h>

#include "client/c/dial.h"
#include "tests/client/fixture.h"

SUITE(connect);

static EcsdError err;

static bool connects(EcsdOptions options) {
    EcsdClient *other = ecsd_connect(&options, &err);
    bool answered = other && ecsd_text_is(ecsd_call_json(other, "ping", NULL), "pong");
    ecsd_close(other);
    return answered;
}

static bool connects_to(const char *start, const char *rest) {
    char url[256];
    snprintf(url, sizeof url, "%s%s", start, rest);
    return connects((EcsdOptions){.url = url});
}

Test(connect, takes_each_form_of_url) {
    const char *port = strrchr(fixture.url, ':');
    cr_assert(connects_to("127.0.0.1", port), "%s", err.message);
    cr_assert(connects_to("TCP://localhost", port), "%s", err.message);
    cr_assert(connects_to(fixture.url, "/"), "%s", err.message);
    cr_assert(connects_to("[::ffff:127.0.0.1]", port) || strstr(err.message, "not supported"));
    remove(fixture.token_path);
    cr_assert(connects_to("unix://", fixture.socket_path), "%s", err.message);
    cr_assert(connects_to("unix:", fixture.socket_path), "%s", err.message);
}

Test(connect, says_what_is_wrong_with_a_url) {
    cr_assert_not(connects_to("http://127.0.0.1", strrchr(fixture.url, ':')));
    must_be(&err, ECSD_BAD_REQUEST, "expected tcp://");
    cr_assert_not(connects_to("tcp://127.0.0.1:", "port"));
    must_be(&err, ECSD_BAD_REQUEST, "port must be a number");
    char path[120] = "";
    cr_assert_not(connects_to("unix:", memset(path, '/', sizeof path - 1)));
    must_be(&err, ECSD_BAD_REQUEST, "107 bytes");
    snprintf(path, sizeof path, "%s/nothing", fixture.folder);
    cr_assert_not(connects_to("unix:", path));
    must_be(&err, ECSD_CONNECTION, "is ecsd running?");
}

Test(connect, finds_the_token_and_says_where_a_wrong_one_came_from) {
    char token[256];
    FILE *file = fopen(fixture.token_path, "r+");
    cr_assert_eq(fscanf(file, "%255s", token), 1);
    rewind(file);
    fprintf(file, "\xef\xbb\xbf %s\r\n\r\n", token);
    fclose(file);
    cr_assert(connects((EcsdOptions){0}), "%s", err.message);

    setenv("ECSD_TOKEN", "wrong", true);
    cr_assert_not(connects((EcsdOptions){0}));
    must_be(&err, ECSD_UNAUTHORIZED, "came from ECSD_TOKEN");
    cr_assert(connects((EcsdOptions){.token = token}), "%s", err.message);

    setenv("ECSD_TOKEN", "", true);
    remove(fixture.token_path);
    cr_assert_not(connects((EcsdOptions){0}));
    must_be(&err, ECSD_UNAUTHORIZED, fixture.token_path);
}

Test(connect, the_token_file_is_for_loopback_only) {
    char source[256];
    cr_assert_null(dial_token(NULL, false, source, sizeof source));
    cr_assert_not_null(strstr(source, "set ECSD_TOKEN"));
}

Test(connect, a_token_is_never_sent_where_others_could_read_it) {
    must(dial_check_token(client, NULL, (Route){.is_exposed = true}));
    must_fail(dial_check_token(client, "token", (Route){.is_exposed = true}), ECSD_CONNECTION,
              "in the clear");
}

Test(connect, a_silent_daemon_times_out_and_the_client_stays_failed) {
    kill(fixture.pid, SIGSTOP);
    waitpid(fixture.pid, NULL, WUNTRACED);
    cr_assert_not(connects((EcsdOptions){.timeout_ms = 20}));
    must_be(&err, ECSD_CONNECTION, "timed out");

    ecsd_set_timeout(client, 20);
    must_fail(ecsd_update(client, 1, NULL), ECSD_CONNECTION, "silent for 20 ms");
    kill(fixture.pid, SIGCONT);
    must_fail(ecsd_call_json(client, "ping", NULL), ECSD_CONNECTION, "timed out");
    must_fail(ecsd_poll(client, -1), ECSD_CONNECTION, "timed out");
    cr_assert_eq(ecsd_socket(client), -1);
}

Test(connect, a_daemon_that_dies_is_an_error_and_no_signal) {
    kill(fixture.pid, SIGKILL);
    waitpid(fixture.pid, NULL, 0);
    fixture.pid = 0;
    static EcsdEntity ids[1 << 20];
    must_fail(ecsd_despawn(client, ecsd_many(ids, LENGTH(ids)), NULL), ECSD_CONNECTION, "daemon");
}
