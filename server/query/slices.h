// Writing a selection's columns to an outbox, as slices or as rows. A range of a chunk is sent
// straight from its block; only scattered rows are copied.
#ifndef ECSD_QUERY_SLICES_H
#define ECSD_QUERY_SLICES_H

#include "server/base/outbox.h"
#include "server/store/column.h"

typedef struct NamedColumn {
    Text name;
    Column column;
    bool is_optional;      // some rows may lack it
    const RowSet *present; // which, if that does not go by chunk; or NULL
} NamedColumn;

// A place in a selection.
typedef struct Cursor {
    const Span *span;
    uint32_t row;
} Cursor;

// A Reader goes once through a selection. It uses only its columns, never the world.
typedef struct Reader {
    Selection selection;
    NamedColumn *columns;
    size_t column_count;
    Column ids; // its field is NULL if ids are not wanted
    size_t rows_done;
    Cursor cursor;
} Reader;

Reader reader_new(const World *world, Arena *arena, const Selection *selection,
                  NamedColumn *columns, size_t column_count, bool with_ids);

// Starts again on other rows, all from the chunks of the reader's first selection.
static inline void reader_select(Reader *reader, Selection selection) {
    reader->selection = selection;
    reader->rows_done = 0;
    reader->cursor = (Cursor){selection.spans, 0};
}

// Lets the reader outlive the request and the world as it is now: the arena takes copies of the
// names, and holds the blocks.
void reader_retain(Reader *reader, Arena *arena);

static inline bool reader_is_done(const Reader *reader) {
    return reader->rows_done == reader->selection.count;
}

// Packs the list of `{name, dtype, shape}`.
void reader_pack_fields(const Reader *reader, msgpack_packer *packer);

// How many slices are left.
size_t reader_count_slices(const Reader *reader);

// Writes the next slice, about 1 MiB of rows that have the same columns. It is a map with room for
// `extra_entries` more, which `pack_extra`, if there are any, writes at its start.
void reader_write_slice(Reader *reader, Outbox *outbox, size_t extra_entries,
                        void (*pack_extra)(msgpack_packer *packer, const void *context),
                        const void *context);

// Packs one selected row as a map of plain values.
void reader_pack_values(const Reader *reader, RowRef row, msgpack_packer *packer);

// Writes the next row as `{entity?, data}`, in plain values.
void reader_write_row(Reader *reader, Outbox *outbox);

#endif
