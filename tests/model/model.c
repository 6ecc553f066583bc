#include "tests/model/model.h"

#include "tests/model/invariants.h"
#include "tests/model/trail.h"

void model_note(const Model *model, const char *what, const Op *op) {
    Op brief = *op;
    brief.data = brief.columns = 0;
    brief.has_pair_column = false;
    Writer params = writer_new();
    op_pack(&params, &brief, NULL);
    Text encoded = writer_text(&params);
    char shown[300] = "(long)";
    msgpack_unpacked unpacked = {0};
    if (encoded.size < 200 &&
        msgpack_unpack_next(&unpacked, encoded.data, encoded.size, NULL) > 0) {
        msgpack_object_print_buffer(shown, sizeof shown - 1, unpacked.data);
    }
    trail_note("seed %u, step %zu: %s%s %s, data %#x, columns %#x of %zu", model->options.seed,
               model->steps, what, VERB_METHODS[op->verb], shown, op->data, op->columns, op->count);
    msgpack_unpacked_destroy(&unpacked);
    writer_free(&params);
}

// Makes the world, or registers again what was unregistered. Either way, learns the epoch.
static void ensure_world(Model *model) {
    Writer params = writer_new();
    Container map = begin_map(&params);
    pack_string(next_entry(&map, "world"), MODEL_WORLD);
    msgpack_pack_true(next_entry(&map, "exist_ok"));
    catalog_pack(next_entry(&map, "components"), model->options.tracks);
    Response response = peer_call(&model->peer, "create_world", writer_text(&params));
    PROMISE(response.code == ECSD_OK, "%s", response.message);
    model->twin.reference.epoch = entry_number(&response.result, "epoch");
    writer_free(&params);
}

void model_open(Model *model, Host *host, ModelOptions options) {
    *model = (Model){
        .host = host,
        .options = options,
        .random = g_rand_new_with_seed(options.seed),
        .twin = {&model->peer, MODEL_WORLD, reference_new()},
    };
    peer_open(&model->peer, host);
    peer_open(&model->slow.peer, host);
    model->twin.reference.is_rich = options.profile->is_rich;
    model->twin.reference.tracks = options.tracks;
    ensure_world(model);
    if (options.with_mirror) {
        mirror_attach(&model->mirror, twin_world(&model->twin));
    }
}

static void start_slow_read(Model *model, const Generator *generator) {
    SlowReader *slow = &model->slow;
    slow->query = generate_large_query(generator);
    model_note(model, "slowly, ", &slow->query);
    twin_send(&model->twin, &slow->peer, &slow->query);
    slow->outcome = reference_run(&model->twin.reference, &slow->query, (Text){0});
    slow->is_reading = true;
    model->tally.replies_suspended += session_is_suspended(&slow->peer.session);
}

static void finish_slow_read(Model *model) {
    SlowReader *slow = &model->slow;
    trail_note("the slow reader finishes");
    Response response = peer_receive(&slow->peer);
    verify_response(&slow->query, &slow->outcome, &response);
    model->tally.replies_across_ticks += model->twin.reference.epoch > slow->outcome.epoch;
    outcome_free(&slow->outcome);
    op_free(&slow->query);
    slow->is_reading = false;
}

static void advance_slow_reader(Model *model, const Generator *generator) {
    SlowReader *slow = &model->slow;
    if (!slow->is_reading) {
        if (random_chance(model->random, 15)) {
            start_slow_read(model, generator);
        }
    } else if (random_chance(model->random, 6)) {
        finish_slow_read(model);
    } else {
        size_t queued_bytes = outbox_bytes(&slow->peer.session.outbox);
        peer_read(&slow->peer, queued_bytes * random_below(model->random, 25) / 100);
    }
}

void model_close(Model *model) {
    if (model->slow.is_reading) {
        finish_slow_read(model);
    }
    model_end_rehearsal(model);
    if (model->options.with_mirror) {
        mirror_detach(&model->mirror, twin_world(&model->twin));
    }
    peer_close(&model->slow.peer);
    peer_close(&model->peer);
    reference_free(&model->twin.reference);
    g_rand_free(model->random);
}

void model_compare(Model *model) {
    invariants_check(twin_world(&model->twin));
    twin_compare(&model->twin);
    if (model->options.with_mirror) {
        mirror_compare(&model->mirror, &model->twin.reference);
    }
}

static void run_op(Model *model, const Generator *generator) {
    Op op = generate_op(generator);
    model_note(model, "", &op);
    Response response = twin_run(&model->twin, &op);
    EcsdCode code = response.code;
    model->tally.refused[code]++;
    model->tally.accepted[op.verb] += code == ECSD_OK;
    if (op.verb == VERB_UPDATE) {
        model->tally.skipped += entry_number(&response.result, "skipped");
        twin_learn_order(&model->twin);
    } else if (op.verb == VERB_UNREGISTER && code == ECSD_OK) {
        ensure_world(model);
        twin_learn_order(&model->twin);
    }
    op_free(&op);
}

void model_step(Model *model) {
    Generator generator = {model->random, model->options.profile, &model->twin.reference};
    model->steps++;
    advance_slow_reader(model, &generator);
    if (random_chance(model->random, 5)) {
        model_run_batch(model);
    } else {
        run_op(model, &generator);
    }
    model_compare(model);
    model->tally.most_entities = MAX(model->tally.most_entities, model->twin.reference.order->len);
    model->tally.most_pairs = MAX(model->tally.most_pairs, model->twin.reference.pairs->len);
}

void model_each_seed(uint32_t count, void (*run)(uint32_t seed, void *context), void *context) {
    const char *seed = getenv("ECSD_MODEL_SEED");
    const char *runs = getenv("ECSD_MODEL_RUNS");
    uint32_t first = seed != NULL ? strtoul(seed, NULL, 10) : 1;
    count = runs != NULL ? strtoul(runs, NULL, 10) : seed != NULL ? 1 : count;
    for (uint32_t i = 0; i < count; i++) {
        run(first + i, context);
    }
}
