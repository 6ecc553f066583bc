#include "tests/client/fixture.h"

#include <ftw.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

Fixture fixture;
EcsdClient *client;

void must(bool succeeded) {
    cr_assert(succeeded, "%s", ecsd_error(client)->message);
}

void must_be(const EcsdError *err, EcsdCode code, const char *words) {
    cr_assert(err->code == code && strstr(err->message, words), "expected %s and '%s', got %s: %s",
              ecsd_code_name(code), words, ecsd_code_name(err->code), err->message);
}

void must_fail(bool succeeded, EcsdCode code, const char *words) {
    cr_assert_not(succeeded, "expected '%s'", words);
    must_be(ecsd_error(client), code, words);
}

static void start_daemon(void) {
    int output[2];
    cr_assert_eq(pipe(output), 0);
    fixture.pid = fork();
    if (fixture.pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(output[1], STDOUT_FILENO);
        // Without TLS, a NULL ends the arguments early.
        execl("build/checked/ecsd", "ecsd", "--memory", "--listen", "127.0.0.1:0", "--http", "off",
              "--unix", fixture.socket_path, getenv("TEST_OVER_TLS") ? "--tls-cert" : NULL,
              "build/certificates/good.pem", "--tls-key", "build/certificates/key.pem", NULL);
        _exit(1);
    }
    close(output[1]);
    FILE *lines = fdopen(output[0], "r");
    char line[256] = "";
    while (fgets(line, sizeof line, lines) && strcmp(line, "ready\n") != 0) {
        if (strstr(line, "tcp://") || strstr(line, "tls://")) {
            sscanf(line, "listening %127s", fixture.url);
        }
    }
    fclose(lines);
    cr_assert_str_eq(line, "ready\n");
}

void fixture_start(void) {
    snprintf(fixture.folder, sizeof fixture.folder, "/tmp/ecsd-client-XXXXXX");
    cr_assert_not_null(mkdtemp(fixture.folder));
    snprintf(fixture.socket_path, sizeof fixture.socket_path, "%s/socket", fixture.folder);
    snprintf(fixture.token_path, sizeof fixture.token_path, "%s/ecsd/token", fixture.folder);
    setenv("XDG_STATE_HOME", fixture.folder, true);
    setenv("ECSD_CA_FILE", "build/certificates/ca.pem", true);
    unsetenv("ECSD_TOKEN");
    start_daemon();
    setenv("ECSD_URL", fixture.url, true);

    EcsdError err;
    client = ecsd_connect(NULL, &err);
    cr_assert_not_null(client, "%s", err.message);
    must(ecsd_create_world(client, "test", "memory"));
    must(ecsd_register(client, "Position", &(EcsdField){"position", ECSD_FLOAT32, {3}, NULL}, 1));
    must(ecsd_register(client, "Health", &(EcsdField){"hp", ECSD_INT32, {0}, "100"}, 1));
    must(ecsd_register(client, "Label", &(EcsdField){"text", ECSD_STR, {0}, NULL}, 1));
    must(ecsd_register(client, "Frozen", NULL, 0));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void fixture_stop(void) {
    ecsd_close(client);
    int status = 0;
    if (fixture.pid > 0) {
        kill(fixture.pid, SIGTERM);
        kill(fixture.pid, SIGCONT);
        waitpid(fixture.pid, &status, 0);
    }
    nftw(fixture.folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    cr_assert_eq(status, 0, "the daemon did not stop cleanly");
}

void spawn_counting(const char *components, size_t count, EcsdEntity *ids) {
    float *positions = calloc(3 * count, sizeof *positions);
    for (size_t i = 0; i < 3 * count; i++) {
        positions[i] = (float)i;
    }
    EcsdValues values = ecsd_each("position", ECSD_FLOAT32, positions, 3 * count);
    must(ecsd_spawn(client, components, count, &values, 1, ids));
    free(positions);
    must(ecsd_update(client, 0.5, NULL));
}
