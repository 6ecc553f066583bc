// A Peer is a client inside the test's process. It sends frames to a session and reads the outbox,
// at whatever pace the test chooses.
#ifndef ECSD_TESTS_PEER_H
#define ECSD_TESTS_PEER_H

#include "server/command/session.h"
#include "tests/support/writer.h"

#define TEST_TOKEN "sesame"

// A host whose clock advances a tenth of a millisecond each time that it is read.
void test_host_init(Host *host, size_t memory_limit_bytes);

// It must not be moved while it is open.
typedef struct Peer {
    Session session;
    GByteArray *received; // since the last request
    msgpack_zone zone;
} Peer;

// It dies with the peer's next request.
typedef struct Response {
    EcsdCode code;
    char message[512];
    Message result;
    List notifications; // the contents of those that came first
} Response;

// The peer is trusted.
void peer_open(Peer *peer, Host *host);
void peer_close(Peer *peer);

// `params` is an encoded map.
void peer_send(Peer *peer, const char *method, Text params);

// Reads up to `most_bytes`, and returns whether there is nothing more to come.
bool peer_read(Peer *peer, size_t most_bytes);

// Reads the rest of the response.
Response peer_receive(Peer *peer);

Response peer_call(Peer *peer, const char *method, Text params);

// The value under a key of a map. entry_find may miss; the others fail the test.
const Message *entry_find(const Message *map, const char *key);
const Message *entry_get(const Message *map, const char *key);
uint64_t entry_number(const Message *map, const char *key);
Text entry_text(const Message *map, const char *key);
List entry_list(const Message *map, const char *key);

#endif
