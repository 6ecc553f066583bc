#include "tests/model/reference.h"

Reference reference_new(void) {
    return (Reference){
        .records = g_array_new(false, true, sizeof(Record)),
        .order = g_array_new(false, true, sizeof(EcsdEntity)),
        .intents = g_array_new(false, true, sizeof(Intent)),
        .pairs = pairs_new(),
        .future_pairs = pairs_new(),
        .ever_pairs = pairs_new(),
    };
}

Reference reference_copy(const Reference *reference) {
    Reference copy = *reference;
    copy.records = g_array_copy(reference->records);
    copy.order = g_array_copy(reference->order);
    copy.intents = g_array_copy(reference->intents);
    copy.pairs = g_array_copy(reference->pairs);
    copy.future_pairs = g_array_copy(reference->future_pairs);
    copy.ever_pairs = g_array_copy(reference->ever_pairs);
    return copy;
}

void reference_free(Reference *reference) {
    g_array_unref(reference->records);
    g_array_unref(reference->order);
    g_array_unref(reference->intents);
    g_array_unref(reference->pairs);
    g_array_unref(reference->future_pairs);
    g_array_unref(reference->ever_pairs);
}

Record *reference_find(const Reference *reference, EcsdEntity id) {
    if ((uint32_t)id >= reference->records->len) {
        return NULL;
    }
    Record *record = &g_array_index(reference->records, Record, (uint32_t)id);
    return record->id == id && record->life != LIFE_DEAD ? record : NULL;
}

EcsdEntity reference_find_named(const Reference *reference, int name) {
    for (size_t slot = 0; slot < reference->records->len; slot++) {
        if (g_array_index(reference->records, Record, slot).name == name) {
            return g_array_index(reference->records, Record, slot).id;
        }
    }
    return 0;
}

size_t reference_count_staged(const Reference *reference) {
    size_t count = 0;
    for (size_t i = 0; i < reference->intents->len; i++) {
        count += !g_array_index(reference->intents, Intent, i).is_at_birth;
    }
    return count;
}

void record_note(Record *record, KindSet kinds, Happening happening) {
    for (Tracked tracked = 0; tracked < TRACKED_COUNT; tracked++) {
        if (kinds & tracked_kind(tracked)) {
            record->history[tracked][happening] |= 1;
            // The value that was written is gone.
            record->history[tracked][HAPPENED_CHANGED] *= happening != HAPPENED_REMOVED;
        }
    }
}

void reference_note_pair(Reference *reference, Pair pair, Happening happening) {
    if (pair.relation == RELATION_LIKES) {
        reference_find(reference, pair.source)->history[TRACKED_LIKES][happening] |= 1;
    }
}

static void change_selection(Reference *reference, const Op *op, Outcome *outcome) {
    g_autoptr(GArray) picks = reference_select(reference, op, outcome);
    if (op->verb == VERB_SET) {
        reference_set(reference, op, picks, outcome);
    } else if (op->verb != VERB_SET_NAME) {
        reference_edit(reference, op, picks, outcome);
    } else if (picks->len > 0) {
        reference_name(reference, g_array_index(picks, Pick, 0).record, op->name, outcome);
    }
}

static void change(Reference *reference, const Op *op, Text issued, Outcome *outcome) {
    switch (op->verb) {
    case VERB_UPDATE:
        reference_update(reference, outcome);
        break;
    case VERB_SPAWN:
        reference_spawn(reference, op, issued, outcome);
        break;
    case VERB_UNREGISTER:
        reference_unregister(reference, op, outcome);
        break;
    case VERB_CREATE_INDEX:
    case VERB_DROP_INDEX:
        outcome->refusals =
            op->verb == VERB_DROP_INDEX && !reference->is_indexed ? BIT(ECSD_NOT_FOUND) : 0;
        reference->is_indexed = op->verb == VERB_CREATE_INDEX;
        break;
    default:
        change_selection(reference, op, outcome);
    }
}

Outcome reference_run(Reference *reference, const Op *op, Text issued) {
    const uint32_t reads =
        BIT(VERB_GET) | BIT(VERB_QUERY) | BIT(VERB_COUNT) | BIT(VERB_TARGETS) | BIT(VERB_SOURCES);
    Outcome outcome = {.tick = reference->tick, .epoch = reference->epoch};
    if (op->verb == VERB_LOOKUP) {
        outcome.entity = reference_find_named(reference, op->name);
        outcome.refusals = outcome.entity == 0 ? BIT(ECSD_NOT_FOUND) : 0;
        return outcome;
    }
    if (BIT(op->verb) & reads) {
        g_autoptr(GArray) picks = reference_select(reference, op, &outcome);
        reference_read(reference, op, picks, &outcome);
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
    g_clear_pointer(&outcome->pairs, g_array_unref);
}
