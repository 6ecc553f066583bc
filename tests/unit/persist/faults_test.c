// Disks that fail, and files that are cut or damaged.
#include <criterion/criterion.h>

#include "server/base/limits.h"
#include "server/command/durable.h"
#include "tests/support/stored.h"

#define DEFINITIONS "[{'name': 'C', 'fields': [{'name': 'n', 'dtype': 'int32', 'default': 0}]}]"

static const char *const SCRIPT[][2] = {
    {"create_world", "{'history': 4, 'components': " DEFINITIONS "}"},
    {"spawn", "{'components': ['C'], 'count': 3}"},
    {"update", "{}"},
    {"batch", "{'calls': [['eval', {'match': 'C', 'code': 'n += id'}], ['update']]}"},
    {"checkpoint", "{'name': 'here'}"},
    {"despawn", "{'entity': 2}"},
    {"restore", "{'name': 'here'}"},
    {"set_data", "{'entity': 1, 'data': {'n': 7}}"},
    // The commands above can all be replayed.
    {"update", "{}"},
    {"restore", "{'tick': 2}"},
    {"spawn", "{'components': []}"},
    {"import", "{'mode': 'replace', 'scene': {'entities': [{}]}}"},
    {"drop_world", "{'world': 'default'}"},
};
#define REPLAYABLE_STEPS 8

typedef struct Rig {
    FakeDisk disk;
    Host host;
    Peer peer;
} Rig;

static void rig_open(Rig *rig, uint64_t log_bytes) {
    fake_disk_init(&rig->disk);
    stored_host_init(&rig->host, &rig->disk, log_bytes);
    peer_open(&rig->peer, &rig->host);
}

static void rig_close(Rig *rig) {
    peer_close(&rig->peer);
    host_destroy(&rig->host);
    fake_disk_destroy(&rig->disk);
}

static Digest after_power_cut(const Rig *rig, GRand *random) {
    FakeDisk after;
    Digest digest;
    Error err;
    fake_disk_crash(&rig->disk, random, &after);
    cr_assert(stored_recover(&after, "default", &digest, &err), "%s", err.message);
    fake_disk_destroy(&after);
    return digest;
}

// Runs the script up to its first refusal. Returns whether the failing call was reached.
static bool survive_failure(size_t failing_call, const Digest *states, size_t *refusals) {
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)failing_call);
    Rig rig;
    rig_open(&rig, 1);
    rig.disk.failing_call = failing_call;
    size_t step = 0;
    EcsdCode code = ECSD_OK;
    while (step < G_N_ELEMENTS(SCRIPT) &&
           (code = stored_call(&rig.peer, SCRIPT[step][0], SCRIPT[step][1]).code) == ECSD_OK) {
        step++;
    }
    bool was_reached = rig.disk.calls >= failing_call;
    rig.disk.failing_call = 0;
    // A refused command may have been kept only if its file's new name is what could not be synced.
    const HostedWorld *hosted = host_find_world(&rig.host, TEXT("default"));
    bool is_in_doubt = code != ECSD_OK && (hosted == NULL || hosted->log->is_name_unsynced);
    Digest outcomes[] = {stored_digest(&rig.host, "default"), after_power_cut(&rig, NULL),
                         after_power_cut(&rig, random), after_power_cut(&rig, random)};
    for (size_t i = 0; i < G_N_ELEMENTS(outcomes); i++) {
        cr_assert(digests_equal(outcomes[i], states[step]) ||
                      (is_in_doubt && digests_equal(outcomes[i], states[step + 1])),
                  "call %zu failed, at step %zu, and outcome %zu is wrong", failing_call, step, i);
    }
    // A world that has gone back to its file has lost its history too.
    cr_assert(code == ECSD_OK || code == ECSD_STORAGE ||
              (code == ECSD_NOT_FOUND && hosted != NULL && hosted->is_read_only));
    if (hosted != NULL) {
        cr_assert_eq(stored_call(&rig.peer, "count", "{'match': {}}").code, ECSD_OK);
        cr_assert_eq(stored_call(&rig.peer, "update", "{}").code,
                     hosted->is_read_only ? ECSD_STORAGE : ECSD_OK);
    }
    *refusals += code != ECSD_OK;
    rig_close(&rig);
    return was_reached;
}

Test(faults, whichever_disk_call_fails_nothing_acknowledged_is_lost_and_reads_go_on) {
    Digest states[G_N_ELEMENTS(SCRIPT) + 1] = {{""}};
    Rig rig;
    rig_open(&rig, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(SCRIPT); i++) {
        cr_assert_eq(stored_call(&rig.peer, SCRIPT[i][0], SCRIPT[i][1]).code, ECSD_OK);
        states[i + 1] = stored_digest(&rig.host, "default");
    }
    cr_assert_eq(rig.host.data_dir.snapshots, 3,
                 "without a long log, only new states make snapshots");
    rig_close(&rig);
    size_t refusals = 0;
    size_t call = 1;
    while (survive_failure(call, states, &refusals)) {
        call++;
    }

    cr_assert(refusals > 40 && call > refusals + 10, "%zu of %zu", refusals, call);
}

static EcsdCode next_code(Peer *peer, size_t *offset) {
    Message reply;
    EcsdCode code = ECSD_OK;
    cr_assert(msgpack_unpack((const char *)peer->received->data, peer->received->len, offset,
                             &peer->zone, &reply) > 0);
    const Message *error = &reply.via.array.ptr[2];
    if (error->type != MSGPACK_OBJECT_NIL) {
        ecsd_code_find(error->via.array.ptr->via.str.ptr, error->via.array.ptr->via.str.size,
                       &code);
    }
    return code;
}

Test(faults, a_failed_sync_turns_the_replies_that_tell_of_it_into_errors_in_order) {
    Rig rig;
    Peer reader;
    rig_open(&rig, 0);
    peer_open(&reader, &rig.host);
    stored_call(&rig.peer, "create_world", "{}");
    stored_call(&rig.peer, "create_world", "{'world': 'other', 'lifetime': 'memory'}");
    stored_send(&rig.peer, "spawn", "{'components': []}");
    stored_send(&rig.peer, "spawn", "{'components': [], 'world': 'other', 'count': 1000}");
    stored_send(&rig.peer, "update", "{}");
    stored_send(&rig.peer, "ping", "{}");
    stored_send(&reader, "count", "{'match': {}}");
    host_commit(&rig.host);
    cr_assert_eq(outbox_sendable_bytes(&rig.peer.session.outbox), 0);
    cr_assert_eq(outbox_sendable_bytes(&reader.session.outbox), 0,
                 "it could read an unsynced write");
    rig.disk.failing_call = rig.disk.calls + 1;
    host_run_jobs(&rig.host);

    cr_assert_eq(peer_receive(&reader).code, ECSD_STORAGE);
    peer_read(&rig.peer, outbox_sendable_bytes(&rig.peer.session.outbox));
    const EcsdCode codes[] = {ECSD_STORAGE, ECSD_OK, ECSD_STORAGE, ECSD_OK};
    size_t offset = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++) {
        cr_assert_eq(next_code(&rig.peer, &offset), codes[i]);
    }
    cr_assert_eq(offset, rig.peer.received->len);
    cr_assert_eq(stored_call(&reader, "count", "{'match': {}}").result.via.u64, 0);
    peer_close(&reader);
    rig_close(&rig);
}

Test(faults, with_sync_tick_only_an_update_waits_for_the_disk) {
    Rig rig;
    rig_open(&rig, 0);
    const Outbox *outbox = &rig.peer.session.outbox;
    stored_call(&rig.peer, "create_world", "{'sync': 'tick'}");
    stored_send(&rig.peer, "spawn", "{'components': []}");
    size_t spawn_bytes = outbox_bytes(outbox);
    stored_send(&rig.peer, "batch", "{'calls': [['update']]}");
    cr_assert_eq(outbox_sendable_bytes(outbox), 0, "nothing is written yet");
    host_commit(&rig.host);
    cr_assert_eq(outbox_sendable_bytes(outbox), spawn_bytes);
    host_run_jobs(&rig.host);

    cr_assert_eq(outbox_sendable_bytes(outbox), outbox_bytes(outbox));
    rig_close(&rig);
}

// A file as `kill -9` leaves it, without the zeros at its end, and where each state is whole in it.
typedef struct Specimen {
    GByteArray *file;
    size_t ends[REPLAYABLE_STEPS];
    Digest states[REPLAYABLE_STEPS];
} Specimen;

static Specimen make_specimen(void) {
    Specimen specimen;
    Rig rig;
    rig_open(&rig, 0);
    const WorldFile *file = NULL;
    for (size_t i = 0; i < REPLAYABLE_STEPS; i++) {
        cr_assert_eq(stored_call(&rig.peer, SCRIPT[i][0], SCRIPT[i][1]).code, ECSD_OK);
        file = host_find_world(&rig.host, TEXT("default"))->log->file;
        specimen.ends[i] = i == 0 ? file->extent.log : file->extent.synced;
        specimen.states[i] = stored_digest(&rig.host, "default");
    }
    GBytes *contents = NULL;
    rig.disk.disk.read(&rig.disk.disk, file->name.text, &contents);
    specimen.file =
        g_byte_array_set_size(g_bytes_unref_to_array(contents), (guint)file->extent.end);
    rig_close(&rig);
    return specimen;
}

static bool recover_bytes(const void *data, size_t bytes, Digest *digest) {
    FakeDisk disk;
    Error err;
    fake_disk_init(&disk);
    fake_disk_put(&disk, world_file_name(1).text, data, bytes);
    bool started = stored_recover(&disk, "default", digest, &err);
    // Listing the directory and reading the file are all that a refused start has done.
    cr_assert(started ||
              (disk.calls == 2 && g_str_has_prefix(err.message, "fake/000001.world: at offset ")));
    fake_disk_destroy(&disk);
    return started;
}

Test(faults, a_log_cut_at_any_byte_gives_the_commands_that_are_whole) {
    Specimen specimen = make_specimen();
    for (size_t bytes = 0, whole = 0; bytes <= specimen.file->len; bytes++) {
        Digest digest;
        whole += whole < REPLAYABLE_STEPS && specimen.ends[whole] == bytes;
        cr_assert_eq(recover_bytes(specimen.file->data, bytes, &digest), whole > 0, "at %zu",
                     bytes);
        cr_assert(whole == 0 || digests_equal(digest, specimen.states[whole - 1]), "at %zu", bytes);
    }
    g_byte_array_unref(specimen.file);
}

Test(faults, a_flipped_bit_in_anything_acknowledged_stops_the_start) {
    Specimen specimen = make_specimen();
    for (size_t at = 0; at < specimen.file->len; at++) {
        Digest digest;
        specimen.file->data[at] ^= 1 << at % 8;
        bool is_in_last_seal = at >= specimen.ends[REPLAYABLE_STEPS - 1];
        cr_assert_eq(recover_bytes(specimen.file->data, specimen.file->len, &digest),
                     is_in_last_seal, "at %zu", at);
        cr_assert(!is_in_last_seal || digests_equal(digest, specimen.states[REPLAYABLE_STEPS - 1]));
        specimen.file->data[at] ^= 1 << at % 8;
    }
    g_byte_array_unref(specimen.file);
}

// A client can send any bytes with a right checksum, so the decoder has to judge them itself.
Test(faults, a_snapshot_with_any_byte_changed_is_refused_or_gives_a_world_that_works) {
    g_autofree char *file = NULL;
    gsize bytes = 0;
    cr_assert(g_file_get_contents("tests/fixtures/v1/saved.ecsd", &file, &bytes, NULL));
    Host host;
    test_host_init(&host, 64 * MIB);
    size_t accepted = 0;
    for (size_t at = SNAPSHOT_BODY_OFFSET; at < bytes; at++) {
        Text snapshot = {file + SNAPSHOT_BODY_OFFSET, bytes - SNAPSHOT_BODY_OFFSET};
        char change = (char)(at % 3 == 0 ? 0x80 >> at % 7 : 1);
        Image image;
        file[at] = (char)(file[at] ^ change);
        if (image_decode(snapshot, host.engine, host.arena, &image, &(Error){0})) {
            world_tick(host.engine, &image.world, host.arena, DEFAULT_DT, &(Applied){0});
            world_digest(&image.world, host.arena);
            image_release(&image);
            accepted++;
        }
        file[at] = (char)(file[at] ^ change);
        arena_reset(host.arena);
    }

    cr_assert(accepted > bytes / 10 && accepted < bytes * 9 / 10);
    host_destroy(&host);
}
