#include "tests/model/reference.h"

Reference reference_new(void) {
    return (Reference){
        .records = g_array_new(false, true, sizeof(Record)),
        .order = g_array_new(false, true, sizeof(EcsdEntity)),
        .intents = g_array_new(false, true, sizeof(Intent)),
    };
}

Reference reference_copy(const Reference *reference) {
    Reference copy = *reference;
    copy.records = g_array_copy(reference->records);
    copy.order = g_array_copy(reference->order);
    copy.intents = g_array_copy(reference->intents);
    return copy;
}

void reference_free(Reference *reference) {
    g_array_unref(reference->records);
    g_array_unref(reference->order);
    g_array_unref(reference->intents);
}

Record *reference_find(const Reference *reference, EcsdEntity id) {
    if ((uint32_t)id >= reference->records->len) {
        return NULL;
    }
    Record *record = &g_array_index(reference->records, Record, (uint32_t)id);
    return record->id == id && record->life != LIFE_DEAD ? record : NULL;
}

static void change(Reference *reference, const Op *op, Text issued, Outcome *outcome) {
    if (op->verb == VERB_UPDATE) {
        reference_update(reference, outcome);
    } else if (op->verb == VERB_SPAWN) {
        reference_spawn(reference, op, issued, outcome);
    } else {
        g_autoptr(GArray) picks = reference_select(reference, op, outcome);
        if (op->verb == VERB_SET) {
            reference_set(reference, op, picks, outcome);
        } else {
            reference_edit(reference, op, picks, outcome);
        }
    }
}

Outcome reference_run(Reference *reference, const Op *op, Text issued) {
    Outcome outcome = {.tick = reference->tick, .epoch = reference->epoch};
    if (op->verb == VERB_GET || op->verb == VERB_QUERY || op->verb == VERB_COUNT) {
        g_autoptr(GArray) picks = reference_select(reference, op, &outcome);
        reference_read(op, picks, &outcome);
        return outcome;
    }
    // A refused command changes nothing.
    Reference attempt = reference_copy(reference);
    change(&attempt, op, issued, &outcome);
    if (outcome.refusals == 0) {
        reference_free(reference);
        *reference = attempt;
    } else {
        reference_free(&attempt);
    }
    return outcome;
}

void outcome_free(Outcome *outcome) {
    g_clear_pointer(&outcome->rows, g_array_unref);
}
