// A world is encoded as these sections, in this order. Each file has a section's encoder beside its
// decoder. A decoder builds on the earlier sections with the store's own operations; after a
// failure the world is fit only to be released.
#ifndef ECSD_PERSIST_SECTIONS_H
#define ECSD_PERSIST_SECTIONS_H

#include "server/persist/codec.h"
#include "server/store/table.h"

// section_rows.c
void encode_schema(Encoder *encoder, const World *world);
bool decode_schema(Decoder *decoder, World *world, Error *err);
void encode_allocator(Encoder *encoder, const World *world);
bool decode_allocator(Decoder *decoder, World *world, Error *err);
void encode_tables(Encoder *encoder, const World *world);
bool decode_tables(Decoder *decoder, World *world, Error *err);

// section_sides.c
void encode_sides(Encoder *encoder, const World *world);
bool decode_sides(Decoder *decoder, World *world, Error *err);

// section_staged.c
void encode_staged(Encoder *encoder, const World *world);
bool decode_staged(Decoder *decoder, World *world, Error *err);

// section_sides.c
void encode_names(Encoder *encoder, const World *world);
bool decode_names(Decoder *decoder, World *world, Error *err);
void encode_indexes(Encoder *encoder, const World *world);
bool decode_indexes(Decoder *decoder, World *world, Error *err);

// section_systems.c
void encode_globals(Encoder *encoder, const World *world);
bool decode_globals(Decoder *decoder, World *world, Error *err);
void encode_systems(Encoder *encoder, const World *world);
bool decode_systems(Decoder *decoder, World *world, Error *err);

// For the tables and for staged spawns: a table's components, and `count` of its rows from `first`.
void encode_rows(Encoder *encoder, const World *world, TableId table, size_t first, size_t count);

// Appends them as unborn rows.
bool decode_rows(Decoder *decoder, World *world, TableId *table, size_t *count, Error *err);

// Fails unless the id is that of a registered component.
bool decode_component(Decoder *decoder, const World *world, const Component **component,
                      Error *err);

#endif
