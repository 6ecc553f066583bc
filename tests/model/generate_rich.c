// Relations, prefabs, names, change filters and spatial search, added to an op that has none.
#include "tests/model/generate.h"

#define MOST_TICKS_BACK 8
#define MOST_COPIES 40

static Relation any_relation(const Generator *generator) {
    return chance(generator, 30) ? RELATION_CHILD_OF
                                 : RELATION_CHILD_OF + below(generator, RELATION_COUNT - 1);
}

// Never 0. Mostly one that is alive or pending.
static EcsdEntity any_id(const Generator *generator) {
    EcsdEntity id = 0;
    for (int tries = chance(generator, 95) ? 20 : 1;
         tries > 0 && !reference_find(generator->reference, id); tries--) {
        id = generate_doubtful_id(generator);
    }
    return MAX(id, 1);
}

// Mostly the target of a pair that fits the pattern.
static EcsdEntity likely_target(const Generator *generator, const GArray *pairs, Pair pattern) {
    g_autoptr(GArray) found = pairs_select(pairs, pattern);
    return found->len > 0 && chance(generator, 95)
               ? g_array_index(found, Pair, below(generator, found->len)).target
               : any_id(generator);
}

void enrich_match(const Generator *generator, Pattern *match) {
    const Reference *reference = generator->reference;
    if (generator->profile->has_pairs && chance(generator, 35)) {
        Relation relation = chance(generator, 20) ? EVERY_RELATION : any_relation(generator);
        EcsdEntity target = likely_target(generator, reference->pairs,
                                          (Pair){relation, EVERY_TARGET, EVERY_TARGET, 0});
        match->pair = (PairTerm){relation, chance(generator, 50) ? EVERY_TARGET : target, false};
        match->pair.is_negated = chance(generator, 25);
    }
    if (reference->tracks && chance(generator, 20)) {
        size_t ticks_back = below(generator, MIN(reference->tick, MOST_TICKS_BACK) + 1);
        match->change = (ChangeTerm){.is_given = true, .since = reference->tick - ticks_back};
        match->change.happening = below(generator, HAPPENINGS);
        match->change.tracked = below(generator, TRACKED_COUNT);
        match->change.has_since = chance(generator, 60);
    }
    if (chance(generator, 25)) {
        match->space = (SpaceTerm){.is_given = true, .is_ball = chance(generator, 50)};
        match->space.reach = (int)below(generator, 90);
        for (int axis = 0; axis < 3; axis++) {
            match->space.center[axis] = (int)below(generator, 100) - 50;
        }
    }
}

static void choose_pair_values(const Generator *generator, Op *op, unsigned percent) {
    if (op->relation == RELATION_LIKES && chance(generator, percent)) {
        op->has_pair_column = chance(generator, 50);
        op->has_pair_value = !op->has_pair_column;
    }
}

static size_t count_family(const Reference *reference, EcsdEntity id) {
    g_autoptr(GArray) children =
        pairs_select(reference->pairs, (Pair){RELATION_CHILD_OF, EVERY_TARGET, id, 0});
    size_t count = 1;
    for (size_t i = 0; i < children->len; i++) {
        count += count_family(reference, g_array_index(children, Pair, i).source);
    }
    return count;
}

static void enrich_spawn(const Generator *generator, Op *op) {
    const Reference *reference = generator->reference;
    op->name = chance(generator, op->count == 1 ? 40 : 2) ? (int)below(generator, NAME_COUNT) : 0;
    if (generator->profile->has_pairs && chance(generator, 55)) {
        op->relation = any_relation(generator);
        op->target = any_id(generator);
        choose_pair_values(generator, op, 60);
    }
    if (generator->profile->has_pairs && chance(generator, 30)) {
        EcsdEntity prefab = likely_target(generator, reference->pairs,
                                          (Pair){EVERY_RELATION, EVERY_TARGET, EVERY_TARGET, 0});
        size_t copies = op->count * count_family(reference, prefab);
        op->prefab =
            copies + reference->order->len <= MOST_COPIES + generator->profile->most_entities
                ? prefab
                : 0;
    }
}

static GArray *selected_ids(const Generator *generator, const Op *op) {
    if (op->ids != NULL) {
        return g_array_copy(op->ids);
    }
    g_autoptr(GArray) picks = reference_select(generator->reference, op, &(Outcome){0});
    GArray *ids = g_array_new(false, false, sizeof(EcsdEntity));
    for (size_t i = 0; i < picks->len; i++) {
        g_array_append_val(ids, g_array_index(picks, Pick, i).record->id);
    }
    return ids;
}

// Takes the op's ids from the sources of pairs that are there.
static void choose_sources(const Generator *generator, Op *op, const GArray *pairs) {
    g_autoptr(GArray) found =
        pairs_select(pairs, (Pair){op->relation, EVERY_TARGET, EVERY_TARGET, 0});
    for (size_t i = 0; op->ids != NULL && found->len > 0 && i < op->ids->len; i++) {
        g_array_index(op->ids, EcsdEntity, i) =
            g_array_index(found, Pair, below(generator, found->len)).source;
    }
}

static void turn_to_pairs(const Generator *generator, Op *op) {
    const GArray *pairs =
        op->verb == VERB_SET ? generator->reference->pairs : generator->reference->future_pairs;
    bool adds = op->verb == VERB_ADD;
    op->relation = op->verb == VERB_SET ? RELATION_LIKES : any_relation(generator);
    op->data = op->columns = 0;
    choose_pair_values(generator, op, adds ? 60 : op->verb == VERB_SET ? 100 : 0);
    if (!adds || chance(generator, 20)) {
        choose_sources(generator, op, pairs);
    }
    GArray *targets = selected_ids(generator, op);
    for (size_t i = 0; i < targets->len; i++) {
        EcsdEntity *id = &g_array_index(targets, EcsdEntity, i);
        *id = adds && chance(generator, 85)
                  ? any_id(generator)
                  : likely_target(generator, pairs, (Pair){op->relation, *id, EVERY_TARGET, 0});
    }
    if (chance(generator, 50)) {
        op->targets = targets;
    } else {
        op->target = targets->len > 0 ? g_array_index(targets, EcsdEntity, 0) : any_id(generator);
        g_array_unref(targets);
        if (op->verb != VERB_SET && chance(generator, adds ? 4 : 40)) {
            op->target = chance(generator, 50) ? EVERY_TARGET : 0;
        }
    }
    generate_column_length(generator, op);
    op->count = op->targets != NULL ? op->targets->len : op->count;
}

// Turns a `count`, which has a subject and nothing else, into one of the rarer commands.
static void turn_to_other_verb(const Generator *generator, Op *op) {
    static const Verb OTHERS[] = {VERB_TARGETS,    VERB_SOURCES,      VERB_SET_NAME,
                                  VERB_SET_NAME,   VERB_CREATE_INDEX, VERB_CREATE_INDEX,
                                  VERB_DROP_INDEX, VERB_UNREGISTER};
    op->verb = OTHERS[below(generator, G_N_ELEMENTS(OTHERS))];
    if (op->verb == VERB_TARGETS || op->verb == VERB_SOURCES) {
        op->relation = any_relation(generator);
        return;
    }
    op_free(op);
    *op = (Op){.verb = op->verb, .kind = MAX(op->kind, KIND_POSITION)};
    if (op->verb == VERB_SET_NAME) {
        EcsdEntity id = any_id(generator);
        op->ids = g_array_append_vals(g_array_new(false, false, sizeof id), &id, 1);
        op->is_single = true;
        op->name = (int)below(generator, NAME_COUNT);
    } else if (op->verb == VERB_UNREGISTER) {
        op->relation = chance(generator, 40) ? RELATION_LIKES + below(generator, 3) : NO_RELATION;
        op->despawns_holders = chance(generator, 30);
    }
}

void enrich_op(const Generator *generator, Op *op) {
    bool takes_pairs = op->verb == VERB_ADD || op->verb == VERB_REMOVE || op->verb == VERB_SET;
    if (op->verb == VERB_SPAWN) {
        enrich_spawn(generator, op);
    } else if (takes_pairs && generator->profile->has_pairs &&
               chance(generator, op->verb == VERB_ADD ? 65 : 40)) {
        turn_to_pairs(generator, op);
    } else if (op->verb == VERB_COUNT && chance(generator, 85)) {
        turn_to_other_verb(generator, op);
    }
    // With the default fields, the pair's data would come too.
    op->has_fields |= op->verb == VERB_QUERY && op->match.pair.relation == RELATION_LIKES;
    if (op->ids != NULL && op->is_single) {
        const Record *record =
            reference_find(generator->reference, g_array_index(op->ids, EcsdEntity, 0));
        op->subject_name = record != NULL ? record->name : 0;
    }
}
