// Checking and staging edits, and writing data and names.
#include "tests/model/reference.h"

void reference_check_values(const Op *op, size_t column_length, Outcome *outcome) {
    if (op_spoiled_field(op) >= 0 || (op_has_columns(op) && op->count != column_length)) {
        outcome_refuse(outcome, ECSD_BAD_VALUE);
    }
}

static void check_selected_values(const Reference *reference, const Op *op, const GArray *picks,
                                  Outcome *outcome) {
    reference_check_values(op, op->ids != NULL ? op->ids->len : picks->len, outcome);
    if (op->has_epoch && op->epoch != reference->epoch) {
        outcome_refuse(outcome, ECSD_STALE_EPOCH);
    }
    bool has_firm_order = op->has_epoch && !op->match.change.is_given && !op->match.space.is_given;
    if (op_has_columns(op) && op->ids == NULL && !has_firm_order) {
        outcome_refuse(outcome, ECSD_BAD_REQUEST);
    }
    if (op->verb == VERB_ADD && op->relation != NO_RELATION && op->targets == NULL) {
        reference_check_target(reference, op->target, outcome);
    } else if (op->target != 0 && op->target != EVERY_TARGET &&
               !reference_find(reference, op->target)) {
        outcome_refuse(outcome, ECSD_UNKNOWN_ENTITY);
    }
}

void reference_check_new_values(const Op *op, KindSet kinds, KindSet copied, Outcome *outcome) {
    FieldSet given = op->data | op->columns;
    if ((given & ~catalog_fields(kinds | copied)) != 0) {
        outcome_refuse(outcome, ECSD_UNKNOWN_FIELD);
    }
    FOR_EACH_BIT (field, catalog_fields(kinds & ~copied) & ~given) {
        if (!FIELDS[field].has_default) {
            outcome_refuse(outcome, ECSD_MISSING_FIELD);
        }
    }
}

// Returns whether the edit applies. If not, *objection says why, unless it is a silent repeat.
static bool edit_future(const Op *op, Record *record, EcsdCode *objection) {
    KindSet kind = BIT(op->kind);
    if (op->verb == VERB_ADD && (record->future_kinds & kind) && !op->replace) {
        *objection = ECSD_ALREADY_EXISTS;
        return false;
    }
    if (op->verb == VERB_REMOVE && !(record->future_kinds & kind)) {
        *objection = record->ever_kinds & kind ? ECSD_OK : ECSD_MISSING_COMPONENT;
        return false;
    }
    record->is_doomed = op->verb == VERB_DESPAWN;
    record->future_kinds = op->verb == VERB_ADD      ? record->future_kinds | kind
                           : op->verb == VERB_REMOVE ? record->future_kinds & ~kind
                                                     : 0;
    record->ever_kinds |= record->future_kinds;
    return true;
}

static bool edit_kinds(Reference *reference, const Op *op, Pick pick, EcsdCode *objection) {
    if (!edit_future(op, pick.record, objection)) {
        return false;
    }
    Intent intent = {.verb = op->verb, .id = pick.record->id, .kinds = BIT(op->kind)};
    FOR_EACH_BIT (field, op->data | op->columns) {
        intent.values[field] = op_value(op, field, pick.place);
    }
    g_array_append_val(reference->intents, intent);
    if (op->verb == VERB_CLEAR) {
        pairs_remove(reference->future_pairs, (Pair){EVERY_RELATION, intent.id, EVERY_TARGET, 0});
    }
    return true;
}

void reference_edit(Reference *reference, const Op *op, const GArray *picks, Outcome *outcome) {
    bool is_pair = op->relation != NO_RELATION;
    check_selected_values(reference, op, picks, outcome);
    reference_check_new_values(op, op->verb == VERB_ADD && !is_pair ? BIT(op->kind) : 0, 0,
                               outcome);
    for (size_t i = 0; i < picks->len; i++) {
        Pick pick = g_array_index(picks, Pick, i);
        EcsdCode objection = op->verb == VERB_DESPAWN ? ECSD_OK : ECSD_UNKNOWN_ENTITY;
        if (is_pair ? reference_edit_pair(reference, op, pick, &objection, outcome)
                    : !pick.record->is_doomed && edit_kinds(reference, op, pick, &objection)) {
            outcome->count++;
        } else if (objection != ECSD_OK && op->ids != NULL) {
            outcome_refuse(outcome, objection);
        }
    }
}

void reference_set(Reference *reference, const Op *op, const GArray *picks, Outcome *outcome) {
    FieldSet fields = op->data | op->columns;
    KindSet kinds = catalog_kinds(fields);
    check_selected_values(reference, op, picks, outcome);
    for (size_t i = 0; i < picks->len; i++) {
        Pick pick = g_array_index(picks, Pick, i);
        reference_require(pick.record, kinds, outcome);
        FOR_EACH_BIT (field, fields) {
            pick.record->values[field] = op_value(op, field, pick.place);
        }
        record_note(pick.record, kinds, HAPPENED_CHANGED);
        if (op->relation != NO_RELATION) {
            reference_set_pair(reference, op, pick, outcome);
        }
    }
    outcome->count = picks->len;
}

void reference_name(Reference *reference, Record *record, int name, Outcome *outcome) {
    if (name != 0 && record->name != name && reference_find_named(reference, name) != 0) {
        outcome_refuse(outcome, ECSD_ALREADY_EXISTS);
    }
    record->name = name;
}
