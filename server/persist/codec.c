#include "server/persist/codec.h"

#include <math.h>

#include <xxhash.h>

#include "proto/frame.h"
#include "server/base/check.h"
#include "server/base/limits.h"
#include "server/store/value.h"

#define LONGEST_DIGESTED_CELL 1024

void encode_bytes(Encoder *encoder, const Block *block, const void *data, size_t bytes) {
    if (block != NULL && encoder->outbox != NULL) {
        outbox_share(encoder->outbox, (Block *)block, data, bytes);
    } else if (bytes > 0) {
        pack_encoded(encoder->packer, (Text){data, bytes});
    }
}

// Things are numbered from 1, in the order in which they are spelled out.
static uint64_t find_number(GHashTable *known, const void *address) {
    return GPOINTER_TO_SIZE(g_hash_table_lookup(known, address));
}

// A long value that many rows share is read once. It must give the same bytes shared or not.
static void digest_long_cell(Encoder *encoder, const Cell *cell) {
    XXH128_hash_t *hash = g_hash_table_lookup(encoder->cell_hashes, cell);
    if (hash == NULL) {
        hash = g_new(XXH128_hash_t, 1);
        *hash = XXH3_128bits(cell->data, cell->size);
        g_hash_table_insert(encoder->cell_hashes, (void *)cell, hash);
    }
    encode_number(encoder, hash->low64);
    encode_number(encoder, hash->high64);
}

static void encode_cell(Encoder *encoder, Cell *cell) {
    if (encoder->cell_hashes != NULL && cell->size > LONGEST_DIGESTED_CELL) {
        digest_long_cell(encoder, cell);
        return;
    }
    bool may_recur = encoder->known_cells != NULL && cell->holders > 1;
    uint64_t number = may_recur ? find_number(encoder->known_cells, cell) : 0;
    if (number != 0) {
        encode_number(encoder, number);
        return;
    }
    msgpack_pack_bin_with_body(encoder->packer, cell->data, cell->size);
    encoder->cell_count++;
    if (may_recur) {
        g_hash_table_insert(encoder->known_cells, cell, GSIZE_TO_POINTER(encoder->cell_count));
    }
}

void encode_values(Encoder *encoder, const Field *field, const Block *block, const void *data,
                   size_t count) {
    if (!field->holds_cells) {
        encode_bytes(encoder, block, data, count * field->bytes);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        encode_cell(encoder, ((Cell *const *)data)[i]);
    }
}

void encode_column(Encoder *encoder, const Field *field, const Block *block, uint32_t first,
                   uint32_t count) {
    // Worlds that share a block may use different numbers of its rows. The key is where they end.
    const char *data = (const char *)block_data(block) + (size_t)first * field->bytes;
    const char *key = data + (size_t)count * field->bytes;
    bool may_recur = encoder->known_columns != NULL && first == 0;
    uint64_t number = may_recur ? find_number(encoder->known_columns, key) : 0;
    encode_number(encoder, number);
    if (number == 0) {
        encode_values(encoder, field, block, data, count);
        encoder->column_count++;
    }
    if (number == 0 && may_recur) {
        g_hash_table_insert(encoder->known_columns, (void *)key,
                            GSIZE_TO_POINTER(encoder->column_count));
    }
}

void decoder_init(Decoder *decoder, Arena *arena, Text input) {
    *decoder = (Decoder){
        .input = input,
        .arena = arena,
        .scratch = {.pool = arena->pool},
        .cells = g_ptr_array_new(),
        .columns = g_array_new(FALSE, FALSE, sizeof(DecodedColumn)),
    };
    check_allocated(msgpack_zone_init(&decoder->zone, MSGPACK_ZONE_CHUNK_SIZE));
}

void decoder_destroy(Decoder *decoder) {
    arena_destroy(&decoder->scratch);
    msgpack_zone_destroy(&decoder->zone);
    g_ptr_array_free(decoder->cells, TRUE);
    g_array_free(decoder->columns, TRUE);
}

bool decoder_check(bool condition, const char *what, Error *err) {
    return condition || FAIL(err, ECSD_STORAGE, "%s is not valid", what);
}

// Unpacks the value that `bytes` starts with, and says how long it is.
static bool unpack(Decoder *decoder, Text bytes, Message *message, size_t *used, Error *err) {
    FrameScanner scanner;
    frame_scanner_reset(&scanner);
    msgpack_zone_clear(&decoder->zone);
    *used = 0;
    bool is_whole = frame_scan_value(&scanner, bytes.data, bytes.size,
                                     &(FrameLimits){bytes.size, bytes.size}) == FRAME_COMPLETE;
    return decoder_check(is_whole, "a value", err) &&
           pool_admit(decoder->arena->pool, DEMAND_SCRATCH, scanner.values * sizeof(Message),
                      err) &&
           decoder_check(msgpack_unpack(bytes.data, scanner.bytes, used, &decoder->zone, message) ==
                             MSGPACK_UNPACK_SUCCESS,
                         "a value", err);
}

bool decode_message(Decoder *decoder, Message *message, Error *err) {
    Text rest = {decoder->input.data + decoder->offset, decoder->input.size - decoder->offset};
    size_t used = 0;
    bool sound = unpack(decoder, rest, message, &used, err);
    decoder->offset += used;
    return sound;
}

bool decode_number(Decoder *decoder, uint64_t highest, uint64_t *number, Error *err) {
    Message message;
    return decode_message(decoder, &message, err) &&
           decoder_check(message_unsigned(&message, number) && *number <= highest, "a number", err);
}

bool decode_float(Decoder *decoder, double *number, Error *err) {
    Message message;
    return decode_message(decoder, &message, err) &&
           decoder_check(message_number(&message, number) && isfinite(*number), "a number", err);
}

bool decode_count(Decoder *decoder, uint64_t *count, Error *err) {
    return decode_number(decoder, decoder->input.size - decoder->offset, count, err);
}

bool decode_text(Decoder *decoder, Text *text, Error *err) {
    Message message;
    return decode_message(decoder, &message, err) &&
           decoder_check(message_text(&message, text) && text_is_utf8(*text), "a text", err);
}

bool decode_bytes(Decoder *decoder, size_t bytes, const void **data, Error *err) {
    if (!decoder_check(bytes <= decoder->input.size - decoder->offset, "an array's length", err)) {
        return false;
    }
    *data = decoder->input.data + decoder->offset;
    decoder->offset += bytes;
    return true;
}

static bool decode_new_cell(Decoder *decoder, EcsdDtype dtype, Text bytes, Cell **cell,
                            Error *err) {
    Pool *pool = decoder->arena->pool;
    Message object;
    size_t used = 0;
    if (dtype == ECSD_OBJECT) {
        return unpack(decoder, bytes, &object, &used, err) &&
               value_decode_object(pool, &object, LIMIT_VALUE_BYTES, cell, err);
    }
    if (!decoder_check(bytes.size <= LIMIT_VALUE_BYTES && text_is_utf8(bytes), "a text", err) ||
        !pool_admit(pool, DEMAND_GROWTH, cell_footprint(bytes.size), err)) {
        return false;
    }
    *cell = cell_new(pool, bytes);
    return true;
}

// A cell is remembered with its dtype in the low bit, since a text is no valid object.
static bool decode_cell(Decoder *decoder, EcsdDtype dtype, Cell **cell, Error *err) {
    uintptr_t tag = dtype == ECSD_OBJECT;
    Message message;
    Text bytes;
    uint64_t number = 0;
    if (!decode_message(decoder, &message, err)) {
        return false;
    }
    if (message_text(&message, &bytes)) {
        bool sound = decode_new_cell(decoder, dtype, bytes, cell, err);
        g_ptr_array_add(decoder->cells, (void *)((uintptr_t)*cell | tag));
        return sound;
    }
    bool is_known = message_unsigned(&message, &number) && number - 1 < decoder->cells->len;
    uintptr_t known = is_known ? (uintptr_t)decoder->cells->pdata[number - 1] : 0;
    if (!decoder_check(is_known && (known & 1) == tag, "a reference to a value", err)) {
        return false;
    }
    *cell = cell_retain((Cell *)(known ^ tag));
    return true;
}

bool decode_values(Decoder *decoder, const Field *field, size_t count, const void **data,
                   Error *err) {
    size_t bytes = count * field->bytes;
    if (!pool_admit(decoder->arena->pool, DEMAND_GROWTH, bytes, err)) {
        return false;
    }
    if (!field->holds_cells) {
        return decode_bytes(decoder, bytes, data, err) &&
               value_check_bytes(field, (Text){*data, bytes}, count, err);
    }
    Cell **cells = arena_allocate_holder(decoder->arena, bytes, cells_hold);
    *data = cells;
    for (size_t i = 0; i < count; i++) {
        if (!decode_cell(decoder, field->dtype, &cells[i], err)) {
            return false;
        }
    }
    return true;
}

bool decode_column(Decoder *decoder, const Field *field, uint32_t count, guint *index, Error *err) {
    uint64_t number = 0;
    if (!decode_number(decoder, decoder->columns->len, &number, err)) {
        return false;
    }
    if (number == 0) {
        DecodedColumn column = {NULL, NULL, field->dtype, field->bytes, count};
        bool sound = decode_values(decoder, field, count, &column.data, err);
        *index = decoder->columns->len;
        g_array_append_val(decoder->columns, column);
        return sound;
    }
    *index = (guint)number - 1;
    const DecodedColumn *known = decoded_column(decoder, *index);
    return decoder_check(known->dtype == field->dtype && known->value_bytes == field->bytes &&
                             known->count == count,
                         "a reference to a column", err);
}
