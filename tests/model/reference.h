// The reference world: what the manual promises, done in the plainest way. It has one record for
// each entity, no tables, and applies staged commands one entity at a time.
//
// Two things are the daemon's to choose, so the reference learns them and then holds it to them:
// the ids that a spawn gets, and the order of the rows in each epoch.
#ifndef ECSD_MODEL_REFERENCE_H
#define ECSD_MODEL_REFERENCE_H

#include "tests/model/op.h"

typedef enum Life {
    LIFE_DEAD,
    LIFE_PENDING,
    LIFE_ALIVE,
} Life;

typedef struct Record {
    EcsdEntity id; // the last one issued for this slot, or 0
    Life life;
    KindSet kinds;
    Value values[FIELD_COUNT];
    // What the staged commands will make of it.
    bool is_doomed;
    KindSet future_kinds;
    KindSet ever_kinds; // all that it has had, or was going to have, since the last tick
} Record;

// One staged command for one entity.
typedef struct Intent {
    Verb verb;
    EcsdEntity id;
    KindSet kinds;
    Value values[FIELD_COUNT];
} Intent;

typedef struct Reference {
    GArray *records; // of Record, by slot
    GArray *order;   // of EcsdEntity: the living, in row order
    GArray *intents; // of Intent
    uint64_t tick, epoch;
} Reference;

typedef enum Movement {
    ROWS_STAY,     // so the epoch does too
    ROWS_MAY_MOVE, // the changes cancelled out
    ROWS_MOVE,
} Movement;

// What the reply to an op must say.
typedef struct Outcome {
    uint32_t refusals; // a bit for each error code that the op earns; the daemon picks one
    size_t count, skipped;
    uint64_t tick, epoch;
    Movement movement; // of an update
    FieldSet fields;   // of a read
    GArray *rows;      // of Record, for a read; else NULL
} Outcome;

// reference.c
Reference reference_new(void);
Reference reference_copy(const Reference *reference);
void reference_free(Reference *reference);

// NULL if the entity is neither alive nor pending.
Record *reference_find(const Reference *reference, EcsdEntity id);

// Runs an op. `issued` has the ids that the daemon gave a spawn. Free the result.
Outcome reference_run(Reference *reference, const Op *op, Text issued);
void outcome_free(Outcome *outcome);

static inline void outcome_refuse(Outcome *outcome, EcsdCode code) {
    outcome->refusals |= BIT(code);
}

// reference_read.c

// An entity that an op selects, and its place among the op's ids or else its matches.
typedef struct Pick {
    Record *record;
    size_t place;
} Pick;

// Returns an array of Pick.
GArray *reference_select(const Reference *reference, const Op *op, Outcome *outcome);

// Refuses unless the entity has these components now.
void reference_require(const Record *record, KindSet kinds, Outcome *outcome);
void reference_read(const Op *op, const GArray *picks, Outcome *outcome);

// reference_write.c. These may leave half of a refused op done.
void reference_spawn(Reference *reference, const Op *op, Text issued, Outcome *outcome);
void reference_edit(Reference *reference, const Op *op, const GArray *picks, Outcome *outcome);
void reference_set(const Reference *reference, const Op *op, const GArray *picks, Outcome *outcome);

// reference_tick.c. It leaves the epoch and the order to be learnt.
void reference_update(Reference *reference, Outcome *outcome);

#endif
