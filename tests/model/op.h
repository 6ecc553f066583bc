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
    VERBS,
} Verb;

extern const char *const VERB_METHODS[VERBS];

typedef struct Pattern {
    bool is_given;
    KindSet with, without, optional;
    KindSet any[2];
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

// The field that has_bad_value spoils, or -1.
int op_spoiled_field(const Op *op);

// Packs the parameters. `world` may be NULL.
void op_pack(Writer *writer, const Op *op, const char *world);

#endif
