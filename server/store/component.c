#include "server/store/component.h"

#include "server/base/limits.h"
#include "server/store/value.h"

// A longer default whose elements are all alike is described as that one element.
#define MOST_ELEMENTS_SPELLED_OUT 64

static void component_hold(void *data, size_t bytes, Hold hold) {
    Component *component = data;
    cells_hold(&component->name, sizeof(Cell *), hold);
    for (size_t i = 0; i < (bytes - sizeof *component) / sizeof(Field); i++) {
        Field *field = &component->fields[i];
        cells_hold(&field->full_name, sizeof(Cell *), hold);
        cells_hold(&field->meta, sizeof(Cell *), hold);
        block_hold(field->default_value, hold);
    }
}

Block *component_new(Pool *pool, Text name, ComponentId id, size_t field_count) {
    Block *block = block_new(pool, sizeof(Component) + field_count * sizeof(Field), component_hold);
    Component *component = block_writable(&block);
    component->name = cell_new(pool, name);
    component->id = id;
    return block;
}

void pack_type_entries(msgpack_packer *packer, Text name, EcsdDtype dtype, const Shape *shape) {
    pack_text_entry(packer, "name", name);
    pack_text_entry(packer, "dtype", text_from(ecsd_dtype_name(dtype)));
    pack_string(packer, "shape");
    msgpack_pack_array(packer, shape->rank);
    for (uint32_t axis = 0; axis < shape->rank; axis++) {
        msgpack_pack_uint32(packer, shape->sizes[axis]);
    }
}

static void pack_default(msgpack_packer *packer, const Field *field) {
    const char *data = block_data(field->default_value);
    size_t element_bytes = ecsd_dtype_bytes(field->dtype);
    bool as_one = shape_elements(&field->shape) > MOST_ELEMENTS_SPELLED_OUT &&
                  memcmp(data, data + element_bytes, field->bytes - element_bytes) == 0;
    value_pack(packer, field->dtype, as_one ? &(Shape){0} : &field->shape, data);
}

static void pack_field(msgpack_packer *packer, const Field *field) {
    msgpack_pack_map(packer, 3U + (field->default_value != NULL) + (field->meta != NULL));
    pack_type_entries(packer, field->name, field->dtype, &field->shape);
    if (field->default_value != NULL) {
        pack_string(packer, "default");
        pack_default(packer, field);
    }
    if (field->meta != NULL) {
        pack_string(packer, "meta");
        pack_encoded(packer, cell_text(field->meta));
    }
}

static void pack_storage_entry(msgpack_packer *packer, const Component *component) {
    if (component->storage == STORAGE_FLAG) {
        pack_text_entry(packer, "storage", TEXT("flag"));
    } else if (component->storage == STORAGE_PAIRS) {
        pack_string(packer, "relation");
        msgpack_pack_map(packer, 3);
        pack_bool_entry(packer, "exclusive", component->is_exclusive);
        pack_bool_entry(packer, "acyclic", component->is_acyclic);
        pack_text_entry(packer, "on_target_despawn",
                        component->despawns_sources ? TEXT("despawn") : TEXT("remove"));
    }
}

bool component_refuse_target(const Component *component, Error *err) {
    return FAIL(err, ECSD_BAD_REQUEST,
                "'%.*s' is not a relation, so it has no target; a relation is registered with "
                "'relation: {}'",
                COMPONENT_ARGS(component));
}

void component_pack(msgpack_packer *packer, const Component *component) {
    msgpack_pack_map(packer, 2U + (component->storage != STORAGE_TABLE) + component->is_tracked);
    pack_text_entry(packer, "name", cell_text(component->name));
    pack_storage_entry(packer, component);
    if (component->is_tracked) {
        pack_bool_entry(packer, "track", true);
    }
    pack_string(packer, "fields");
    msgpack_pack_array(packer, component->field_count);
    for (uint32_t i = 0; i < component->field_count; i++) {
        pack_field(packer, &component->fields[i]);
    }
}

// Some languages pack a map's entries in a new order each time.
static bool same_object(const Cell *a, const Cell *b) {
    if (a == NULL || b == NULL) {
        return a == b;
    }
    return text_equal(cell_text(a), cell_text(b)) ||
           (a->size <= LIMIT_META_BYTES && b->size <= LIMIT_META_BYTES &&
            message_encodings_equal(cell_text(a), cell_text(b)));
}

static bool same_default(const Field *a, const Field *b) {
    if (a->default_value == NULL || b->default_value == NULL) {
        return a->default_value == b->default_value;
    }
    const void *value_a = block_data(a->default_value);
    const void *value_b = block_data(b->default_value);
    if (!a->holds_cells) {
        return memcmp(value_a, value_b, a->bytes) == 0;
    }
    const Cell *cell_a = *(Cell *const *)value_a;
    const Cell *cell_b = *(Cell *const *)value_b;
    return a->dtype == ECSD_OBJECT ? same_object(cell_a, cell_b)
                                   : text_equal(cell_text(cell_a), cell_text(cell_b));
}

static const char *field_difference(const Field *a, const Field *b) {
    return !text_equal(a->name, b->name)        ? "name"
           : a->dtype != b->dtype               ? "dtype"
           : !shape_equal(&a->shape, &b->shape) ? "shape"
           : !same_default(a, b)                ? "default"
           : !same_object(a->meta, b->meta)     ? "meta"
                                                : NULL;
}

bool component_check_same(const Component *known, const Component *given, Error *err) {
    if (known->storage != given->storage || known->is_tracked != given->is_tracked ||
        known->is_exclusive != given->is_exclusive || known->is_acyclic != given->is_acyclic ||
        known->despawns_sources != given->despawns_sources) {
        return FAIL(err, ECSD_ALREADY_EXISTS,
                    "component '%.*s' is already registered, with another 'storage', 'track' or "
                    "'relation'",
                    COMPONENT_ARGS(known));
    }
    if (known->field_count != given->field_count) {
        return FAIL(err, ECSD_ALREADY_EXISTS,
                    "component '%.*s' is already registered with %u fields, and this has %u",
                    COMPONENT_ARGS(known), known->field_count, given->field_count);
    }
    for (uint32_t i = 0; i < known->field_count; i++) {
        const char *difference = field_difference(&known->fields[i], &given->fields[i]);
        if (difference != NULL) {
            return FAIL(err, ECSD_ALREADY_EXISTS,
                        "component '%.*s' is already registered, with another %s for field '%.*s'",
                        COMPONENT_ARGS(known), difference, TEXT_ARGS(known->fields[i].name));
        }
    }
    return true;
}
