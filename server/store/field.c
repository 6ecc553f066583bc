#include "server/store/field.h"

#include <glib.h>

const Field ID_FIELD = {.dtype = ECSD_ENTITY, .bytes = sizeof(EcsdEntity)};

bool field_refuse_stranger(const Field *field, Error *err) {
    return FAIL(err, ECSD_UNKNOWN_FIELD, "%.*s is not a field of the components being added",
                FIELD_ARGS(field));
}

static void assign_cell(Cell **to, Cell *cell) {
    cell_retain(cell);
    cell_release(*to);
    *to = cell;
}

void field_copy(const Field *field, void *to, const void *from, size_t count) {
    if (!field->holds_cells) {
        copy_value_bytes(to, from, count * field->bytes);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        assign_cell((Cell **)to + i, ((Cell *const *)from)[i]);
    }
}

void field_fill(const Field *field, void *to, const void *value, size_t count) {
    if (count == 0) {
        return;
    }
    field_copy(field, to, value, 1);
    for (size_t filled = 1; filled < count; filled *= 2) {
        field_copy(field, (char *)to + filled * field->bytes, to, MIN(filled, count - filled));
    }
}

void field_values_write(const FieldValues *values, void *to, size_t first, size_t count) {
    const Field *field = values->field;
    if (values->each) {
        field_copy(field, to, (const char *)values->data + first * field->bytes, count);
    } else {
        field_fill(field, to, values->data, count);
    }
}
