// A batch is rehearsed first: its calls run one by one on a copy of the world, which tells the
// generator their ids. The batch must then give the very same results, or on failure none.
#include "tests/model/model.h"

#include "tests/model/invariants.h"
#include "tests/model/trail.h"

#define REHEARSAL_WORLD "rehearsal"
#define MOST_CALLS 7

// The copy has been left alone since its batch, whatever happened to the world that it came from.
void model_end_rehearsal(Model *model) {
    Twin *rehearsal = &model->rehearsal;
    if (rehearsal->world != NULL) {
        trail_note("the last rehearsal's world is read again");
        invariants_check(twin_world(rehearsal));
        twin_compare(rehearsal);
        host_drop_world(model->host, host_find_world(model->host, TEXT(REHEARSAL_WORLD)));
        reference_free(&rehearsal->reference);
        rehearsal->world = NULL;
    }
}

static void begin_rehearsal(Model *model) {
    model_end_rehearsal(model);
    Image image = {TEXT(REHEARSAL_WORLD), .world = world_retain(twin_world(&model->twin))};
    host_insert_world(model->host, hosted_new(image, LIFETIME_MEMORY));
    model->rehearsal =
        (Twin){&model->peer, REHEARSAL_WORLD, reference_copy(&model->twin.reference)};
}

static EcsdCode rehearse_call(Model *model, Container *calls, Writer *results) {
    Twin *rehearsal = &model->rehearsal;
    Op op = generate_op(&(Generator){model->random, model->options.profile, &rehearsal->reference});
    // The model must register a component again at once, which takes a second request.
    op = op.verb == VERB_UNREGISTER ? (Op){.verb = VERB_UPDATE} : op;
    op.form = op.form == FORM_STREAM ? FORM_SLICES : op.form;
    model_note(model, "in a batch, ", &op);
    Response response = twin_run(rehearsal, &op);
    msgpack_pack_object(results, response.result);
    if (op.verb == VERB_UPDATE) {
        twin_learn_order(rehearsal);
    }
    msgpack_pack_array(next_item(calls), 2);
    pack_string(calls->writer, VERB_METHODS[op.verb]);
    op_pack(calls->writer, &op, NULL);
    op_free(&op);
    return response.code;
}

static void verify_results(const Message *list, Text rehearsed) {
    Writer results = writer_new();
    for (uint32_t i = 0; i < list->via.array.size; i++) {
        msgpack_pack_object(&results, list->via.array.ptr[i]);
    }
    PROMISE(text_equal(writer_text(&results), rehearsed), "the batch gave other results");
    writer_free(&results);
}

static Response send_batch(Model *model, Text params, bool will_fail) {
    if (!will_fail || !model->options.with_mirror) {
        return peer_call(&model->peer, "batch", params);
    }
    Mirror saved = mirror_save(&model->mirror);
    Response response = peer_call(&model->peer, "batch", params);
    mirror_restore(&model->mirror, saved);
    return response;
}

void model_run_batch(Model *model) {
    begin_rehearsal(model);
    Writer params = writer_new();
    Writer results = writer_new();
    Container map = begin_map(&params);
    pack_string(next_entry(&map, "world"), MODEL_WORLD);
    Container calls = begin_list(next_entry(&map, "calls"));
    EcsdCode code = ECSD_OK;
    for (size_t left = 1 + random_below(model->random, MOST_CALLS); left > 0 && code == ECSD_OK;
         left--) {
        code = rehearse_call(model, &calls, &results);
    }
    Response response = send_batch(model, writer_text(&params), code != ECSD_OK);
    PROMISE(response.code == code, "the batch ended in '%s'", response.message);
    if (code == ECSD_OK) {
        verify_results(&response.result, writer_text(&results));
        reference_free(&model->twin.reference);
        model->twin.reference = reference_copy(&model->rehearsal.reference);
    }
    model->tally.batches_landed += code == ECSD_OK;
    model->tally.batches_undone += code != ECSD_OK && calls.count > 1;
    writer_free(&results);
    writer_free(&params);
}
