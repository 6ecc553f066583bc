// A host on a fake disk, and a client of it that reads only what the disk has released.
#ifndef ECSD_TESTS_STORED_H
#define ECSD_TESTS_STORED_H

#include "tests/support/fake_disk.h"
#include "tests/support/peer.h"

// A log gives way to a snapshot after `log_bytes`; 0 is the default.
void stored_host_init(Host *host, FakeDisk *disk, uint64_t log_bytes);

// Of a world that is missing: "".
Digest stored_digest(Host *host, const char *world);

// Starts a daemon on a disk, and takes one world's digest. Returns false if the start is refused.
bool stored_recover(FakeDisk *disk, const char *world, Digest *digest, Error *err);

// Sends a request whose parameters are JSON with apostrophes for quotes.
void stored_send(Peer *peer, const char *method, const char *parameters);

// The same, and runs the jobs. The reply must then have been released.
Response stored_call(Peer *peer, const char *method, const char *parameters);

static inline bool digests_equal(Digest a, Digest b) {
    return strcmp(a.text, b.text) == 0;
}

#endif
