#include "server/persist/image.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#include "server/base/check.h"
#include "server/base/limits.h"
#include "server/base/packed.h"
#include "server/persist/record.h"
#include "server/persist/sections.h"

static const struct {
    void (*encode)(Encoder *encoder, const World *world);
    bool (*decode)(Decoder *decoder, World *world, Error *err);
} SECTIONS[] = {
    {encode_schema, decode_schema},   {encode_allocator, decode_allocator},
    {encode_tables, decode_tables},   {encode_sides, decode_sides},
    {encode_staged, decode_staged},   {encode_names, decode_names},
    {encode_indexes, decode_indexes}, {encode_globals, decode_globals},
    {encode_systems, decode_systems},
};

static void encode_world(Encoder *encoder, const World *world) {
    encode_number(encoder, world->tick);
    for (size_t i = 0; i < G_N_ELEMENTS(SECTIONS); i++) {
        SECTIONS[i].encode(encoder, world);
    }
}

// The caller releases the world, also after a failure.
static bool decode_world(Decoder *decoder, World *world, Error *err) {
    world_init(world, decoder->arena->pool, 1, UINT32_MAX);
    bool sound = decode_number(decoder, 2 * LIMIT_TICK - 1, &world->tick, err);
    for (size_t i = 0; sound && i < G_N_ELEMENTS(SECTIONS); i++) {
        sound = SECTIONS[i].decode(decoder, world, err);
        arena_reset(&decoder->scratch);
    }
    return sound;
}

static void encode_heading(Encoder *encoder, const Image *image) {
    pack_text(encoder->packer, image->name);
    encode_number(encoder, image->world.epoch);
    encode_number(encoder, image->settings.syncs_on_tick);
    encode_number(encoder, image->settings.history.ticks);
    encode_number(encoder, image->settings.history.bytes);
    msgpack_pack_double(encoder->packer, image->hz);
}

static bool decode_heading(Decoder *decoder, Image *image, Error *err) {
    uint64_t syncs_on_tick = 0;
    bool sound =
        decode_text(decoder, &image->name, err) && name_check("a world's name", image->name, err) &&
        decode_number(decoder, INT64_MAX, &image->world.epoch, err) &&
        decode_number(decoder, 1, &syncs_on_tick, err) &&
        decode_number(decoder, LIMIT_HISTORY_TICKS, &image->settings.history.ticks, err) &&
        decode_number(decoder, UINT64_MAX, &image->settings.history.bytes, err) &&
        decode_float(decoder, &image->hz, err) &&
        decoder_check(image->hz == 0 || (image->hz >= LIMIT_LEAST_HZ && image->hz <= LIMIT_HZ),
                      "the rate", err);
    image->settings.syncs_on_tick = syncs_on_tick;
    return sound;
}

Outbox *image_encode(const Image *image, Arena *arena) {
    size_t checkpoint_count = checkpoints_count(&image->checkpoints);
    Outbox *outbox = outbox_new(arena->pool);
    g_autoptr(GHashTable) cells = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) columns = checkpoint_count > 0 ? g_hash_table_new(NULL, NULL) : NULL;
    Encoder encoder = {arena, &outbox->packer, outbox, cells, .known_columns = columns};
    encode_world(&encoder, &image->world);
    encode_heading(&encoder, image);
    encode_number(&encoder, checkpoint_count);
    for (size_t i = 0; i < checkpoint_count; i++) {
        const Checkpoint *checkpoint = checkpoint_get(&image->checkpoints, i);
        pack_text(encoder.packer, cell_text(checkpoint->name));
        encode_world(&encoder, &checkpoint->world);
    }
    return outbox;
}

static bool decode_checkpoint(Decoder *decoder, Image *image, Error *err) {
    Text name;
    if (!decode_text(decoder, &name, err)) {
        return false;
    }
    World world;
    bool sound = decode_world(decoder, &world, err);
    // The index is rebuilt for each, and would otherwise cost every checkpoint 8 bytes an entity.
    size_t count = checkpoints_count(&image->checkpoints);
    const World *last =
        count > 0 ? &checkpoint_get(&image->checkpoints, count - 1)->world : &image->world;
    paged_share_equal(&world.entities.slots, &last->entities.slots);
    sound = sound && checkpoints_put(&image->checkpoints, name, &world, err);
    world_release(&world);
    return sound;
}

bool image_decode(Text snapshot, Engine *engine, Arena *arena, Image *image, Error *err) {
    ArenaMark mark = arena_mark(arena);
    Decoder decoder;
    decoder_init(&decoder, arena, snapshot);
    decoder.engine = engine;
    *image = (Image){0};
    uint64_t count = 0;
    bool sound = decode_world(&decoder, &image->world, err) &&
                 decode_heading(&decoder, image, err) &&
                 decode_number(&decoder, LIMIT_CHECKPOINTS, &count, err);
    for (uint64_t i = 0; sound && i < count; i++) {
        sound = decode_checkpoint(&decoder, image, err);
    }
    sound = sound && decoder_check(decoder_is_done(&decoder), "what follows the world", err);
    if (!sound) {
        image_release(image);
    }
    if (!sound && err->code != ECSD_LIMIT) {
        err->code = ECSD_STORAGE;
        error_prepend(err, "at offset %zu: in the snapshot, ",
                      SNAPSHOT_BODY_OFFSET + decoder.offset);
    }
    decoder_destroy(&decoder);
    arena_rewind(arena, mark);
    return sound;
}

void image_release(Image *image) {
    world_release(&image->world);
    checkpoints_clear(&image->checkpoints);
}

bool world_carry_systems(World *to, const World *from, Engine *engine, Arena *arena, Error *err) {
    g_auto(Packed) packed = {0};
    encode_systems(&(Encoder){arena, .packer = packed_packer(&packed)}, from);
    Decoder decoder;
    decoder_init(&decoder, arena, packed_bytes(&packed));
    decoder.engine = engine;
    bool sound = decode_systems(&decoder, to, err);
    decoder_destroy(&decoder);
    return sound;
}

static int hash_packed(void *state, const char *data, size_t bytes) {
    XXH3_128bits_update(state, data, bytes);
    return 0;
}

Digest world_digest(const World *world, Arena *arena) {
    XXH3_state_t *state = XXH3_createState();
    check_allocated(state != NULL);
    XXH3_128bits_reset(state);
    g_autoptr(GHashTable) hashes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    encode_world(&(Encoder){arena, &(msgpack_packer){state, hash_packed}, .cell_hashes = hashes},
                 world);
    XXH128_hash_t hash = XXH3_128bits_digest(state);
    XXH3_freeState(state);
    Digest digest;
    snprintf(digest.text, sizeof digest.text, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    return digest;
}
