// The reference world: what the manual promises, done in the plainest way. It has one record for
// each entity, no tables, and applies staged commands one entity at a time.
//
// Two things are the daemon's to choose, so the reference learns them and then holds it to them:
// the ids that a spawn gets, and the order of the rows in each epoch.
#ifndef ECSD_MODEL_REFERENCE_H
#define ECSD_MODEL_REFERENCE_H

#include "tests/model/op.h"
#include "tests/model/pairs.h"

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
    int name;
    // Bit n says that it happened n ticks before the next one.
    uint16_t history[TRACKED_COUNT][HAPPENINGS];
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
    Pair pair;        // to add or remove, unless its relation is NO_RELATION
    bool is_at_birth; // a pair that comes with a spawn, and is not counted as a change
} Intent;

typedef struct Reference {
    GArray *records; // of Record, by slot
    GArray *order;   // of EcsdEntity: the living, in row order
    GArray *intents; // of Intent
    // Of Pair: now; as staging will leave them, but for deaths; and all since the last tick.
    GArray *pairs, *future_pairs, *ever_pairs;
    uint64_t tick, epoch;
    bool is_indexed;
    bool tracks;  // the catalog's tracked components are registered so
    bool is_rich; // it may have pairs, flags and names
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
    GArray *pairs;     // of Pair: those listed, or those of get_data's entity; else NULL
    EcsdEntity entity; // that a name belongs to
} Outcome;

// reference.c
Reference reference_new(void);
Reference reference_copy(const Reference *reference);
void reference_free(Reference *reference);

// NULL if the entity is neither alive nor pending.
Record *reference_find(const Reference *reference, EcsdEntity id);

// 0 if no entity has it.
EcsdEntity reference_find_named(const Reference *reference, int name);

size_t reference_count_staged(const Reference *reference);

// Runs an op. `issued` has the ids that the daemon gave a spawn: those of its roots, then for each
// of a prefab's descendants, breadth first, those of its copies. Free the result.
Outcome reference_run(Reference *reference, const Op *op, Text issued);
void outcome_free(Outcome *outcome);

static inline void outcome_refuse(Outcome *outcome, EcsdCode code) {
    outcome->refusals |= BIT(code);
}

// Notes in an entity's history what happened to some kinds.
void record_note(Record *record, KindSet kinds, Happening happening);

// Notes what happened to a pair in its source's history.
void reference_note_pair(Reference *reference, Pair pair, Happening happening);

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
void reference_read(const Reference *reference, const Op *op, const GArray *picks,
                    Outcome *outcome);

// All below may leave half of a refused op done.

// reference_write.c
void reference_check_values(const Op *op, size_t column_length, Outcome *outcome);
void reference_check_new_values(const Op *op, KindSet kinds, KindSet copied, Outcome *outcome);
void reference_edit(Reference *reference, const Op *op, const GArray *picks, Outcome *outcome);
void reference_set(Reference *reference, const Op *op, const GArray *picks, Outcome *outcome);
void reference_name(Reference *reference, Record *record, int name, Outcome *outcome);

// reference_spawn.c
void reference_spawn(Reference *reference, const Op *op, Text issued, Outcome *outcome);

// reference_pairs.c

// Refuses unless a pair may be given this target.
void reference_check_target(const Reference *reference, EcsdEntity target, Outcome *outcome);

// Whether a pair would close a loop among `pairs`, in which doomed entities may be as good as gone.
bool reference_would_loop(const Reference *reference, const GArray *pairs, Pair pair,
                          bool skips_doomed);
void reference_stage_pair(Reference *reference, Pair pair, bool is_at_birth);

// Returns whether the edit applies. If not, *objection says why, unless it is a silent repeat.
bool reference_edit_pair(Reference *reference, const Op *op, Pick pick, EcsdCode *objection,
                         Outcome *outcome);
void reference_set_pair(Reference *reference, const Op *op, Pick pick, Outcome *outcome);

// reference_tick.c. Both leave the epoch and the order to be learnt.
void reference_update(Reference *reference, Outcome *outcome);
void reference_unregister(Reference *reference, const Op *op, Outcome *outcome);

#endif
