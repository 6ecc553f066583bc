// Checking and staging pairs.
#include "tests/model/reference.h"

void reference_check_target(const Reference *reference, EcsdEntity target, Outcome *outcome) {
    const Record *record = reference_find(reference, target);
    if (target == 0 || target == EVERY_TARGET) {
        outcome_refuse(outcome, ECSD_BAD_REQUEST);
    } else if (record == NULL || record->is_doomed) {
        outcome_refuse(outcome, ECSD_UNKNOWN_ENTITY);
    }
}

// The catalog's acyclic relations are exclusive, so there is one way up.
bool reference_would_loop(const Reference *reference, const GArray *pairs, Pair pair,
                          bool skips_doomed) {
    EcsdEntity above = pair.target;
    while (RELATIONS[pair.relation].is_acyclic && above != pair.source) {
        const Pair *up = pairs_find(pairs, (Pair){pair.relation, above, EVERY_TARGET, 0});
        if (up == NULL || (skips_doomed && reference_find(reference, above)->is_doomed)) {
            return false;
        }
        above = up->target;
    }
    return RELATIONS[pair.relation].is_acyclic;
}

void reference_stage_pair(Reference *reference, Pair pair, bool is_at_birth) {
    if (pairs_find(reference->future_pairs, pair) == NULL) {
        pairs_add(reference->future_pairs, pair);
        g_array_append_val(reference->ever_pairs, pair);
    }
    Intent intent = {VERB_ADD, pair.source, .pair = pair, .is_at_birth = is_at_birth};
    g_array_append_val(reference->intents, intent);
}

static bool stage_removal(Reference *reference, Pair pair, EcsdCode *objection) {
    if (!pairs_remove(reference->future_pairs, pair)) {
        *objection = pairs_find(reference->ever_pairs, pair) ? ECSD_OK : ECSD_MISSING_COMPONENT;
        return false;
    }
    Intent intent = {VERB_REMOVE, pair.source, .pair = pair};
    g_array_append_val(reference->intents, intent);
    return true;
}

bool reference_edit_pair(Reference *reference, const Op *op, Pick pick, EcsdCode *objection,
                         Outcome *outcome) {
    EcsdEntity target = op_target(op, pick.place);
    Pair pair = {op->relation, pick.record->id, target != 0 ? target : EVERY_TARGET, DEFAULT_VALUE};
    if (op->verb == VERB_ADD) {
        reference_check_target(reference, target, outcome);
    } else if (pair.target != EVERY_TARGET && reference_find(reference, target) == NULL) {
        outcome_refuse(outcome, ECSD_UNKNOWN_ENTITY);
    }
    if (pick.record->is_doomed) {
        return false;
    }
    if (op->verb == VERB_REMOVE) {
        return stage_removal(reference, pair, objection);
    }
    if (pairs_find(reference->future_pairs, pair) != NULL && !op->replace) {
        *objection = ECSD_ALREADY_EXISTS;
        return false;
    }
    if (reference_find(reference, target) == NULL) {
        return false;
    }
    if (reference_would_loop(reference, reference->future_pairs, pair, true)) {
        outcome_refuse(outcome, ECSD_CYCLE);
        return false;
    }
    pair.value =
        op->has_pair_value || op->has_pair_column ? op_pair_value(op, pick.place) : DEFAULT_VALUE;
    reference_stage_pair(reference, pair, false);
    return true;
}

void reference_set_pair(Reference *reference, const Op *op, Pick pick, Outcome *outcome) {
    Pair pattern = {op->relation, pick.record->id, op_target(op, pick.place), 0};
    Pair *pair = pairs_find(reference->pairs, pattern);
    if (pair != NULL) {
        pair->value = op_pair_value(op, pick.place);
        reference_note_pair(reference, *pair, HAPPENED_CHANGED);
    } else if (reference_find(reference, pattern.target) == NULL) {
        outcome_refuse(outcome, ECSD_UNKNOWN_ENTITY);
    } else {
        outcome_refuse(outcome, pairs_find(reference->future_pairs, pattern)
                                    ? ECSD_PENDING
                                    : ECSD_MISSING_COMPONENT);
    }
}
