// Kernels that make and use masks: a byte for each element, 0 or 1.
#include "server/base/cell.h"
#include "server/expr/kernels/map.h"

#define ORDER(T)                                                                                   \
    PREDICATE(less, T, a < b)                                                                      \
    PREDICATE(less_equal, T, a <= b)

#define COMPARISONS(T)                                                                             \
    ORDER(T)                                                                                       \
    PREDICATE(equal, T, a == b)                                                                    \
    PREDICATE(not_equal, T, a != b)

#define BITS(T)                                                                                    \
    COMPARISONS(T)                                                                                 \
    ARITHMETIC(copy, T, a)                                                                         \
    MASKED(select, T, c ? a : b)

ORDER(i8)
ORDER(i16)
ORDER(i32)
ORDER(i64)
BITS(u8)
BITS(u16)
BITS(u32)
BITS(u64)
COMPARISONS(f32)
COMPARISONS(f64)

typedef const Cell *str;

// A row that lacks the field has no cell.
static inline bool same_text(str a, str b) {
    return a == b || (a != NULL && b != NULL && text_equal(cell_text(a), cell_text(b)));
}

PREDICATE(equal, str, same_text(a, b))
PREDICATE(not_equal, str, !same_text(a, b))

static size_t count_true(const u8 *mask, size_t rows) {
    enum {
        STRETCH = 2 * LANES, // short enough for a byte to hold its count
    };
    size_t count = 0;
    for (; rows >= STRETCH; rows -= STRETCH, mask += STRETCH) {
        u8 some = 0;
        for (size_t i = 0; i < STRETCH; i++) {
            some += mask[i];
        }
        count += some;
    }
    for (size_t i = 0; i < rows; i++) {
        count += mask[i];
    }
    return count;
}

void INSTALLER(masks)(Kernels *kernels) {
    SET_UNSIGNED(kernels->by_op[OP_COPY], copy);
    SET_UNSIGNED(kernels->by_op[OP_SELECT], select);
    SET_UNSIGNED(kernels->by_op[OP_EQUAL], equal);
    SET_UNSIGNED(kernels->by_op[OP_NOT_EQUAL], not_equal);
    SET_INTEGERS(kernels->by_op[OP_LESS], less);
    SET_INTEGERS(kernels->by_op[OP_LESS_EQUAL], less_equal);
    SET_FLOATS(kernels->by_op[OP_EQUAL], equal);
    SET_FLOATS(kernels->by_op[OP_NOT_EQUAL], not_equal);
    SET_FLOATS(kernels->by_op[OP_LESS], less);
    SET_FLOATS(kernels->by_op[OP_LESS_EQUAL], less_equal);
    kernels->by_op[OP_EQUAL][ECSD_STR] = equal_str;
    kernels->by_op[OP_NOT_EQUAL][ECSD_STR] = not_equal_str;
    kernels->count_true = count_true;
}
