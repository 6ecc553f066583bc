// Applying what is staged: one entity at a time, in arrival order.
#include "tests/model/reference.h"

static void apply(const Intent *intent, Record *record) {
    switch (intent->verb) {
    case VERB_SPAWN:
    case VERB_ADD:
        record->life = LIFE_ALIVE;
        record->kinds |= intent->kinds;
        FOR_EACH_BIT (field, catalog_fields(intent->kinds)) {
            record->values[field] = intent->values[field];
        }
        break;
    case VERB_REMOVE:
        record->kinds &= ~intent->kinds;
        break;
    case VERB_CLEAR:
        record->kinds = 0;
        break;
    default:
        *record = (Record){.id = record->id};
    }
}

static bool same_row(const Record *a, const Record *b) {
    return (a->life == LIFE_ALIVE) == (b->life == LIFE_ALIVE) && a->kinds == b->kinds;
}

void reference_update(Reference *reference, Outcome *outcome) {
    g_autoptr(GArray) before = g_array_copy(reference->records);
    for (size_t i = 0; i < reference->intents->len; i++) {
        const Intent *intent = &g_array_index(reference->intents, Intent, i);
        Record *record = reference_find(reference, intent->id);
        Record old = *record;
        apply(intent, record);
        outcome->movement = same_row(&old, record) ? outcome->movement : ROWS_MAY_MOVE;
        outcome->count++;
    }
    for (size_t slot = 0; slot < before->len; slot++) {
        Record *record = &g_array_index(reference->records, Record, slot);
        record->ever_kinds = record->future_kinds = record->kinds;
        if (!same_row(&g_array_index(before, Record, slot), record)) {
            outcome->movement = ROWS_MOVE;
        }
    }
    g_array_set_size(reference->intents, 0);
    outcome->tick = ++reference->tick;
}
