// Which entities an op selects, and what a read of them returns.
#include "tests/model/reference.h"

static KindSet optional_kinds(const Pattern *match) {
    return match->optional | match->any[0] | match->any[1];
}

static bool has_kinds(const Pattern *match, const Record *record) {
    KindSet named = match->with | match->without | optional_kinds(match);
    KindSet kinds = record->kinds;
    bool accepted = record->life == LIFE_ALIVE && (kinds & match->with) == match->with &&
                    (kinds & match->without) == 0 && (kinds & HIDING_KINDS & ~named) == 0;
    for (size_t i = 0; i < G_N_ELEMENTS(match->any); i++) {
        accepted &= match->any[i] == 0 || (kinds & match->any[i]) != 0;
    }
    return accepted;
}

static bool has_pair(const Reference *reference, const PairTerm *term, const Record *record) {
    Pair pattern = {term->relation, record->id, .target = term->target};
    return (pairs_find(reference->pairs, pattern) != NULL) != term->is_negated;
}

static bool has_happened(const Reference *reference, const ChangeTerm *term, const Record *record) {
    unsigned period = term->has_since ? BIT(reference->tick + 1 - term->since) - 1 : BIT(1);
    bool has = term->tracked == TRACKED_LIKES
                   ? has_pair(reference, &(PairTerm){RELATION_LIKES, EVERY_TARGET, false}, record)
                   : (record->kinds & tracked_kind(term->tracked)) != 0;
    return (record->history[term->tracked][term->happening] & period) != 0 &&
           (has || term->happening == HAPPENED_REMOVED);
}

// The catalog's coordinates are multiples of an eighth, so this is exact.
static bool is_inside(const SpaceTerm *term, const Record *record) {
    float at[3];
    memcpy(at, value_bytes(POSITION_FIELD, record->values[POSITION_FIELD]).data, sizeof at);
    double sum = 0;
    double largest = 0;
    for (int axis = 0; axis < 3; axis++) {
        double offset = (double)at[axis] - term->center[axis];
        sum += offset * offset;
        largest = MAX(largest, offset * offset);
    }
    return (record->kinds & BIT(KIND_POSITION)) &&
           (term->is_ball ? sum : largest) <= term->reach * term->reach;
}

static bool matches(const Reference *reference, const Pattern *match, const Record *record) {
    return has_kinds(match, record) &&
           (match->pair.relation == NO_RELATION || has_pair(reference, &match->pair, record)) &&
           (!match->change.is_given || has_happened(reference, &match->change, record)) &&
           (!match->space.is_given || is_inside(&match->space, record));
}

GArray *reference_select(const Reference *reference, const Op *op, Outcome *outcome) {
    const GArray *candidates = op->ids != NULL ? op->ids : reference->order;
    GArray *picks = g_array_sized_new(false, false, sizeof(Pick), candidates->len);
    for (size_t i = 0; i < candidates->len; i++) {
        Record *record = reference_find(reference, g_array_index(candidates, EcsdEntity, i));
        if (record == NULL) {
            outcome_refuse(outcome, ECSD_UNKNOWN_ENTITY);
        } else if (!op->match.is_given || matches(reference, &op->match, record)) {
            Pick pick = {record, op->ids != NULL ? i : picks->len};
            g_array_append_val(picks, pick);
        }
    }
    const PairTerm *pair = &op->match.pair;
    if (pair->relation != NO_RELATION && pair->target != EVERY_TARGET &&
        reference_find(reference, pair->target) == NULL) {
        outcome_refuse(outcome, ECSD_UNKNOWN_ENTITY);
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

static GArray *list_pairs(const Reference *reference, const Op *op, const GArray *picks) {
    Relation relation = op->verb == VERB_GET ? EVERY_RELATION : op->relation;
    GArray *pairs = pairs_new();
    for (size_t i = 0; i < picks->len && reference->pairs->len > 0; i++) {
        EcsdEntity id = g_array_index(picks, Pick, i).record->id;
        Pair pattern = op->verb == VERB_SOURCES ? (Pair){relation, EVERY_TARGET, id, 0}
                                                : (Pair){relation, id, EVERY_TARGET, 0};
        g_autoptr(GArray) found = pairs_select(reference->pairs, pattern);
        g_array_append_vals(pairs, found->data, found->len);
    }
    return pairs;
}

void reference_read(const Reference *reference, const Op *op, const GArray *picks,
                    Outcome *outcome) {
    if (op->verb != VERB_COUNT && op->verb != VERB_QUERY) {
        outcome->pairs = list_pairs(reference, op, picks);
    }
    if (op->verb == VERB_GET || op->verb == VERB_QUERY) {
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
