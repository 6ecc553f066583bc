#include "tests/support/stored.h"

#include <criterion/criterion.h>

#include "proto/json.h"
#include "server/base/limits.h"
#include "server/command/durable.h"
#include "server/command/recovery.h"

void stored_host_init(Host *host, FakeDisk *disk, uint64_t log_bytes) {
    test_host_init(host, GIB);
    data_dir_init(&host->data_dir, &host->pool,
                  &(DataDirOptions){&disk->disk, .log_bytes = log_bytes});
}

Digest stored_digest(Host *host, const char *world) {
    const HostedWorld *hosted = host_find_world(host, text_from(world));
    return hosted != NULL ? world_digest(&hosted->world, host->arena) : (Digest){""};
}

bool stored_recover(FakeDisk *disk, const char *world, Digest *digest, Error *err) {
    Host host;
    stored_host_init(&host, disk, 0);
    bool started = host_recover(&host, err);
    *digest = stored_digest(&host, world);
    host_destroy(&host);
    return started;
}

void stored_send(Peer *peer, const char *method, const char *parameters) {
    g_autofree char *json = g_strdelimit(g_strdup(parameters), "'", '"');
    Writer params = writer_new();
    cr_assert(json_read(json, strlen(json), &params, &(JsonError){0}), "%s", json);
    peer_send(peer, method, writer_text(&params));
    writer_free(&params);
}

Response stored_call(Peer *peer, const char *method, const char *parameters) {
    const Outbox *outbox = &peer->session.outbox;
    stored_send(peer, method, parameters);
    host_run_jobs(peer->session.host);
    cr_assert_eq(outbox_sendable_bytes(outbox), outbox_bytes(outbox), "%s is never answered",
                 method);
    return peer_receive(peer);
}
