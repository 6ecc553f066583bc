// The shape of one entity's value: [] for a scalar, [3] for a vector, [4, 4] for a matrix.
#ifndef ECSD_BASE_SHAPE_H
#define ECSD_BASE_SHAPE_H

#include "ecsd/types.h"

typedef struct Shape {
    uint32_t rank;
    uint32_t sizes[ECSD_MAX_RANK]; // each at least 1
} Shape;

static inline size_t shape_elements(const Shape *shape) {
    size_t elements = 1;
    for (uint32_t axis = 0; axis < shape->rank; axis++) {
        elements *= shape->sizes[axis];
    }
    return elements;
}

bool shape_equal(const Shape *a, const Shape *b);

// A type as messages show it, such as "float32[3]". Use it in place: `type_name(...).text`.
typedef struct TypeName {
    char text[64];
} TypeName;

TypeName type_name(EcsdDtype dtype, const Shape *shape);

#endif
