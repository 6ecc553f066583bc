// Spawning, from nothing or from a prefab.
#include "tests/model/reference.h"

#include "server/store/entity_index.h"
#include "tests/model/trail.h"

typedef struct Birth {
    Reference *reference;
    const Op *op;
    Text issued;
    GArray *originals; // of Record: the prefab, then its descendants; or one that is blank
} Birth;

static GArray *list_originals(const Reference *reference, const Op *op, Outcome *outcome) {
    const Record *prefab = reference_find(reference, op->prefab);
    if (op->prefab != 0 && (prefab == NULL || prefab->life == LIFE_PENDING)) {
        outcome_refuse(outcome, prefab == NULL ? ECSD_UNKNOWN_ENTITY : ECSD_PENDING);
    }
    GArray *originals = g_array_new(false, true, sizeof(Record));
    g_array_append_vals(originals, prefab != NULL ? prefab : &(Record){0}, 1);
    for (size_t next = 0; next < originals->len; next++) {
        Pair pattern = {RELATION_CHILD_OF, EVERY_TARGET, g_array_index(originals, Record, next).id,
                        0};
        g_autoptr(GArray) children = pairs_select(reference->pairs, pattern);
        for (size_t i = 0; i < children->len; i++) {
            g_array_append_vals(
                originals, reference_find(reference, g_array_index(children, Pair, i).source), 1);
        }
    }
    return originals;
}

static Entity copy_id(const Birth *birth, size_t original, size_t place) {
    return entity_at(birth->issued.data, original * birth->op->count + place);
}

static Record *claim_slot(Reference *reference, Entity id) {
    PROMISE(entity_slot(id) > 0 && entity_slot(id) < 1000000, "id %" PRIu64 " has a wild slot", id);
    g_array_set_size(reference->records, MAX(reference->records->len, entity_slot(id) + 1));
    Record *record = &g_array_index(reference->records, Record, entity_slot(id));
    PROMISE(record->life == LIFE_DEAD && id > record->id, "id %" PRIu64 " is not new", id);
    return record;
}

static void stage_copy(const Birth *birth, size_t original, size_t place) {
    const Op *op = birth->op;
    const Record *model = &g_array_index(birth->originals, Record, original);
    KindSet kinds = (model->kinds & ~BIT(KIND_PREFAB)) | (original == 0 ? op->kinds : 0);
    Intent intent = {VERB_SPAWN, copy_id(birth, original, place), .kinds = kinds};
    FOR_EACH_BIT (field, catalog_fields(model->kinds)) {
        intent.values[field] = model->values[field];
    }
    FOR_EACH_BIT (field, original == 0 ? op->data | op->columns : 0) {
        intent.values[field] = op_value(op, field, place);
    }
    *claim_slot(birth->reference, intent.id) =
        (Record){.id = intent.id, .life = LIFE_PENDING, .future_kinds = kinds, .ever_kinds = kinds};
    g_array_append_val(birth->reference->intents, intent);
}

// The number of the original that has this id, or their count.
static size_t find_original(const Birth *birth, Entity id) {
    size_t original = 0;
    while (original < birth->originals->len &&
           g_array_index(birth->originals, Record, original).id != id) {
        original++;
    }
    return original;
}

// A pair that `is_copied` and points inside the prefab is made to point into each copy.
static void stage_pairs(const Birth *birth, size_t original, Pair pair, bool is_copied) {
    const Op *op = birth->op;
    size_t inside = is_copied ? find_original(birth, pair.target) : birth->originals->len;
    bool has_value = original == 0 && pair.relation == RELATION_LIKES &&
                     (op->has_pair_value || op->has_pair_column);
    if (inside == birth->originals->len &&
        reference_find(birth->reference, pair.target)->is_doomed) {
        return;
    }
    for (size_t place = 0; place < op->count; place++) {
        pair.source = copy_id(birth, original, place);
        pair.target = inside < birth->originals->len ? copy_id(birth, inside, place) : pair.target;
        pair.value = has_value ? op_pair_value(op, place) : pair.value;
        reference_stage_pair(birth->reference, pair, true);
    }
}

static void connect_copies(const Birth *birth, size_t original) {
    const Op *op = birth->op;
    Entity id = g_array_index(birth->originals, Record, original).id;
    Pair given = {op->relation, id, op->target, DEFAULT_VALUE};
    g_autoptr(GArray) copied =
        pairs_select(birth->reference->pairs, (Pair){EVERY_RELATION, id, EVERY_TARGET, 0});
    if (original == 0) {
        const Pair *same = pairs_find(copied, given);
        given.value = same != NULL ? same->value : DEFAULT_VALUE;
        pairs_remove(copied, (Pair){RELATION_CHILD_OF, id, EVERY_TARGET, 0});
        pairs_remove(copied,
                     (Pair){op->relation, id,
                            RELATIONS[op->relation].is_exclusive ? EVERY_TARGET : op->target, 0});
    }
    for (Relation relation = RELATION_CHILD_OF; relation < RELATION_COUNT; relation++) {
        for (size_t i = 0; i < copied->len; i++) {
            if (g_array_index(copied, Pair, i).relation == relation) {
                stage_pairs(birth, original, g_array_index(copied, Pair, i), true);
            }
        }
    }
    if (original == 0 && op->relation != NO_RELATION) {
        stage_pairs(birth, original, given, false);
    }
}

static void check_spawn(const Birth *birth, Outcome *outcome) {
    const Op *op = birth->op;
    reference_check_values(op, op->count, outcome);
    reference_check_new_values(op, op->kinds, g_array_index(birth->originals, Record, 0).kinds,
                               outcome);
    if (op->lists_a_kind_twice || (op->name != 0 && op->count != 1)) {
        outcome_refuse(outcome, ECSD_BAD_REQUEST);
    }
    if (op->name != 0 && reference_find_named(birth->reference, op->name) != 0) {
        outcome_refuse(outcome, ECSD_ALREADY_EXISTS);
    }
    if (op->relation != NO_RELATION) {
        reference_check_target(birth->reference, op->target, outcome);
    }
}

void reference_spawn(Reference *reference, const Op *op, Text issued, Outcome *outcome) {
    g_autoptr(GArray) originals = list_originals(reference, op, outcome);
    Birth birth = {reference, op, issued, originals};
    check_spawn(&birth, outcome);
    outcome->count = op->count;
    if (outcome->refusals != 0 || issued.size == 0) {
        return;
    }
    PROMISE(issued.size == originals->len * op->count * sizeof(Entity), "%zu ids were issued",
            issued.size / sizeof(Entity));
    for (size_t i = 0; i < originals->len * op->count; i++) {
        stage_copy(&birth, i / op->count, i % op->count);
    }
    for (size_t original = 0; original < originals->len; original++) {
        connect_copies(&birth, original);
    }
    reference_find(reference, copy_id(&birth, 0, 0))->name = op->name;
}
