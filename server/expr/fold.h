// Reduces rows in a fixed order. A Fold is a few running totals side by side, so that the ordinary
// vector kernels can add to it; which total a row goes to depends only on its place in its tile.
#ifndef ECSD_EXPR_FOLD_H
#define ECSD_EXPR_FOLD_H

#include "server/expr/program.h"

typedef struct Fold {
    const Result *result;
    Kernel combine;
    size_t elements, row_bytes;
    size_t totals; // a power of two
} Fold;

Fold fold_new(const Program *program, const Result *result);

// The memory that the functions below take as `totals`.
static inline size_t fold_bytes(const Fold *fold) {
    return fold->totals * fold->row_bytes;
}

// Sets `count` values to the identity.
void fold_reset(const Fold *fold, void *values, size_t count);

void fold_add_rows(const Fold *fold, void *totals, const void *rows, size_t count);

// Leaves the total of all in the first.
void fold_finish(const Fold *fold, void *totals);

// Combines one value into another.
static inline void fold_merge(const Fold *fold, void *total, const void *value) {
    kernel_apply(fold->combine, total, total, value, fold->elements);
}

#endif
