#include "server/watch/transcript.h"

#include "server/base/check.h"
#include "server/base/limits.h"
#include "server/store/value.h"

static void free_key(void *bytes) {
    g_bytes_unref(bytes);
}

void transcript_init(Transcript *transcript, TraceLimits limits) {
    *transcript = (Transcript){
        limits, .numbers = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, free_key, NULL)};
}

void transcript_destroy(Transcript *transcript) {
    g_hash_table_destroy(transcript->numbers);
    msgpack_sbuffer_destroy(&transcript->tables);
    msgpack_sbuffer_destroy(&transcript->steps);
}

static int append(void *buffer, const char *bytes, size_t size) {
    check_allocated(msgpack_sbuffer_write(buffer, bytes, size) == 0);
    return 0;
}

static bool is_full(const Transcript *transcript) {
    return transcript->step_count == transcript->limits.steps ||
           transcript->tables.size + transcript->steps.size >= LIMIT_TRACE_BYTES;
}

static void add_table(Transcript *transcript, const World *world, TableId table, uint32_t rows) {
    msgpack_packer *packer = &(msgpack_packer){&transcript->tables, append};
    msgpack_pack_map(packer, 3);
    pack_string(packer, "components");
    schema_pack_names(packer, &world->schema, table_archetype(world, table)->components);
    pack_number_entry(packer, "count", rows);
    pack_string(packer, "entities");
    uint32_t listed = (uint32_t)MIN(rows, transcript->limits.sample);
    msgpack_pack_array(packer, listed);
    for (uint32_t row = 0; row < listed; row++) {
        msgpack_pack_uint64(packer, entity_in_row(world, table_row(world, table, row)));
    }
}

// Tables go by their components, since an id may be used again within the tick.
size_t transcript_ensure_table(Transcript *transcript, const World *world, TableId table,
                               uint32_t rows) {
    if (is_full(transcript)) {
        return 0;
    }
    ComponentList components = table_archetype(world, table)->components;
    g_autoptr(GBytes) key = g_bytes_new(components.ids, components.count * sizeof(ComponentId));
    void *number = NULL;
    if (!g_hash_table_lookup_extended(transcript->numbers, key, NULL, &number)) {
        number = GSIZE_TO_POINTER(g_hash_table_size(transcript->numbers));
        g_hash_table_insert(transcript->numbers, g_bytes_ref(key), number);
        add_table(transcript, world, table, rows);
    }
    return GPOINTER_TO_SIZE(number);
}

static size_t place_entry_count(Place place) {
    return place.is_given + (place.rows != NULL);
}

static void pack_place(msgpack_packer *packer, const char *key, const char *rows_key, Place place,
                       size_t listed) {
    if (place.is_given) {
        pack_number_entry(packer, key, place.table);
    }
    if (place.rows != NULL) {
        pack_string(packer, rows_key);
        msgpack_pack_array(packer, listed);
        for (size_t i = 0; i < listed; i++) {
            msgpack_pack_uint32(packer, place.rows[i]);
        }
    }
}

void transcript_add(Transcript *transcript, Line line) {
    if (is_full(transcript)) {
        transcript->omitted++;
        return;
    }
    transcript->step_count++;
    size_t listed = MIN(line.count, transcript->limits.sample);
    msgpack_packer *packer = &(msgpack_packer){&transcript->steps, append};
    msgpack_pack_map(packer, 4 + place_entry_count(line.from) + place_entry_count(line.to) +
                                 (line.operation != NULL) + (line.component != NULL) +
                                 (line.target != 0));
    pack_text_entry(packer, "kind", text_from(line.kind));
    pack_credit_entry(packer, line.by);
    pack_number_entry(packer, "count", line.count);
    pack_entities_entry(packer, "entities", line.ids, listed);
    pack_place(packer, "from", "from_rows", line.from, listed);
    pack_place(packer, "to", "to_rows", line.to, listed);
    if (line.operation != NULL) {
        pack_text_entry(packer, "op", text_from(line.operation));
    }
    if (line.component != NULL) {
        pack_text_entry(packer, "component", cell_text(line.component->name));
    }
    if (line.target != 0) {
        pack_number_entry(packer, "target", line.target);
    }
}

static void pack_list_entry(msgpack_packer *packer, const char *key, size_t count,
                            const msgpack_sbuffer *items) {
    pack_string(packer, key);
    msgpack_pack_array(packer, count);
    if (count > 0) {
        pack_encoded(packer, (Text){items->data, items->size});
    }
}

Cell *transcript_to_cell(const Transcript *transcript, const World *world) {
    msgpack_sbuffer packed = {0};
    msgpack_packer *packer = &(msgpack_packer){&packed, append};
    msgpack_pack_map(packer, 4);
    pack_number_entry(packer, "tick", world->tick);
    pack_number_entry(packer, "omitted", transcript->omitted);
    pack_list_entry(packer, "tables", g_hash_table_size(transcript->numbers), &transcript->tables);
    pack_list_entry(packer, "steps", transcript->step_count, &transcript->steps);
    Cell *cell = cell_new(world->pool, (Text){packed.data, packed.size});
    msgpack_sbuffer_destroy(&packed);
    return cell;
}
