// Kernels that move elements within a row: broadcasting, indexing and slicing. Each is written for
// any element size and any part. Inlined with constants, for one element of a short vector, the
// same code becomes vector shuffles.
#include <string.h>

#include "server/expr/kernels/map.h"

#define SPECIALIZED static inline __attribute__((always_inline))

// Moves the elements of group number `index`. The part is in bytes.
typedef void Move(char *out, const char *a, const char *b, size_t index, Stride part);

SPECIALIZED void repeat(char *out, const char *a, const char *b, size_t index, Stride part) {
    (void)b;
    for (size_t at = 0; at < part.group; at += part.width) {
        memcpy(out + index * part.group + at, a + index * part.width, part.width);
    }
}

SPECIALIZED void take(char *out, const char *a, const char *b, size_t index, Stride part) {
    (void)b;
    memcpy(out + index * part.width, a + index * part.group + part.offset, part.width);
}

// The rest of `out` already equals a.
SPECIALIZED void put(char *out, const char *a, const char *b, size_t index, Stride part) {
    (void)a;
    memcpy(out + index * part.group + part.offset, b + index * part.width, part.width);
}

SPECIALIZED void move_groups(Move *move, const Step *step, void *const *slots, size_t rows,
                             Stride part) {
    char *out = slots[step->out];
    const char *a = slots[step->in[0]];
    const char *b = slots[step->in[1]];
    size_t groups = rows * step->count;
    INDEPENDENT for (size_t index = 0; index < groups; index++) {
        move(out, a, b, index, part);
    }
}

SPECIALIZED Stride in_bytes(Stride part, uint32_t size) {
    return (Stride){part.group * size, part.offset * size, part.width * size};
}

SPECIALIZED void move_all(Move *move, const Step *step, void *const *slots, size_t rows,
                          uint32_t size) {
    Stride part = step->part;
    if (part.width != 1) {
        move_groups(move, step, slots, rows, in_bytes(part, size));
    } else if (part.group == 2) {
        move_groups(move, step, slots, rows, in_bytes((Stride){2, part.offset, 1}, size));
    } else if (part.group == 3) {
        move_groups(move, step, slots, rows, in_bytes((Stride){3, part.offset, 1}, size));
    } else if (part.group == 4) {
        move_groups(move, step, slots, rows, in_bytes((Stride){4, part.offset, 1}, size));
    } else {
        move_groups(move, step, slots, rows, in_bytes((Stride){part.group, part.offset, 1}, size));
    }
}

// As move_all, where operand c numbers the part for each row.
SPECIALIZED void move_numbered(Move *move, const Step *step, void *const *slots, size_t rows,
                               uint32_t size) {
    Stride part = in_bytes(step->part, size);
    const i64 *numbers = slots[step->in[2]];
    // A table that all rows share is held once.
    size_t a_bytes = step->advance[0] == 0 ? 0 : (size_t)step->count * part.group;
    size_t part_bytes = (size_t)step->count * part.width;
    size_t out_bytes = move == take ? part_bytes : a_bytes;
    char *out = slots[step->out];
    const char *a = slots[step->in[0]];
    const char *b = slots[step->in[1]];
    for (size_t row = 0; row < rows; row++) {
        part.offset = (uint32_t)numbers[row] * part.width;
        for (size_t group = 0; group < step->count; group++) {
            move(out + row * out_bytes, a + row * a_bytes, b + row * part_bytes, group, part);
        }
    }
}

static void copy_whole(const Step *step, void *const *slots, size_t rows, size_t size) {
    if (slots[step->out] != slots[step->in[0]]) {
        memcpy(slots[step->out], slots[step->in[0]], rows * step->count * step->part.group * size);
    }
}

#define LAYOUT(T)                                                                                  \
    static void repeat_##T(const Step *step, void *const *slots, size_t rows) {                    \
        move_all(repeat, step, slots, rows, sizeof(T));                                            \
    }                                                                                              \
    static void take_##T(const Step *step, void *const *slots, size_t rows) {                      \
        move_all(take, step, slots, rows, sizeof(T));                                              \
    }                                                                                              \
    static void put_##T(const Step *step, void *const *slots, size_t rows) {                       \
        copy_whole(step, slots, rows, sizeof(T));                                                  \
        move_all(put, step, slots, rows, sizeof(T));                                               \
    }                                                                                              \
    static void pick_##T(const Step *step, void *const *slots, size_t rows) {                      \
        move_numbered(take, step, slots, rows, sizeof(T));                                         \
    }                                                                                              \
    static void place_##T(const Step *step, void *const *slots, size_t rows) {                     \
        copy_whole(step, slots, rows, sizeof(T));                                                  \
        move_numbered(put, step, slots, rows, sizeof(T));                                          \
    }

LAYOUT(u8)
LAYOUT(u16)
LAYOUT(u32)
LAYOUT(u64)

void INSTALLER(layout)(Kernels *kernels) {
    SET_UNSIGNED(kernels->by_op[OP_REPEAT], repeat);
    SET_UNSIGNED(kernels->by_op[OP_TAKE], take);
    SET_UNSIGNED(kernels->by_op[OP_PUT], put);
    SET_UNSIGNED(kernels->by_op[OP_PICK], pick);
    SET_UNSIGNED(kernels->by_op[OP_PLACE], place);
}
