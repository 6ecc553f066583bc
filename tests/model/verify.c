#include "tests/model/verify.h"

#include "server/store/staged.h"
#include "tests/model/trail.h"

void twin_send(const Twin *twin, Peer *peer, const Op *op) {
    Writer params = writer_new();
    op_pack(&params, op, twin->world);
    peer_send(peer, VERB_METHODS[op->verb], writer_text(&params));
    writer_free(&params);
}

World *twin_world(const Twin *twin) {
    return &host_find_world(twin->peer->session.host, text_from(twin->world))->world;
}

// A reply has no ids for the copies of a prefab's children, so all come from the command buffer.
static GByteArray *issued_ids(const Twin *twin, size_t first_command) {
    const World *world = twin_world(twin);
    GByteArray *ids = g_byte_array_new();
    for (size_t i = first_command; i < world->staged.command_count; i++) {
        const StagedCommand *command = staged_command(world, i);
        if (command->operation == OPERATION_SPAWN) {
            g_byte_array_append(ids, (const guint8 *)staged_ids(command),
                                command->count * sizeof(Entity));
        }
    }
    return ids;
}

static void verify_spawned(const Op *op, const Response *response, Text issued) {
    Text returned =
        op->is_single
            ? (Text){(const char *)&entry_get(&response->result, "entity")->via.u64, sizeof(Entity)}
            : entry_text(&response->result, "entities");
    PROMISE(returned.size == op->count * sizeof(Entity) && returned.size <= issued.size &&
                text_equal(returned, (Text){issued.data, returned.size}),
            "the spawn did not return its %zu ids", op->count);
}

Response twin_run(Twin *twin, const Op *op) {
    size_t first_command =
        op->verb == VERB_SPAWN ? twin_world(twin)->staged.command_count : SIZE_MAX;
    twin_send(twin, twin->peer, op);
    Response response = peer_receive(twin->peer);
    g_autoptr(GByteArray) ids =
        op->verb == VERB_SPAWN ? issued_ids(twin, first_command) : g_byte_array_new();
    Text issued = {(const char *)ids->data, ids->len};
    Outcome outcome = reference_run(&twin->reference, op, issued);
    verify_response(op, &outcome, &response);
    outcome_free(&outcome);
    if (op->verb == VERB_SPAWN && response.code == ECSD_OK) {
        verify_spawned(op, &response, issued);
    }
    if (op->verb == VERB_UPDATE) {
        twin->reference.epoch = entry_number(&response.result, "epoch");
    }
    return response;
}

static Op query_of(KindSet with, KindSet optional) {
    return (Op){.verb = VERB_QUERY, .match = {true, .with = with, .optional = optional & ~with}};
}

static size_t count_living(const Reference *reference) {
    size_t count = 0;
    for (size_t slot = 0; slot < reference->records->len; slot++) {
        count += g_array_index(reference->records, Record, slot).life == LIFE_ALIVE;
    }
    return count;
}

void twin_learn_order(Twin *twin) {
    Reference *reference = &twin->reference;
    Op everything = query_of(0, HIDING_KINDS);
    twin_send(twin, twin->peer, &everything);
    Response response = peer_receive(twin->peer);
    List slices = entry_list(&response.result, "slices");
    bool *is_listed = g_new0(bool, reference->records->len);
    g_array_set_size(reference->order, 0);
    for (size_t s = 0; s < slices.count; s++) {
        Text ids = entry_text(&slices.items[s], "ids");
        for (size_t i = 0; i < ids.size / sizeof(Entity); i++) {
            Entity id = entity_at(ids.data, i);
            const Record *record = reference_find(reference, id);
            PROMISE(record != NULL && record->life == LIFE_ALIVE && !is_listed[entity_slot(id)],
                    "entity %" PRIu64 " is listed twice, or is not alive", id);
            is_listed[entity_slot(id)] = true;
            g_array_append_val(reference->order, id);
        }
    }
    g_free(is_listed);
    PROMISE(reference->order->len == count_living(reference), "%u of %zu entities are listed",
            reference->order->len, count_living(reference));
}

static void compare_tables(const Reference *reference, List tables) {
    size_t counts[ALL_KINDS + 1] = {0};
    for (size_t i = 0; i < reference->order->len; i++) {
        counts[reference_find(reference, g_array_index(reference->order, EcsdEntity, i))->kinds &
               ~FLAG_KINDS]++;
    }
    size_t total = 0;
    for (const Message *table = tables.items; table < tables.items + tables.count; table++) {
        KindSet kinds = verify_kinds(entry_list(table, "components"));
        size_t count = entry_number(table, "count");
        PROMISE(count > 0 && count == counts[kinds], "table %#x has %zu rows, not %zu", kinds,
                count, counts[kinds]);
        counts[kinds] = 0;
        total += count;
    }
    PROMISE(total == reference->order->len, "the tables have %zu rows in all", total);
}

static void compare_description(const Twin *twin) {
    const Reference *reference = &twin->reference;
    Writer params = writer_new();
    msgpack_pack_map(&params, 1);
    pack_text_entry(&params, "world", text_from(twin->world));
    Response response = peer_call(twin->peer, "describe_world", writer_text(&params));
    writer_free(&params);
    verify_number(&response.result, "tick", reference->tick);
    verify_number(&response.result, "epoch", reference->epoch);
    verify_number(&response.result, "entities", reference->order->len);
    verify_number(&response.result, "staged", reference_count_staged(reference));
    PROMISE(entry_list(&response.result, "indexes").count == reference->is_indexed,
            "an index came or went");
    compare_tables(reference, entry_list(&response.result, "tables"));
}

static void compare_pairs_and_names(Twin *twin) {
    Op listing = query_of(0, HIDING_KINDS);
    for (listing.relation = RELATION_CHILD_OF; listing.relation < RELATION_COUNT;
         listing.relation++) {
        for (listing.verb = VERB_TARGETS; listing.verb <= VERB_SOURCES; listing.verb++) {
            twin_run(twin, &listing);
        }
    }
    for (int name = 1; name < NAME_COUNT; name++) {
        twin_run(twin, &(Op){.verb = VERB_LOOKUP, .name = name});
    }
}

// Each filter, for the last tick and for the time since the one before it.
static void compare_changes(Twin *twin) {
    Op query = query_of(0, HIDING_KINDS);
    for (int i = 0; i < TRACKED_COUNT * HAPPENINGS * 2; i++) {
        query.match.change = (ChangeTerm){true, i / 2 % HAPPENINGS, i / 2 / HAPPENINGS, i % 2,
                                          MAX(twin->reference.tick, 1) - 1};
        twin_run(twin, &query);
    }
}

static void compare_space(Twin *twin) {
    Op query = query_of(0, 0);
    query.match.space = (SpaceTerm){true, twin->reference.tick % 2, {10, 0, -10}, 50};
    twin_run(twin, &query);
}

void twin_compare(Twin *twin) {
    Op everything = query_of(0, ALL_KINDS);
    twin_run(twin, &everything);
    FOR_EACH_BIT (kind, ALL_KINDS & ~catalog_kinds(catalog_fields(ALL_KINDS))) {
        Op tagged = query_of(BIT(kind), HIDING_KINDS);
        twin_run(twin, &tagged);
    }
    if (twin->reference.is_rich) {
        compare_pairs_and_names(twin);
        compare_space(twin);
    }
    if (twin->reference.tracks) {
        compare_changes(twin);
    }
    compare_description(twin);
}
