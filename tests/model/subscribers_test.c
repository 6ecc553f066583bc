// Subscribers of every pace follow the model's world. Each must equal `query`, which the model
// holds to its reference, at every tick that it is told of.
#include <criterion/criterion.h>
#include <xxhash.h>

#include "server/base/limits.h"
#include "server/store/entity_index.h"
#include "tests/model/model.h"
#include "tests/model/trail.h"

static const char *const MATCHES[] = {
    "?Position, ?Health, ?Label, ?Mixed",
    "Health, ?Image, !Frozen",
    "Label, Frozen | Burning where id % 3 != 0",
};
#define MATCH_COUNT G_N_ELEMENTS(MATCHES)

typedef enum Habit {
    READS_AT_ONCE,
    READS_RARELY,
    SEES_WRITES,
    HABITS,
} Habit;

// A copy of a match: for each entity, a hash of each of its values by a hash of the field's name.
typedef GHashTable Copy;

static Copy *copy_new(void) {
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
}

static uint64_t hash_value(const Message *column, size_t row, size_t rows) {
    if (column->type == MSGPACK_OBJECT_BIN) {
        size_t bytes = column->via.bin.size / rows;
        return XXH64(column->via.bin.ptr + row * bytes, bytes, 0);
    }
    Writer packed = writer_new();
    msgpack_pack_object(&packed, column->via.array.ptr[row]);
    uint64_t hash = XXH64(writer_text(&packed).data, writer_text(&packed).size, 0);
    writer_free(&packed);
    return hash;
}

static void copy_slice(Copy *copy, const Message *slice, bool has_entered) {
    Text ids = entry_text(slice, "ids");
    size_t rows = entry_number(slice, "count");
    Map columns;
    cr_assert(message_map(entry_get(slice, "columns"), &columns));
    for (size_t row = 0; row < rows; row++) {
        void *entity = (void *)entity_at(ids.data, row);
        if (has_entered && !g_hash_table_insert(copy, entity, g_hash_table_new(NULL, NULL))) {
            cr_assert_fail("an entity entered twice");
        }
        for (size_t i = 0; i < columns.count; i++) {
            msgpack_object_str name = columns.entries[i].key.via.str;
            bool is_new = g_hash_table_insert(
                g_hash_table_lookup(copy, entity), (void *)XXH64(name.ptr, name.size, 0),
                (void *)hash_value(&columns.entries[i].val, row, rows));
            if (is_new != has_entered) {
                cr_assert_fail("a field changed that the entity did not have");
            }
        }
    }
}

static void copy_slices(Copy *copy, List slices, bool have_entered) {
    for (size_t i = 0; i < slices.count; i++) {
        copy_slice(copy, &slices.items[i], have_entered);
    }
}

static uint64_t copy_digest(Copy *copy) {
    uint64_t digest = 0;
    GHashTableIter entities, fields;
    void *parts[3];
    void *values = NULL;
    for (g_hash_table_iter_init(&entities, copy);
         g_hash_table_iter_next(&entities, parts, &values);) {
        digest += XXH64(parts, sizeof *parts, 0);
        for (g_hash_table_iter_init(&fields, values);
             g_hash_table_iter_next(&fields, &parts[1], &parts[2]);) {
            digest += XXH64(parts, sizeof parts, 0);
        }
    }
    return digest;
}

static Response call_on_match(Peer *peer, const char *method, const char *match, Habit habit) {
    Writer params = writer_new();
    Container map = begin_map(&params);
    pack_string(next_entry(&map, "world"), MODEL_WORLD);
    pack_string(next_entry(&map, "match"), match);
    if (habit == READS_RARELY) {
        msgpack_pack_uint8(next_entry(&map, "window"), 1);
    } else if (habit == SEES_WRITES) {
        msgpack_pack_true(next_entry(&map, "immediate"));
    }
    Response response = peer_call(peer, method, writer_text(&params));
    cr_assert_eq(response.code, ECSD_OK, "%s", response.message);
    writer_free(&params);
    return response;
}

static uint64_t query_digest(Peer *peer, const char *match) {
    Response response = call_on_match(peer, "query", match, READS_AT_ONCE);
    Copy *copy = copy_new();
    copy_slices(copy, entry_list(&response.result, "slices"), true);
    uint64_t digest = copy_digest(copy);
    g_hash_table_unref(copy);
    return digest;
}

typedef struct Client {
    Peer peer;
    Copy *copy;
} Client;

// Takes all that the client is owed, and returns how many deltas that was.
static size_t catch_up(Client *client) {
    Writer params = writer_new();
    Container map = begin_map(&params);
    msgpack_pack_uint8(next_entry(&map, "subscription"), 1);
    size_t deltas = 0;
    for (List notices;
         (notices = peer_call(&client->peer, "acknowledge", writer_text(&params)).notifications)
             .count > 0;
         deltas++) {
        for (const Message *delta = notices.items; delta < notices.items + notices.count; delta++) {
            Text left = entry_text(delta, "left");
            for (size_t i = 0; i < left.size / sizeof(Entity); i++) {
                if (!g_hash_table_remove(client->copy, (void *)entity_at(left.data, i))) {
                    cr_assert_fail("an entity left that had not entered");
                }
            }
            copy_slices(client->copy, entry_list(delta, "entered"), true);
            copy_slices(client->copy, entry_list(delta, "changed"), false);
        }
    }
    writer_free(&params);
    return deltas;
}

typedef struct Runs {
    const Profile *profile;
    size_t steps;
    size_t checked_deltas[HABITS];
} Runs;

// One match's clients, and what `query` gave at the last tick. After a batch, which may write after
// it ticks, that is not known.
typedef struct Audience {
    const char *match;
    Client clients[HABITS];
    uint64_t at_tick;
    bool knows_tick;
} Audience;

static void audience_open(Audience *audience, Model *model, const char *match) {
    *audience = (Audience){match, .at_tick = 0, .knows_tick = true};
    for (Habit habit = 0; habit < HABITS; habit++) {
        Client *client = &audience->clients[habit];
        peer_open(&client->peer, model->host);
        client->copy = copy_new();
        // The world is empty, so the first delta, which follows the response, can be passed over.
        call_on_match(&client->peer, "subscribe", match, habit);
    }
}

static void audience_check(Audience *audience, Model *model, bool has_ticked, bool was_batch,
                           Runs *runs) {
    uint64_t now = query_digest(&model->peer, audience->match);
    if (has_ticked) {
        audience->at_tick = now;
        audience->knows_tick = !was_batch;
    }
    for (Habit habit = 0; habit < HABITS; habit++) {
        if (habit == READS_RARELY && !random_chance(model->random, 4)) {
            continue;
        }
        size_t deltas = catch_up(&audience->clients[habit]);
        if (habit == SEES_WRITES || audience->knows_tick) {
            PROMISE(copy_digest(audience->clients[habit].copy) ==
                        (habit == SEES_WRITES ? now : audience->at_tick),
                    "'%s' with habit %d differs from query", audience->match, habit);
            runs->checked_deltas[habit] += deltas;
        }
    }
}

static void run(uint32_t seed, void *context) {
    Runs *runs = context;
    Host host;
    Model model;
    Audience audiences[MATCH_COUNT];
    test_host_init(&host, GIB);
    model_open(&model, &host, (ModelOptions){.seed = seed, .profile = runs->profile});
    for (size_t i = 0; i < MATCH_COUNT; i++) {
        audience_open(&audiences[i], &model, MATCHES[i]);
    }
    while (model.steps < runs->steps) {
        uint64_t tick = twin_world(&model.twin)->tick;
        size_t batches = model.tally.batches_landed;
        model_step(&model);
        bool has_ticked = twin_world(&model.twin)->tick != tick;
        for (size_t i = 0; i < MATCH_COUNT; i++) {
            audience_check(&audiences[i], &model, has_ticked, model.tally.batches_landed > batches,
                           runs);
        }
    }
    for (size_t i = 0; i < MATCH_COUNT * HABITS; i++) {
        peer_close(&audiences[i / HABITS].clients[i % HABITS].peer);
        g_hash_table_unref(audiences[i / HABITS].clients[i % HABITS].copy);
    }
    model_close(&model);
    host_destroy(&host);
}

static void follow(const Profile *profile, uint32_t seeds, size_t steps) {
    Runs runs = {.profile = profile, .steps = steps};
    model_each_seed(seeds, run, &runs);
    for (Habit habit = 0; habit < HABITS; habit++) {
        cr_assert(runs.checked_deltas[habit] > 0);
    }
}

Test(subscribers, of_a_few_entities_under_colliding_commands_equal_query) {
    follow(&PROFILE_FEW, 4, 600);
}

Test(subscribers, of_a_crowd_that_moves_across_chunk_edges_equal_query) {
    follow(&PROFILE_CROWD, 1, 100);
}

Test(subscribers, of_wide_rows_in_small_chunks_equal_query) {
    follow(&PROFILE_WIDE, 2, 200);
}
