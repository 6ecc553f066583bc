#include "server/store/value.h"

static void pack_element(msgpack_packer *packer, EcsdDtype dtype, const char *data, size_t bytes) {
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } element = {0};
    copy_value_bytes((char *)&element, data, bytes);
    if (dtype == ECSD_FLOAT32) {
        msgpack_pack_float(packer, element.narrow);
    } else if (dtype == ECSD_FLOAT64) {
        msgpack_pack_double(packer, element.wide);
    } else if (dtype == ECSD_BOOL) {
        pack_bool(packer, element.bits != 0);
    } else if (dtype <= ECSD_INT64) {
        unsigned unused_bits = (64 - 8 * (unsigned)bytes) % 64;
        msgpack_pack_int64(packer, (int64_t)(element.bits << unused_bits) >> unused_bits);
    } else {
        msgpack_pack_uint64(packer, element.bits);
    }
}

// Returns where the next part starts.
static const char *pack_axes(msgpack_packer *packer, EcsdDtype dtype, const Shape *shape,
                             uint32_t axis, const char *data) {
    if (axis == shape->rank) {
        size_t bytes = ecsd_dtype_bytes(dtype);
        pack_element(packer, dtype, data, bytes);
        return data + bytes;
    }
    msgpack_pack_array(packer, shape->sizes[axis]);
    for (uint32_t i = 0; i < shape->sizes[axis]; i++) {
        data = pack_axes(packer, dtype, shape, axis + 1, data);
    }
    return data;
}

void value_pack(msgpack_packer *packer, EcsdDtype dtype, const Shape *shape, const void *data) {
    if (dtype == ECSD_STR) {
        pack_text(packer, cell_text(*(Cell *const *)data));
    } else if (dtype == ECSD_OBJECT) {
        pack_encoded(packer, cell_text(*(Cell *const *)data));
    } else {
        pack_axes(packer, dtype, shape, 0, data);
    }
}

size_t value_packed_bytes(const Field *field, const void *data) {
    const size_t longest_header = 5;
    if (field->holds_cells) {
        return longest_header + (*(Cell *const *)data)->size;
    }
    // A type byte for each element, and at worst a list around it on every axis.
    return field->bytes + shape_elements(&field->shape) * (1 + field->shape.rank) + longest_header;
}

void pack_entities_entry(msgpack_packer *packer, const char *key, const EcsdEntity *ids,
                         size_t count) {
    pack_string(packer, key);
    msgpack_pack_array(packer, count);
    for (size_t i = 0; i < count; i++) {
        msgpack_pack_uint64(packer, ids[i]);
    }
}
