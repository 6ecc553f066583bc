#include "server/expr/fold.h"

#include "server/expr/interpreter.h"

enum {
    FOLD_ELEMENTS = 256,
};

Fold fold_new(const Program *program, const Result *result) {
    EcsdDtype dtype = result->type.dtype == ECSD_ENTITY ? ECSD_INT64 : result->type.dtype;
    Fold fold = {
        .result = result,
        .combine = kernels_get(program->kernels, result->combine, dtype, dtype),
        .elements = shape_elements(&result->type.shape),
        .row_bytes = type_row_bytes(&result->type),
        .totals = 1,
    };
    while (fold.totals * fold.elements < FOLD_ELEMENTS) {
        fold.totals *= 2;
    }
    return fold;
}

void fold_reset(const Fold *fold, void *values, size_t count) {
    size_t element_bytes = fold->row_bytes / fold->elements;
    memcpy(values, &fold->result->identity, element_bytes);
    fill_with_copies(values, element_bytes, count * fold->row_bytes);
}

void fold_add_rows(const Fold *fold, void *totals, const void *rows, size_t count) {
    for (size_t done = 0; done < count; done += fold->totals) {
        kernel_apply(fold->combine, totals, totals, (const char *)rows + done * fold->row_bytes,
                     MIN(fold->totals, count - done) * fold->elements);
    }
}

void fold_finish(const Fold *fold, void *totals) {
    for (size_t half = fold->totals / 2; half > 0; half /= 2) {
        kernel_apply(fold->combine, totals, totals, (char *)totals + half * fold->row_bytes,
                     half * fold->elements);
    }
}
