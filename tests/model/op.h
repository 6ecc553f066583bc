// An Op is one command as plain data. The generator makes it, op_pack turns it into a request for
// the daemon, and the reference world runs it directly.
#ifndef ECSD_MODEL_OP_H
#define ECSD_MODEL_OP_H

#include "tests/model/catalog.h"

typedef enum Verb {
    VERB_SPAWN,
    VERB_DESPAWN,
    VERB_CLEAR,
    VERB_ADD,
    VERB_REMOVE,
    VERB_SET,
    VERB_GET,
    VERB_QUERY,
    VERB_COUNT,
    VERB_UPDATE,
    VERB_TARGETS,
    VERB_SOURCES,
    VERB_SET_NAME,
    VERB_LOOKUP,
    VERB_CREATE_INDEX,
    VERB_DROP_INDEX,
    VERB_UNREGISTER,
    VERBS,
} Verb;

extern const char *const VERB_METHODS[VERBS];

typedef enum Happening {
    HAPPENED_ADDED,
    HAPPENED_CHANGED,
    HAPPENED_REMOVED,
    HAPPENINGS,
} Happening;

typedef struct PairTerm {
    Relation relation; // NO_RELATION if there is no such term
    EcsdEntity target;
    bool is_negated;
} PairTerm;

typedef struct ChangeTerm {
    bool is_given;
    Happening happening;
    Tracked tracked;
    bool has_since;
    uint64_t since;
} ChangeTerm;

// The points within `reach` of the center: in a ball, or on each axis.
typedef struct SpaceTerm {
    bool is_given, is_ball;
    int center[3];
    int reach;
} SpaceTerm;

typedef struct Pattern {
    bool is_given;
    KindSet with, without, optional;
    KindSet any[2];
    PairTerm pair;
    ChangeTerm change;
    SpaceTerm space;
} Pattern;

typedef enum Form {
    FORM_SLICES,
    FORM_STREAM,
    FORM_ROWS,
} Form;

// Ways to say the same thing, which must not change the outcome.
typedef struct Spelling {
    bool match_as_text, ids_as_bin, values_as_bins, bare_names;
} Spelling;

typedef struct Op {
    Verb verb;
    Spelling spelling;

    GArray *ids;    // of EcsdEntity, or NULL
    bool is_single; // `entity`, or a spawn with no `count`
    Pattern match;

    KindSet kinds; // to spawn with
    bool lists_a_kind_twice;
    size_t count; // to spawn, and the length of each column
    Kind kind;    // to add or remove
    bool replace;

    // A pair to spawn with; or, in place of `kind`, to add, remove, write, list or unregister.
    Relation relation;
    EcsdEntity target; // 0 if it is not given
    GArray *targets;   // of EcsdEntity, as long as a column; or NULL
    bool has_pair_value, has_pair_column;

    int name;          // to give, or to look up
    int subject_name;  // stands for the single id, if it is not 0
    EcsdEntity prefab; // or 0
    bool despawns_holders;

    FieldSet data, columns;
    Value first_value;
    bool has_bad_value; // the last one of the last numeric field is nil
    bool has_epoch;
    uint64_t epoch;

    bool has_fields;
    FieldSet fields;
    Form form;
    bool omits_ids;
    size_t offset;
    bool has_limit;
    size_t limit;
} Op;

void op_free(Op *op);

// What the op gives a field of the entity at `place` among its ids, or else among its matches.
static inline Value op_value(const Op *op, int field, size_t place) {
    return (op->first_value + 101 * field + (op->columns & BIT(field) ? place : 0)) % VALUE_COUNT;
}

static inline Value op_pair_value(const Op *op, size_t place) {
    return (op->first_value + (op->has_pair_column ? place : 0)) % VALUE_COUNT;
}

static inline EcsdEntity op_target(const Op *op, size_t place) {
    return op->targets != NULL && place < op->targets->len
               ? g_array_index(op->targets, EcsdEntity, place)
               : op->target;
}

// Whether it has anything that goes by the order of the selected rows.
static inline bool op_has_columns(const Op *op) {
    return op->columns != 0 || op->has_pair_column || op->targets != NULL;
}

// The field that has_bad_value spoils, or -1.
int op_spoiled_field(const Op *op);

// Packs the parameters. `world` may be NULL.
void op_pack(Writer *writer, const Op *op, const char *world);

// op_match.c
void pattern_pack(Writer *writer, const Pattern *match, bool as_text);
void pair_pack(Writer *writer, Relation relation, EcsdEntity target);
Container kinds_pack(Writer *writer, KindSet kinds);

#endif
