#include "server/base/shape.h"

#include <stdio.h>
#include <string.h>

bool shape_equal(const Shape *a, const Shape *b) {
    return a->rank == b->rank && memcmp(a->sizes, b->sizes, a->rank * sizeof a->sizes[0]) == 0;
}

TypeName type_name(EcsdDtype dtype, const Shape *shape) {
    TypeName name;
    int used = snprintf(name.text, sizeof name.text, "%s", ecsd_dtype_name(dtype));
    for (uint32_t axis = 0; axis < shape->rank; axis++) {
        used += snprintf(name.text + used, sizeof name.text - (size_t)used, "%s%u%s",
                         axis == 0 ? "[" : ", ", shape->sizes[axis],
                         axis + 1 == shape->rank ? "]" : "");
    }
    return name;
}
