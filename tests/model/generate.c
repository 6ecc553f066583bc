#include "tests/model/generate.h"

#define NARROW_KINDS (ALL_KINDS & ~WIDE_KINDS & ~FLAG_KINDS)
#define USUAL_KINDS (NARROW_KINDS & ~BIT(KIND_MIXED))

const Profile PROFILE_FEW = {NARROW_KINDS, 24, 4, 30, .match_percent = 30};
const Profile PROFILE_CROWD = {USUAL_KINDS, 9000, 4096, 60, .match_percent = 50};
const Profile PROFILE_WIDE = {WIDE_KINDS | BIT(KIND_LABEL) | BIT(KIND_FROZEN), 160, 32, 70,
                              .match_percent = 35};
const Profile PROFILE_GRAPH = {USUAL_KINDS | FLAG_KINDS, 40, 4, 30, 25, .is_rich = true,
                               .has_pairs = true};
const Profile PROFILE_SWARM = {BIT(KIND_POSITION) | BIT(KIND_HEALTH) | BIT(KIND_FROZEN) |
                                   FLAG_KINDS,
                               9000,
                               4096,
                               60,
                               60,
                               .is_rich = true};

static const unsigned VERB_WEIGHTS[VERBS] = {
    [VERB_SPAWN] = 14, [VERB_DESPAWN] = 7, [VERB_CLEAR] = 2, [VERB_ADD] = 20,  [VERB_REMOVE] = 14,
    [VERB_SET] = 12,   [VERB_GET] = 4,     [VERB_QUERY] = 9, [VERB_COUNT] = 6, [VERB_UPDATE] = 15,
};

static uint32_t some_of(const Generator *generator, uint32_t set, unsigned percent) {
    uint32_t subset = 0;
    FOR_EACH_BIT (index, set) {
        subset |= chance(generator, percent) ? BIT(index) : 0;
    }
    return subset;
}

// The set is not empty.
static int one_of(const Generator *generator, uint32_t set) {
    for (size_t skips = below(generator, __builtin_popcount(set)); skips > 0; skips--) {
        set &= set - 1;
    }
    return g_bit_nth_lsf(set, -1);
}

static size_t bulk_size(const Generator *generator) {
    size_t chunk_rows = generator->profile->chunk_rows;
    if (!chance(generator, generator->profile->bulk_percent)) {
        return below(generator, 5);
    }
    return chance(generator, 50) ? (1 + below(generator, 2)) * chunk_rows + below(generator, 3) - 1
                                 : below(generator, 2 * chunk_rows);
}

EcsdEntity generate_doubtful_id(const Generator *generator) {
    const GArray *records = generator->reference->records;
    size_t slot = below(generator, records->len + 1);
    EcsdEntity id = slot < records->len ? g_array_index(records, Record, slot).id : slot;
    EcsdEntity generation = 1ULL << 32;
    return chance(generator, 60) ? id : id > generation ? id - generation : id + generation;
}

static bool suits(const Op *op, KindSet needed, const Record *record) {
    if (op->verb >= VERB_SET) {
        return record->life == LIFE_ALIVE && (record->kinds & needed) == needed;
    }
    bool has = record->future_kinds & BIT(op->kind);
    return record->life != LIFE_DEAD && !record->is_doomed && (op->verb != VERB_REMOVE || has) &&
           (op->verb != VERB_ADD || !has || op->replace);
}

// Those to which the op applies, in row order or in slot order, which takes in the pending.
static GArray *suitable_ids(const Generator *generator, const Op *op, KindSet needed) {
    const Reference *reference = generator->reference;
    bool by_row = chance(generator, 60);
    GArray *ids = g_array_new(false, false, sizeof(EcsdEntity));
    for (size_t i = 0; i < (by_row ? reference->order : reference->records)->len; i++) {
        const Record *record =
            by_row ? reference_find(reference, g_array_index(reference->order, EcsdEntity, i))
                   : &g_array_index(reference->records, Record, i);
        if (suits(op, needed, record)) {
            g_array_append_val(ids, record->id);
        }
    }
    return ids;
}

static void shuffle(const Generator *generator, GArray *ids) {
    EcsdEntity *items = (EcsdEntity *)ids->data;
    for (size_t i = ids->len; i > 1; i--) {
        size_t other = below(generator, i);
        EcsdEntity kept = items[other];
        items[other] = items[i - 1];
        items[i - 1] = kept;
    }
}

// Keeps one table's rows from the start of some chunk: a chunk that leaves alone is handed over.
static void keep_from_a_chunk_edge(const Generator *generator, GArray *ids) {
    EcsdEntity *items = (EcsdEntity *)ids->data;
    KindSet kinds = reference_find(generator->reference, items[below(generator, ids->len)])->kinds;
    size_t kept = 0;
    for (size_t i = 0; i < ids->len; i++) {
        items[kept] = items[i];
        kept += reference_find(generator->reference, items[i])->kinds == kinds;
    }
    g_array_set_size(ids, kept);
    size_t chunk_rows = generator->profile->chunk_rows;
    g_array_remove_range(ids, 0, below(generator, kept / chunk_rows) * chunk_rows);
}

static void choose_ids(const Generator *generator, Op *op, KindSet needed) {
    GArray *ids = op->ids = suitable_ids(generator, op, needed);
    op->is_single = op->verb == VERB_GET || chance(generator, 25);
    size_t wanted = op->is_single ? 1 : bulk_size(generator);
    if (ids->len > 0 && chance(generator, 30)) {
        keep_from_a_chunk_edge(generator, ids);
        wanted = op->is_single ? 1 : (1 + below(generator, 2)) * generator->profile->chunk_rows;
    } else if (chance(generator, 60)) {
        shuffle(generator, ids);
    } else if (chance(generator, 60) && wanted < ids->len) {
        g_array_remove_range(ids, 0, below(generator, ids->len - wanted + 1));
    }
    g_array_set_size(ids, MIN(wanted, ids->len));
    if (chance(generator, 15) || (op->is_single && ids->len == 0)) {
        EcsdEntity doubtful = generate_doubtful_id(generator);
        g_array_insert_val(ids, below(generator, ids->len + 1), doubtful);
    }
    for (int repeats = ids->len > 0 && chance(generator, 12) ? 2 : 0; repeats > 0; repeats--) {
        EcsdEntity repeated = g_array_index(ids, EcsdEntity, below(generator, ids->len));
        g_array_insert_val(ids, below(generator, ids->len + 1), repeated);
    }
    g_array_set_size(ids, op->is_single ? 1 : ids->len);
}

static Pattern make_match(const Generator *generator, KindSet needed) {
    KindSet kinds = generator->profile->kinds;
    Pattern match = {.is_given = true};
    match.with = (chance(generator, 90) ? needed : 0) | some_of(generator, kinds, 6);
    match.without = some_of(generator, kinds & ~match.with, 8);
    match.optional = some_of(generator, kinds & ~match.with & ~match.without, 25);
    for (size_t i = 0; i < G_N_ELEMENTS(match.any); i++) {
        KindSet choice = chance(generator, 15) ? some_of(generator, kinds & ~match.with, 50) : 0;
        match.any[i] = __builtin_popcount(choice) > 1 ? choice : 0;
    }
    if (generator->profile->is_rich) {
        enrich_match(generator, &match);
    }
    return match;
}

void generate_subject(const Generator *generator, Op *op, KindSet needed) {
    bool by_match = op->verb != VERB_GET && chance(generator, generator->profile->match_percent);
    if (by_match) {
        op->match = make_match(generator, needed);
    }
    if (!by_match || chance(generator, 25)) {
        choose_ids(generator, op, by_match ? 0 : needed);
    }
}

static void choose_values(const Generator *generator, Op *op, FieldSet fields) {
    op->columns = chance(generator, 60) ? some_of(generator, fields, 70) : 0;
    op->data = fields & ~op->columns;
    op->first_value = below(generator, VALUE_COUNT);
    op->has_bad_value = chance(generator, 3);
}

static void choose_new_values(const Generator *generator, Op *op, KindSet kinds) {
    FieldSet fields = 0;
    FOR_EACH_BIT (field, catalog_fields(kinds)) {
        fields |= chance(generator, FIELDS[field].has_default ? 65 : 97) ? BIT(field) : 0;
    }
    FieldSet strays = some_of(generator, catalog_fields(generator->profile->kinds), 1);
    choose_values(generator, op, fields | strays);
}

void generate_column_length(const Generator *generator, Op *op) {
    Outcome ignored = {0};
    g_autoptr(GArray) picks = reference_select(generator->reference, op, &ignored);
    op->count = (op->ids != NULL ? op->ids->len : picks->len) + chance(generator, 3);
    op->has_epoch = chance(generator, op->ids == NULL && op_has_columns(op) ? 92 : 10);
    op->epoch = generator->reference->epoch + chance(generator, 8);
}

static void make_spawn(const Generator *generator, Op *op) {
    const Profile *profile = generator->profile;
    const Reference *reference = generator->reference;
    op->kinds = some_of(generator, profile->kinds & ~HIDING_KINDS, 45) |
                some_of(generator, profile->kinds & HIDING_KINDS, 5);
    op->lists_a_kind_twice = op->kinds != 0 && chance(generator, 3);
    op->is_single = chance(generator, 20) ||
                    reference->order->len + reference->intents->len > profile->most_entities;
    op->count = op->is_single ? 1 : bulk_size(generator);
    choose_new_values(generator, op, op->kinds);
}

static void make_read(const Generator *generator, Op *op) {
    KindSet kinds = generator->profile->kinds;
    op->has_fields = op->verb != VERB_COUNT && chance(generator, 50);
    op->fields = op->has_fields ? some_of(generator, catalog_fields(kinds), 20) : 0;
    generate_subject(generator, op, catalog_kinds(op->fields));
    if (op->verb == VERB_QUERY) {
        op->form = (Form)below(generator, 3);
        op->omits_ids = chance(generator, 15);
        op->offset = chance(generator, 30) ? bulk_size(generator) : 0;
        // Wide values are slow to spell out.
        bool is_slow = op->form == FORM_ROWS && (kinds & WIDE_KINDS);
        op->has_limit = is_slow || chance(generator, 30);
        op->limit = is_slow ? 2 : bulk_size(generator);
    }
}

static Verb choose_verb(const Generator *generator) {
    size_t total = 0;
    for (Verb verb = 0; verb < VERBS; verb++) {
        total += VERB_WEIGHTS[verb];
    }
    Verb verb = 0;
    for (size_t left = below(generator, total); left >= VERB_WEIGHTS[verb]; verb++) {
        left -= VERB_WEIGHTS[verb];
    }
    return verb;
}

static Op start_op(const Generator *generator, Verb verb) {
    Op op = {.verb = verb};
    op.spelling.match_as_text = chance(generator, 50);
    op.spelling.ids_as_bin = chance(generator, 60);
    op.spelling.values_as_bins = chance(generator, 60);
    op.spelling.bare_names = chance(generator, 50);
    return op;
}

Op generate_op(const Generator *generator) {
    KindSet kinds = generator->profile->kinds;
    Op op = start_op(generator, choose_verb(generator));
    op.kind = one_of(generator, chance(generator, 70) ? kinds & ~HIDING_KINDS : kinds);
    switch (op.verb) {
    case VERB_SPAWN:
        make_spawn(generator, &op);
        break;
    case VERB_ADD:
        op.replace = chance(generator, 30);
        generate_subject(generator, &op, 0);
        choose_new_values(generator, &op, BIT(op.kind));
        generate_column_length(generator, &op);
        break;
    case VERB_SET:
        choose_values(generator, &op,
                      BIT(one_of(generator, catalog_fields(kinds))) |
                          some_of(generator, catalog_fields(kinds), 10));
        generate_subject(generator, &op, catalog_kinds(op.data | op.columns));
        generate_column_length(generator, &op);
        break;
    case VERB_GET:
    case VERB_QUERY:
    case VERB_COUNT:
        make_read(generator, &op);
        break;
    case VERB_UPDATE:
        break;
    default:
        // A match of one component, so that despawns do not empty the world each time.
        generate_subject(generator, &op, BIT(op.kind));
    }
    if (generator->profile->is_rich) {
        enrich_op(generator, &op);
    }
    return op;
}

Op generate_large_query(const Generator *generator) {
    KindSet kinds = generator->profile->kinds;
    Op op = start_op(generator, VERB_QUERY);
    op.match = (Pattern){.is_given = true, .optional = kinds};
    op.form = (Form)below(generator, kinds & WIDE_KINDS ? 2 : 3);
    if (chance(generator, 50)) {
        // Scattered rows are copied as they are read, so these suspend the call.
        op.ids = suitable_ids(generator, &op, 0);
        shuffle(generator, op.ids);
    }
    return op;
}
