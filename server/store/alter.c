#include "server/store/alter.h"

#include <glib.h>

#include "proto/result.h"
#include "server/store/rows.h"
#include "server/store/side.h"

static bool is_signed(EcsdDtype dtype) {
    return dtype >= ECSD_INT8 && dtype <= ECSD_INT64;
}

static bool is_integer(EcsdDtype dtype) {
    return dtype >= ECSD_INT8 && dtype <= ECSD_UINT64;
}

static bool is_float(EcsdDtype dtype) {
    return dtype == ECSD_FLOAT32 || dtype == ECSD_FLOAT64;
}

// A float of twice an integer's size has digits for all of it.
bool dtype_widens(EcsdDtype from, EcsdDtype to) {
    bool has_the_kind =
        is_float(to) ? is_float(from) || is_integer(from)
                     : is_integer(from) && is_integer(to) && is_signed(from) <= is_signed(to);
    return has_the_kind && ecsd_dtype_bytes(to) > ecsd_dtype_bytes(from);
}

static void widen_element(EcsdDtype dtype, char *to, Message element) {
    double wide = 0;
    message_number(&element, &wide);
    float narrow = dtype == ECSD_FLOAT32 ? (float)wide : 0;
    const void *bytes = dtype == ECSD_FLOAT64   ? (const void *)&wide
                        : dtype == ECSD_FLOAT32 ? (const void *)&narrow
                                                : &element.via.u64;
    copy_value_bytes(to, bytes, ecsd_dtype_bytes(dtype));
}

// Fills in `count` values of a field from those of `source`, which may be NULL.
static void convert(const Field *field, void *to, const Field *source, const void *from,
                    size_t count) {
    if (source == NULL) {
        field_fill(field, to, block_data(field->default_value), count);
    } else if (source->dtype == field->dtype) {
        field_copy(field, to, from, count);
    } else {
        size_t element_bytes = ecsd_dtype_bytes(field->dtype);
        for (size_t i = 0; i < count * shape_elements(&field->shape); i++) {
            widen_element(field->dtype, (char *)to + i * element_bytes,
                          result_element(source->dtype, from, i));
        }
    }
}

typedef struct Alteration {
    World *world;
    const World *old;
    const Component *component;
    const Field *const *sources;
} Alteration;

// Appends an old chunk's rows to their table, whose chunks may now have another number of them.
static void rewrite_chunk(const Alteration *alteration, TableId table, const Chunk *old) {
    World *world = alteration->world;
    for (uint32_t done = 0; done < old->count;) {
        Span range = rows_append(world, table, old->count - done);
        Chunk *chunk = chunk_writable(world, row_chunk(range.first));
        for (uint32_t column = 0; column < chunk->archetype->column_count; column++) {
            const Field *field = chunk->archetype->columns[column];
            // Ids count as a field of the first built-in component, which is never altered.
            bool is_altered = field->component == alteration->component->id;
            const Field *source = is_altered ? alteration->sources[field->index] : field;
            const char *from = NULL;
            if (!is_altered || source != NULL) {
                from = block_data(old->columns[archetype_find_column(old->archetype, source)]);
                from += (size_t)done * source->bytes;
            }
            char *to = block_writable(&chunk->columns[column]);
            convert(field, to + (size_t)row_in_chunk(range.first) * field->bytes, source, from,
                    range.count);
        }
        entity_index_place(world->pool, &world->entities, chunk_ids(old) + done, range);
        done += range.count;
    }
}

static bool rewrite_table(const Alteration *alteration, TableId id, Error *err) {
    World *world = alteration->world;
    const Table *old = table_get(alteration->old, id);
    rows_drop_last(world, id, old->rows);
    Table *table = table_writable(world, id);
    block_release(table->archetype);
    table->archetype = archetype_new(world->pool, &world->schema,
                                     table_archetype(alteration->old, id)->components);
    size_t chunks = old->rows / table_archetype(world, id)->chunk_rows;
    if (!rows_check_chunks(world, chunks, err) ||
        !pool_admit(world->pool, DEMAND_GROWTH, rows_append_bytes(world, id, old->rows), err)) {
        return false;
    }
    for (uint32_t position = 0; position < old->chunk_count; position++) {
        rewrite_chunk(alteration, id, chunk_get(alteration->old, table_chunk(old, position)));
    }
    rows_admit(world, id);
    return true;
}

static bool rewrite_pairs(const Alteration *alteration, Error *err) {
    World *world = alteration->world;
    const Component *relation = alteration->component;
    const Side *old = side_get(&alteration->old->sides, relation->id);
    if (!pool_admit(world->pool, DEMAND_GROWTH, old->links.ids.bound * relation->bytes, err)) {
        return false;
    }
    side_drop(world->pool, &world->sides, relation->id);
    Side *side = side_writable(world->pool, &world->sides, relation);
    side_share_all_but_data(side, old);
    for (uint32_t number = 0; number < world->entities.numbers.bound; number++) {
        for (LinkId link = links_first(&old->links, SOURCE, number); link != 0;
             link = link_get(&old->links, link)->next[SOURCE]) {
            for (uint32_t i = 0; i < relation->field_count; i++) {
                const Field *field = &relation->fields[i];
                const Field *source = alteration->sources[i];
                convert(field, pair_value_writable(world->pool, side, field, link), source,
                        source != NULL ? pair_value(old, source, link) : NULL, 1);
            }
        }
    }
    return true;
}

bool world_alter(World *world, Arena *arena, Block *component, const Field *const *sources,
                 Error *err) {
    // This also leaves only the tables that have rows, which are the listed ones.
    tables_settle(world);
    Alteration alteration = {world, world_retain_in(arena, world), block_data(component), sources};
    ComponentId id = alteration.component->id;
    schema_replace(world->pool, &world->schema, component);
    if (alteration.component->storage == STORAGE_PAIRS) {
        return rewrite_pairs(&alteration, err);
    }
    for (uint32_t i = 0; i < world->tables.listed; i++) {
        TableId table = table_listed(world, i)->table;
        if (archetype_has(table_archetype(world, table), id) &&
            !rewrite_table(&alteration, table, err)) {
            return false;
        }
    }
    tables_settle(world);
    return true;
}
