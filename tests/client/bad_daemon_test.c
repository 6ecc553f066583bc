// The client against a stand-in that answers `hello`, sends given bytes, and stops writing.
#include <pthread.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tests/client/fixture.h"

#define BYTES(literal) ((Bytes){literal, sizeof(literal) - 1})

#define HELLO "\x94\x01\x01\xc0\x81\xa8protocol\x01"
#define REPLY "\x94\x01\x02\xc0"
// A query's result with two rows of the uint8 field x, up to its one slice.
#define TWO_ROWS                                                                                   \
    REPLY "\x83\xa5"                                                                               \
          "count\x02\xa6"                                                                          \
          "fields\x91\x82\xa4name\xa1x\xa5"                                                        \
          "dtype\xa5uint8\xa6slices\x91"
#define SLICE(count, column)                                                                       \
    "\x82\xa5"                                                                                     \
    "count" count "\xa7"                                                                           \
    "columns\x81" column

typedef struct Bytes {
    const char *data;
    size_t size;
} Bytes;

TestSuite(bad_daemon, .timeout = 60);

static int listener;

static void *serve(void *script) {
    const Bytes *bytes = script;
    int connection = accept(listener, NULL, NULL);
    char ignored[256];
    bool sent = write(connection, bytes->data, bytes->size) == (ssize_t)bytes->size;
    shutdown(connection, SHUT_WR);
    while (sent && read(connection, ignored, sizeof ignored) > 0) {
    }
    close(connection);
    return NULL;
}

// Connects and reads two rows, and returns the error.
static EcsdError read_from(Bytes script) {
    char folder[] = "/tmp/ecsd-client-XXXXXX";
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    char url[sizeof address.sun_path + 8];
    snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", mkdtemp(folder));
    snprintf(url, sizeof url, "unix:%s", address.sun_path);
    listener = socket(AF_UNIX, SOCK_STREAM, 0);
    cr_assert(bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
              listen(listener, 1) == 0);
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, serve, &script), 0);

    EcsdError err;
    uint8_t x[2];
    EcsdRead read = {&(EcsdArray){"x", ECSD_UINT8, 1, x, NULL}, 1, .capacity = 2};
    EcsdClient *connected = ecsd_connect(&(EcsdOptions){.url = url}, &err);
    if (connected && !ecsd_read(connected, ecsd_matching(""), &read)) {
        err = *ecsd_error(connected);
    }
    ecsd_close(connected);
    pthread_join(thread, NULL);
    close(listener);
    remove(address.sun_path);
    remove(folder);
    return err;
}

static void must_break(Bytes script, const char *words) {
    EcsdError err = read_from(script);
    must_be(&err, ECSD_CONNECTION, words);
}

Test(bad_daemon, a_reply_cut_at_any_byte_is_an_error) {
    Bytes whole = BYTES(HELLO TWO_ROWS SLICE("\x02", "\xa1x\xc4\x02\x07\x08"));
    cr_assert_eq(read_from(whole).code, ECSD_OK);
    for (size_t size = 0; size < whole.size; size++) {
        must_break((Bytes){whole.data, size}, "closed the connection");
    }
}

Test(bad_daemon, nonsense_ends_the_connection) {
    must_break(BYTES("HTTP/1.1 400 Bad Request\r\n"), "does not speak");
    must_break(BYTES("\x94\x01\x01\xc0\x81\xa8protocol\x02"), "speaks protocol 2");
    must_break(BYTES("\x94\x01\x01\xc0\xdd\xff\xff\xff\xff"), "closed the connection");
    must_break(BYTES("\x94\x01\x01\xc0\xc1"), "not MessagePack");
    must_break(BYTES(HELLO "\x94\x01\x09\xc0\xc0"), "a reply to no request");
    must_break(BYTES(HELLO "\x94\x01\x00\x92\xa5limit\xa7too big\xc0"), "too big");
}

Test(bad_daemon, nothing_is_written_past_the_callers_array) {
    must_break(BYTES(HELLO TWO_ROWS SLICE("\x03", "\xa1x\xc4\x03xyz")), "more rows");
    must_break(BYTES(HELLO TWO_ROWS SLICE("\x02", "\xa1x\xc4\x03xyz")), "wrong length");
    must_break(BYTES(HELLO TWO_ROWS SLICE("\x01", "\xa1x\xc4\x01x")), "fewer rows");
    must_break(BYTES(HELLO TWO_ROWS SLICE("\x02", "\xa1y\xc4\x02xy")), "not asked for");
}
