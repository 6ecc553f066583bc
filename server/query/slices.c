#include "server/query/slices.h"

#include <glib.h>

#include "server/store/value.h"

#define SLICE_BYTES CHUNK_BYTES

Reader reader_new(const World *world, Arena *arena, const Selection *selection,
                  NamedColumn *columns, size_t column_count, bool with_ids) {
    return (Reader){
        .selection = *selection,
        .columns = columns,
        .column_count = column_count,
        .ids = with_ids ? column_open_optional(world, arena, selection, &ID_FIELD) : (Column){0},
        .cursor = {selection->spans, 0},
    };
}

static void retain_column(Arena *arena, const Selection *selection, Column *column) {
    Block **held = arena_allocate_holder(arena, selection->chunk_count * sizeof *held, blocks_hold);
    for (size_t i = 0; i < selection->chunk_count; i++) {
        held[i] = block_retain(column_block(column, row_ref(selection->chunks[i], 0)));
    }
    // The reader needs the field's type alone, which is plain data.
    column->field = memcpy(ARENA_NEW(arena, Field, 1), column->field, sizeof(Field));
}

void reader_retain(Reader *reader, Arena *arena) {
    reader->selection.ids = NULL;
    for (size_t i = 0; i < reader->column_count; i++) {
        reader->columns[i].name = arena_copy_text(arena, reader->columns[i].name);
        retain_column(arena, &reader->selection, &reader->columns[i].column);
    }
    if (reader->ids.field != NULL) {
        retain_column(arena, &reader->selection, &reader->ids);
    }
}

void reader_pack_fields(const Reader *reader, msgpack_packer *packer) {
    msgpack_pack_array(packer, reader->column_count);
    for (size_t i = 0; i < reader->column_count; i++) {
        const Field *field = reader->columns[i].column.field;
        msgpack_pack_map(packer, 3);
        pack_type_entries(packer, reader->columns[i].name, field->dtype, &field->shape);
    }
}

static RowRef cursor_row(Cursor cursor) {
    return span_row(*cursor.span, cursor.row);
}

// Moves past up to `most` rows of one span, and returns them.
static Span cursor_take(Cursor *cursor, size_t most) {
    Span span = span_part(*cursor->span, cursor->row,
                          (uint32_t)MIN(most, cursor->span->count - cursor->row));
    cursor->row += span.count;
    if (cursor->row == cursor->span->count) {
        *cursor = (Cursor){cursor->span + 1, 0};
    }
    return span;
}

static bool has_column(const NamedColumn *named, RowRef row) {
    if (named->present != NULL) {
        return row_set_has(named->present, row);
    }
    return !named->is_optional || column_block(&named->column, row) != NULL;
}

static size_t count_columns(const Reader *reader, RowRef row) {
    size_t count = 0;
    for (size_t i = 0; i < reader->column_count; i++) {
        count += has_column(&reader->columns[i], row);
    }
    return count;
}

// What decides where the slice that starts at a row ends.
typedef struct SliceLayout {
    RowRef first;
    size_t fixed_bytes; // in each row
    bool varies_by_row;
    bool has_optional;
} SliceLayout;

static SliceLayout layout_at(const Reader *reader, RowRef first) {
    SliceLayout layout = {.first = first, .fixed_bytes = reader->ids.field ? sizeof(Entity) : 0};
    for (size_t i = 0; i < reader->column_count; i++) {
        const NamedColumn *named = &reader->columns[i];
        layout.has_optional |= named->is_optional;
        layout.varies_by_row |= named->present != NULL;
        if (has_column(named, first)) {
            layout.varies_by_row |= named->column.field->holds_cells;
            layout.fixed_bytes += named->column.field->holds_cells ? 1 : named->column.field->bytes;
        }
    }
    return layout;
}

// The bytes that a row adds to the slice, or SIZE_MAX if it has other columns.
static size_t row_bytes(const Reader *reader, const SliceLayout *layout, RowRef row) {
    size_t bytes = layout->fixed_bytes;
    for (size_t i = 0; i < reader->column_count; i++) {
        const NamedColumn *named = &reader->columns[i];
        if (has_column(named, row) != has_column(named, layout->first)) {
            return SIZE_MAX;
        }
        if (named->column.field->holds_cells && has_column(named, row)) {
            bytes += (*(Cell *const *)column_value(&named->column, row))->size;
        }
    }
    return bytes;
}

// Moves the cursor past one slice, of at most `left` rows, and returns how many it has.
static size_t measure_slice(const Reader *reader, Cursor *cursor, size_t left) {
    SliceLayout layout = layout_at(reader, cursor_row(*cursor));
    size_t rows = 0;
    for (size_t room = SLICE_BYTES; rows < left;) {
        size_t bytes = row_bytes(reader, &layout, cursor_row(*cursor));
        if (rows > 0 && bytes > room) {
            break;
        }
        bool rows_differ =
            layout.varies_by_row || (layout.has_optional && cursor->span->rows != NULL);
        size_t taken = cursor_take(cursor, rows_differ ? 1 : MAX(room / MAX(bytes, 1), 1)).count;
        room -= MIN(room, taken * bytes);
        rows += taken;
    }
    return rows;
}

size_t reader_count_slices(const Reader *reader) {
    size_t slices = 0;
    Cursor cursor = reader->cursor;
    for (size_t left = reader->selection.count - reader->rows_done; left > 0; slices++) {
        left -= measure_slice(reader, &cursor, left);
    }
    return slices;
}

static void write_span(Outbox *outbox, const Column *column, Span span) {
    const Field *field = column->field;
    size_t bytes = (size_t)span.count * field->bytes;
    if (field->holds_cells) {
        for (uint32_t i = 0; i < span.count; i++) {
            value_pack(&outbox->packer, field->dtype, &field->shape,
                       column_value(column, span_row(span, i)));
        }
    } else if (span.rows == NULL) {
        outbox_share(outbox, column_block(column, span.first), column_value(column, span.first),
                     bytes);
    } else {
        column_gather(column, span, outbox_extend(outbox, bytes));
    }
}

static void write_column(Outbox *outbox, const Column *column, Cursor cursor, size_t rows) {
    if (column->field->holds_cells) {
        msgpack_pack_array(&outbox->packer, rows);
    } else {
        msgpack_pack_bin(&outbox->packer, rows * column->field->bytes);
    }
    while (rows > 0) {
        Span span = cursor_take(&cursor, rows);
        write_span(outbox, column, span);
        rows -= span.count;
    }
}

void reader_write_slice(Reader *reader, Outbox *outbox, size_t extra_entries,
                        void (*pack_extra)(msgpack_packer *packer, const void *context),
                        const void *context) {
    msgpack_packer *packer = &outbox->packer;
    Cursor start = reader->cursor;
    size_t rows =
        measure_slice(reader, &reader->cursor, reader->selection.count - reader->rows_done);
    msgpack_pack_map(packer, extra_entries + 2 + (reader->ids.field != NULL));
    if (extra_entries > 0) {
        pack_extra(packer, context);
    }
    pack_number_entry(packer, "count", rows);
    if (reader->ids.field != NULL) {
        pack_string(packer, "ids");
        write_column(outbox, &reader->ids, start, rows);
    }
    pack_string(packer, "columns");
    msgpack_pack_map(packer, count_columns(reader, cursor_row(start)));
    for (size_t i = 0; i < reader->column_count; i++) {
        if (has_column(&reader->columns[i], cursor_row(start))) {
            pack_text(packer, reader->columns[i].name);
            write_column(outbox, &reader->columns[i].column, start, rows);
        }
    }
    reader->rows_done += rows;
}

void reader_pack_values(const Reader *reader, RowRef row, msgpack_packer *packer) {
    msgpack_pack_map(packer, count_columns(reader, row));
    for (size_t i = 0; i < reader->column_count; i++) {
        const Column *column = &reader->columns[i].column;
        if (has_column(&reader->columns[i], row)) {
            pack_text(packer, reader->columns[i].name);
            value_pack(packer, column->field->dtype, &column->field->shape,
                       column_value(column, row));
        }
    }
}

void reader_write_row(Reader *reader, Outbox *outbox) {
    msgpack_packer *packer = &outbox->packer;
    RowRef row = span_row(cursor_take(&reader->cursor, 1), 0);
    msgpack_pack_map(packer, 1U + (reader->ids.field != NULL));
    if (reader->ids.field != NULL) {
        pack_number_entry(packer, "entity", entity_at(column_value(&reader->ids, row), 0));
    }
    pack_string(packer, "data");
    reader_pack_values(reader, row, packer);
    reader->rows_done++;
}
