// Which entities an op selects, and what a read of them returns.
#include "tests/model/reference.h"

static KindSet optional_kinds(const Pattern *match) {
    return match->optional | match->any[0] | match->any[1];
}

static bool matches(const Pattern *match, const Record *record) {
    KindSet named = match->with | match->without | optional_kinds(match);
    KindSet kinds = record->kinds;
    bool accepted = record->life == LIFE_ALIVE && (kinds & match->with) == match->with &&
                    (kinds & match->without) == 0 && (kinds & HIDING_KINDS & ~named) == 0;
    for (size_t i = 0; i < G_N_ELEMENTS(match->any); i++) {
        accepted &= match->any[i] == 0 || (kinds & match->any[i]) != 0;
    }
    return accepted;
}

GArray *reference_select(const Reference *reference, const Op *op, Outcome *outcome) {
    const GArray *candidates = op->ids != NULL ? op->ids : reference->order;
    GArray *picks = g_array_sized_new(false, false, sizeof(Pick), candidates->len);
    for (size_t i = 0; i < candidates->len; i++) {
        Record *record = reference_find(reference, g_array_index(candidates, EcsdEntity, i));
        if (record == NULL) {
            outcome_refuse(outcome, ECSD_UNKNOWN_ENTITY);
        } else if (!op->match.is_given || matches(&op->match, record)) {
            Pick pick = {record, op->ids != NULL ? i : picks->len};
            g_array_append_val(picks, pick);
        }
    }
    return picks;
}

void reference_require(const Record *record, KindSet kinds, Outcome *outcome) {
    KindSet lacking = kinds & ~record->kinds;
    KindSet coming = record->is_doomed ? 0 : record->future_kinds;
    if (record->life == LIFE_PENDING || (lacking & coming) != 0) {
        outcome_refuse(outcome, ECSD_PENDING);
    }
    if (record->life == LIFE_ALIVE && (lacking & ~coming) != 0) {
        outcome_refuse(outcome, ECSD_MISSING_COMPONENT);
    }
}

static FieldSet default_fields(const Op *op, const GArray *picks) {
    KindSet shared = op->ids != NULL && picks->len > 0 ? ALL_KINDS : 0;
    for (size_t i = 0; i < picks->len; i++) {
        shared &= g_array_index(picks, Pick, i).record->kinds;
    }
    return catalog_fields(op->match.with | op->match.optional | shared);
}

void reference_read(const Op *op, const GArray *picks, Outcome *outcome) {
    if (op->verb != VERB_COUNT) {
        outcome->fields = op->has_fields ? op->fields : default_fields(op, picks);
    }
    KindSet required = catalog_kinds(outcome->fields) & ~optional_kinds(&op->match);
    outcome->rows = g_array_sized_new(false, false, sizeof(Record), picks->len);
    for (size_t i = 0; i < picks->len; i++) {
        const Record *record = g_array_index(picks, Pick, i).record;
        reference_require(record, required, outcome);
        if (i >= op->offset && (!op->has_limit || outcome->rows->len < op->limit)) {
            g_array_append_vals(outcome->rows, record, 1);
        }
    }
    outcome->count = outcome->rows->len;
}
