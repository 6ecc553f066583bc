// The pieces that a snapshot is made of: MessagePack values, and between them plain arrays whose
// length is known from what came before.
//
// Checkpoints share most of their columns with the world, and many rows may share one text. What is
// shared in memory is written once, and is shared again when it is read.
#ifndef ECSD_PERSIST_CODEC_H
#define ECSD_PERSIST_CODEC_H

#include <glib.h>

#include "server/base/arena.h"
#include "server/base/message.h"
#include "server/base/outbox.h"
#include "server/sim/tick.h"

// For a digest only `packer` and `cell_hashes` are set, and then nothing is shared: the bytes
// depend on the state alone.
typedef struct Encoder {
    Arena *arena;
    msgpack_packer *packer;
    Outbox *outbox;
    GHashTable *known_cells, *known_columns; // by address
    GHashTable *cell_hashes;                 // likewise
    uint64_t cell_count, column_count;
} Encoder;

static inline void encode_number(Encoder *encoder, uint64_t number) {
    msgpack_pack_uint64(encoder->packer, number);
}

// `block` holds the bytes, and may be NULL.
void encode_bytes(Encoder *encoder, const Block *block, const void *data, size_t bytes);
void encode_values(Encoder *encoder, const Field *field, const Block *block, const void *data,
                   size_t count);

// `count` values of a chunk's column, from row `first`.
void encode_column(Encoder *encoder, const Field *field, const Block *block, uint32_t first,
                   uint32_t count);

// The input may be anything that has the right checksum, so all of it is checked. After a failure,
// `offset` is at or just past the fault.
typedef struct Decoder {
    Text input;
    size_t offset;
    Engine *engine;    // for a world's systems
    Arena *arena;      // holds what is decoded until the end, so it is never rewound
    Arena scratch;     // for whatever is needed only briefly
    msgpack_zone zone; // holds the last message
    GPtrArray *cells;  // of Cell
    GArray *columns;   // of DecodedColumn
} Decoder;

void decoder_init(Decoder *decoder, Arena *arena, Text input);
void decoder_destroy(Decoder *decoder);

static inline bool decoder_is_done(const Decoder *decoder) {
    return decoder->offset == decoder->input.size;
}

// Whether the condition holds. If not, fails with "WHAT is not valid".
bool decoder_check(bool condition, const char *what, Error *err);

// The message dies when the next value is decoded. Its texts and bins point into the input.
bool decode_message(Decoder *decoder, Message *message, Error *err);
bool decode_number(Decoder *decoder, uint64_t highest, uint64_t *number, Error *err);
bool decode_float(Decoder *decoder, double *number, Error *err); // finite
bool decode_text(Decoder *decoder, Text *text, Error *err);

// How many things follow, each of which takes at least a byte.
bool decode_count(Decoder *decoder, uint64_t *count, Error *err);

// *data may be unaligned, and lasts as long as the input and the arena.
bool decode_bytes(Decoder *decoder, size_t bytes, const void **data, Error *err);
bool decode_values(Decoder *decoder, const Field *field, size_t count, const void **data,
                   Error *err);

typedef struct DecodedColumn {
    const void *data;
    Block *
        block; // one that starts with these values, once the caller has made it; the arena holds it
    EcsdDtype dtype;
    uint32_t value_bytes, count;
} DecodedColumn;

// *index is for decoded_column.
bool decode_column(Decoder *decoder, const Field *field, uint32_t count, guint *index, Error *err);

static inline DecodedColumn *decoded_column(const Decoder *decoder, guint index) {
    return &g_array_index(decoder->columns, DecodedColumn, index);
}

#endif
