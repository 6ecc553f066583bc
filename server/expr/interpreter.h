// An Interpreter runs a program a tile of rows at a time. It owns the memory for the values in
// between and keeps it from run to run, so each thread has one. A zeroed Interpreter is ready to
// start.
#ifndef ECSD_EXPR_INTERPRETER_H
#define ECSD_EXPR_INTERPRETER_H

#include "server/expr/program.h"

typedef struct Interpreter {
    const Program *program;
    void **slots;
    size_t slot_capacity;
    char *scratch;
    size_t scratch_bytes;
} Interpreter;

void interpreter_clear(Interpreter *interpreter);

// Computes what all rows share. `shared` points, for each binding that is no column, at its value.
// No tile of the run may have more than `most_rows`.
void interpreter_start(Interpreter *interpreter, const Program *program, const void *const *shared,
                       size_t most_rows);

// Refuses a plain integer among the shared values that does not fit the dtype that it meets.
// Without this check, it wraps.
bool interpreter_check(const Interpreter *interpreter, Error *err);

// Points a column's binding at the first row of the next tile.
static inline void interpreter_bind(Interpreter *interpreter, size_t binding, const void *column) {
    interpreter->slots[binding] = (void *)column;
}

// Runs over at most program->tile_rows rows, writing the columns of the fields that it assigns.
void interpreter_run(const Interpreter *interpreter, size_t rows);

// An output's rows from the last tile; NULL for EVERY_ROW.
const void *interpreter_output(const Interpreter *interpreter, Output output);

// The number of rows of the last tile that are in a mask.
size_t interpreter_count(const Interpreter *interpreter, Output mask, size_t rows);

// Repeats the first `size` bytes of `memory` until `total` are filled.
void fill_with_copies(void *memory, size_t size, size_t total);

#endif
