// Values between MessagePack and their memory form.
#ifndef ECSD_STORE_VALUE_H
#define ECSD_STORE_VALUE_H

#include "server/base/arena.h"
#include "server/base/message.h"
#include "server/store/field.h"

// Both fail with `bad_value`, naming the field. *data is in the arena or in the message.
//
// One value: a scalar or nested lists, broadcast to the field's shape, or a bin of exactly a value.
bool value_decode(Arena *arena, const Field *field, const Message *value, const void **data,
                  Error *err);
// `count` values: a bin, or a list with one value for each.
bool value_decode_column(Arena *arena, const Field *field, const Message *column, size_t count,
                         const void **data, Error *err);

// Reads a number, or "NaN", "Infinity" or "-Infinity", which JSON has no other way to write.
bool value_decode_number(const Message *value, double *number);

// Checks that these bytes are `count` values of a field that holds no cells.
bool value_check_bytes(const Field *field, Text bin, size_t count, Error *err);

// Checks any MessagePack value (nesting, UTF-8, size) and encodes it as an `object` cell.
bool value_decode_object(Pool *pool, const Message *value, size_t most_bytes, Cell **cell,
                         Error *err);

// Packs one value as plain MessagePack: a scalar, or nested lists. `data` may be unaligned.
void value_pack(msgpack_packer *packer, EcsdDtype dtype, const Shape *shape, const void *data);

// The most bytes that value_pack writes for this value.
size_t value_packed_bytes(const Field *field, const void *data);

// Packs a map's entry: a few ids as a plain list.
void pack_entities_entry(msgpack_packer *packer, const char *key, const EcsdEntity *ids,
                         size_t count);

#endif
