// Checking and staging the commands that write.
#include "tests/model/reference.h"

#include "tests/model/trail.h"

static void check_values(const Op *op, size_t column_length, Outcome *outcome) {
    if (op_spoiled_field(op) >= 0 || (op->columns != 0 && op->count != column_length)) {
        outcome_refuse(outcome, ECSD_BAD_VALUE);
    }
}

static void check_selected_values(const Reference *reference, const Op *op, const GArray *picks,
                                  Outcome *outcome) {
    check_values(op, op->ids != NULL ? op->ids->len : picks->len, outcome);
    if (op->has_epoch && op->epoch != reference->epoch) {
        outcome_refuse(outcome, ECSD_STALE_EPOCH);
    }
    if (op->columns != 0 && op->ids == NULL && !op->has_epoch) {
        outcome_refuse(outcome, ECSD_BAD_REQUEST);
    }
}

static void check_new_values(const Op *op, KindSet kinds, Outcome *outcome) {
    FieldSet given = op->data | op->columns;
    if ((given & ~catalog_fields(kinds)) != 0) {
        outcome_refuse(outcome, ECSD_UNKNOWN_FIELD);
    }
    FOR_EACH_BIT (field, catalog_fields(kinds) & ~given) {
        if (!FIELDS[field].has_default) {
            outcome_refuse(outcome, ECSD_MISSING_FIELD);
        }
    }
}

static void intend(Reference *reference, const Op *op, EcsdEntity id, KindSet kinds, size_t place) {
    Intent intent = {.verb = op->verb, .id = id, .kinds = kinds};
    FOR_EACH_BIT (field, op->data | op->columns) {
        intent.values[field] = op_value(op, field, place);
    }
    g_array_append_val(reference->intents, intent);
}

static Record *claim_slot(Reference *reference, EcsdEntity id) {
    PROMISE((uint32_t)id > 0 && (uint32_t)id < 1000000, "id %" PRIu64 " has a wild slot", id);
    g_array_set_size(reference->records, MAX(reference->records->len, (uint32_t)id + 1));
    Record *record = &g_array_index(reference->records, Record, (uint32_t)id);
    PROMISE(record->life == LIFE_DEAD && id > record->id, "id %" PRIu64 " is not new", id);
    return record;
}

void reference_spawn(Reference *reference, const Op *op, Text issued, Outcome *outcome) {
    check_values(op, op->count, outcome);
    check_new_values(op, op->kinds, outcome);
    if (op->lists_a_kind_twice) {
        outcome_refuse(outcome, ECSD_BAD_REQUEST);
    }
    outcome->count = op->count;
    for (size_t place = 0; place < issued.size / sizeof(EcsdEntity); place++) {
        EcsdEntity id;
        memcpy(&id, issued.data + place * sizeof id, sizeof id);
        *claim_slot(reference, id) = (Record){
            .id = id, .life = LIFE_PENDING, .future_kinds = op->kinds, .ever_kinds = op->kinds};
        intend(reference, op, id, op->kinds, place);
    }
}

// Returns whether the edit applies. If not, *objection says why, unless it is a silent repeat.
static bool edit_future(const Op *op, Record *record, EcsdCode *objection) {
    KindSet kind = BIT(op->kind);
    if (record->is_doomed) {
        *objection = op->verb == VERB_DESPAWN ? ECSD_OK : ECSD_UNKNOWN_ENTITY;
        return false;
    }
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

void reference_edit(Reference *reference, const Op *op, const GArray *picks, Outcome *outcome) {
    check_selected_values(reference, op, picks, outcome);
    check_new_values(op, op->verb == VERB_ADD ? BIT(op->kind) : 0, outcome);
    for (size_t i = 0; i < picks->len; i++) {
        Pick pick = g_array_index(picks, Pick, i);
        EcsdCode objection = ECSD_OK;
        if (edit_future(op, pick.record, &objection)) {
            intend(reference, op, pick.record->id, BIT(op->kind), pick.place);
            outcome->count++;
        } else if (objection != ECSD_OK && op->ids != NULL) {
            outcome_refuse(outcome, objection);
        }
    }
}

void reference_set(const Reference *reference, const Op *op, const GArray *picks,
                   Outcome *outcome) {
    FieldSet fields = op->data | op->columns;
    KindSet kinds = catalog_kinds(fields);
    check_selected_values(reference, op, picks, outcome);
    for (size_t i = 0; i < picks->len; i++) {
        Pick pick = g_array_index(picks, Pick, i);
        reference_require(pick.record, kinds, outcome);
        FOR_EACH_BIT (field, fields) {
            pick.record->values[field] = op_value(op, field, pick.place);
        }
    }
    outcome->count = picks->len;
}
