// A Scope is where programs meet a world: it says what their names mean, and holds the values of
// those that are no fields. One serves all the programs of a command, or of a system's turn.
#ifndef ECSD_QUERY_SCOPE_H
#define ECSD_QUERY_SCOPE_H

#include "server/query/arguments.h"
#include "server/query/engine.h"
#include "server/query/match.h"
#include "server/store/selection.h"

typedef struct Scope {
    Engine *engine;
    World *world;
    Arena *arena;
    FieldScope fields;
    const Match *match;
    // A filter sees `filter_params` first, and other text `params`. Each sees the other's after the
    // fields, so that a match written as text can have parameters too.
    Block *params, *filter_params;
    Values inputs;
    const Program *pinned; // an earlier compilation, whose fields its names keep; may be NULL
    ComponentId cascade;   // the relation whose levels the program runs by, or 0
    bool is_in_tick;
    bool has_read_time; // a run used `tick`, `dt` or random numbers
    uint64_t draws;     // the runs that have drawn random numbers, each under a key of its own
} Scope;

// The owner of a SYMBOL_PARAM.
enum {
    OWNER_PARAMS,
    OWNER_FILTER_PARAMS,
};

// Compiles for these rows or, if `rows` is NULL, for any that the match's terms accept. The arena
// holds the program.
bool scope_compile(const Scope *scope, const Selection *rows, const Section *sections, size_t count,
                   Program **program, Error *err);

// Fails with `missing_component` if a row lacks a field that the program uses, unless the match
// calls it optional or the program asks `has`.
bool scope_check_fields(const Scope *scope, const Selection *rows, const Program *program,
                        Error *err);

static inline const Field *symbol_field(const World *world, const Symbol *symbol) {
    return symbol->kind == SYMBOL_TARGET
               ? &ID_FIELD
               : &schema_get(&world->schema, symbol->owner)->fields[symbol->index];
}

// The BlockContents of an array of `Program *`.
void programs_hold(void *data, size_t bytes, Hold hold);

#endif
