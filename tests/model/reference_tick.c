// Applying what is staged: one entity at a time, in arrival order.
#include "tests/model/reference.h"

static void remove_pairs(Reference *reference, Pair pattern, Outcome *outcome) {
    for (const Pair *pair; (pair = pairs_find(reference->pairs, pattern)) != NULL;) {
        reference_note_pair(reference, *pair, HAPPENED_REMOVED);
        pairs_remove(reference->pairs, *pair);
        outcome->movement = ROWS_MAY_MOVE;
    }
}

static void despawn(Reference *reference, EcsdEntity id, Outcome *outcome) {
    pairs_remove(reference->pairs, (Pair){EVERY_RELATION, id, EVERY_TARGET, 0});
    *reference_find(reference, id) = (Record){.id = id};
    outcome->movement = ROWS_MAY_MOVE;
    Pair pointing = {EVERY_RELATION, EVERY_TARGET, id, 0};
    for (const Pair *pair; (pair = pairs_find(reference->pairs, pointing)) != NULL;) {
        if (RELATIONS[pair->relation].despawns_sources) {
            despawn(reference, pair->source, outcome);
        } else {
            remove_pairs(reference, *pair, outcome);
        }
    }
}

// Returns false if a cascade got there first.
static bool add_pair(Reference *reference, const Intent *intent, Outcome *outcome) {
    Pair pair = intent->pair;
    Pair *existing = pairs_find(reference->pairs, pair);
    if (reference_find(reference, pair.target) == NULL) {
        // Its spawn is then skipped after all.
        if (intent->is_at_birth && RELATIONS[pair.relation].despawns_sources) {
            despawn(reference, pair.source, outcome);
            outcome->count--;
            outcome->skipped++;
        }
        return false;
    }
    if (existing != NULL) {
        existing->value = pair.value;
    } else if (reference_would_loop(reference, reference->pairs, pair, false)) {
        return false;
    } else {
        pairs_add(reference->pairs, pair);
        outcome->movement = ROWS_MAY_MOVE;
    }
    reference_note_pair(reference, pair, existing != NULL ? HAPPENED_CHANGED : HAPPENED_ADDED);
    return true;
}

static void add_kinds(const Intent *intent, Record *record, Outcome *outcome) {
    FieldSet fields = catalog_fields(intent->kinds);
    record_note(record, intent->kinds & ~record->kinds, HAPPENED_ADDED);
    record_note(record, catalog_kinds(fields) & record->kinds, HAPPENED_CHANGED);
    if (intent->verb == VERB_SPAWN || (intent->kinds & ~record->kinds) != 0) {
        outcome->movement = ROWS_MAY_MOVE;
    }
    record->life = LIFE_ALIVE;
    record->kinds |= intent->kinds;
    FOR_EACH_BIT (field, fields) {
        record->values[field] = intent->values[field];
    }
}

static void remove_kinds(Record *record, KindSet kinds, Outcome *outcome) {
    record_note(record, record->kinds & kinds, HAPPENED_REMOVED);
    outcome->movement = record->kinds & kinds ? ROWS_MAY_MOVE : outcome->movement;
    record->kinds &= ~kinds;
}

// Returns false if a cascade got there first.
static bool apply(Reference *reference, const Intent *intent, Outcome *outcome) {
    Record *record = reference_find(reference, intent->id);
    bool is_pair = intent->pair.relation != NO_RELATION;
    if (record == NULL) {
        return false;
    }
    if (intent->verb == VERB_ADD && is_pair) {
        return add_pair(reference, intent, outcome);
    }
    if (intent->verb == VERB_DESPAWN) {
        despawn(reference, intent->id, outcome);
    } else if (intent->verb == VERB_CLEAR) {
        remove_kinds(record, ALL_KINDS, outcome);
        remove_pairs(reference, (Pair){EVERY_RELATION, intent->id, EVERY_TARGET, 0}, outcome);
    } else if (intent->verb == VERB_REMOVE) {
        remove_kinds(record, intent->kinds, outcome);
        remove_pairs(reference, intent->pair, outcome);
    } else {
        add_kinds(intent, record, outcome);
    }
    return true;
}

static bool rows_differ(const Reference *a, const Reference *b) {
    bool differ = !pairs_equal(a->pairs, b->pairs);
    for (size_t slot = 0; slot < a->records->len; slot++) {
        const Record *left = &g_array_index(a->records, Record, slot);
        const Record *right = &g_array_index(b->records, Record, slot);
        differ |= (left->life == LIFE_ALIVE) != (right->life == LIFE_ALIVE) ||
                  left->kinds != right->kinds;
    }
    return differ;
}

static void forget_staging(Reference *reference) {
    for (size_t slot = 0; slot < reference->records->len; slot++) {
        Record *record = &g_array_index(reference->records, Record, slot);
        record->ever_kinds = record->future_kinds = record->kinds;
    }
    g_array_set_size(reference->intents, 0);
    g_array_unref(reference->future_pairs);
    g_array_unref(reference->ever_pairs);
    reference->future_pairs = g_array_copy(reference->pairs);
    reference->ever_pairs = g_array_copy(reference->pairs);
}

static void age_history(Record *record) {
    for (Tracked tracked = 0; tracked < TRACKED_COUNT; tracked++) {
        for (Happening happening = 0; happening < HAPPENINGS; happening++) {
            record->history[tracked][happening] <<= 1;
        }
    }
}

void reference_update(Reference *reference, Outcome *outcome) {
    Reference before = reference_copy(reference);
    for (size_t i = 0; i < reference->intents->len; i++) {
        const Intent *intent = &g_array_index(reference->intents, Intent, i);
        bool was_applied = apply(reference, intent, outcome);
        outcome->count += was_applied && !intent->is_at_birth;
        outcome->skipped += !was_applied && !intent->is_at_birth;
    }
    outcome->movement = rows_differ(&before, reference) ? ROWS_MOVE : outcome->movement;
    reference_free(&before);
    forget_staging(reference);
    for (size_t slot = 0; slot < reference->records->len; slot++) {
        age_history(&g_array_index(reference->records, Record, slot));
    }
    outcome->tick = ++reference->tick;
}

// The model registers the component again at once, with no history.
void reference_unregister(Reference *reference, const Op *op, Outcome *outcome) {
    KindSet kind = op->relation == NO_RELATION ? BIT(op->kind) : 0;
    if (reference->intents->len > 0) {
        outcome_refuse(outcome, ECSD_PENDING);
        return;
    }
    Intent intent = {op->despawns_holders ? VERB_DESPAWN : VERB_REMOVE, .kinds = kind};
    for (size_t slot = 0; slot < reference->records->len; slot++) {
        const Record *record = &g_array_index(reference->records, Record, slot);
        intent.id = record->id;
        intent.pair = (Pair){op->relation, record->id, EVERY_TARGET, 0};
        if ((record->kinds & kind) || pairs_find(reference->pairs, intent.pair) != NULL) {
            g_array_append_val(reference->intents, intent);
        }
    }
    outcome->count = reference->intents->len;
    for (size_t i = 0; i < reference->intents->len; i++) {
        apply(reference, &g_array_index(reference->intents, Intent, i), outcome);
    }
    forget_staging(reference);
    for (Tracked tracked = 0; tracked < TRACKED_COUNT; tracked++) {
        bool is_gone = tracked == TRACKED_LIKES ? op->relation == RELATION_LIKES
                                                : kind == tracked_kind(tracked);
        for (size_t slot = 0; is_gone && slot < reference->records->len; slot++) {
            Record *record = &g_array_index(reference->records, Record, slot);
            memset(record->history[tracked], 0, sizeof record->history[tracked]);
        }
    }
    reference->is_indexed &= kind != BIT(KIND_POSITION);
}
