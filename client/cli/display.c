#include "client/cli/display.h"

#include <inttypes.h>
#include <stdio.h>

#include "client/cli/grid.h"
#include "client/cli/terminal.h"

#define MAX_KEYS 256

static Grid grid_with(size_t column_count) {
    return (Grid){.column_count = column_count, .cell.spaced = true};
}

static bool is_list_of(const EcsdValue *value, EcsdKind kind) {
    msgpack_object_array list = result_list(value);
    for (size_t i = 0; i < list.size; i++) {
        if (ecsd_kind(&list.ptr[i]) != kind) {
            return false;
        }
    }
    return list.size > 0;
}

// A field's value, exactly; only text loses its quotes.
static void write_datum(Grid *grid, const EcsdValue *value) {
    if (ecsd_kind(value) == ECSD_KIND_TEXT && ecsd_size(value) > 0) {
        grid_write_text(grid, value);
    } else if (value) {
        json_write_value(&grid->cell, value);
    }
}

// Any other part of a result, on one line.
static void write_value(Grid *grid, const EcsdValue *value) {
    if (ecsd_kind(value) == ECSD_KIND_LIST && ecsd_size(value) == 0) {
        grid_write(grid, "-");
    } else if (ecsd_kind(value) == ECSD_KIND_BYTES) {
        json_write_result(&grid->cell, value, NULL);
    } else if (is_list_of(value, ECSD_KIND_TEXT)) {
        for (size_t i = 0; i < ecsd_size(value); i++) {
            grid_write(grid, i > 0 ? ", " : "");
            write_datum(grid, ecsd_at(value, i));
        }
    } else {
        write_datum(grid, value);
    }
}

static void write_pairs(Grid *grid, const EcsdValue *map) {
    for (size_t i = 0; i < ecsd_size(map); i++) {
        grid_write(grid, i > 0 ? " " : "");
        write_datum(grid, ecsd_key_at(map, i));
        grid_write(grid, "=");
        write_datum(grid, ecsd_at(map, i));
    }
}

// A record's row. A cell that is itself a list of maps goes on for a line each.
static void add_record(Grid *grid, const EcsdValue *record, const EcsdValue *keys) {
    for (size_t line = 0, line_count = 1; line < line_count; line++) {
        for (size_t column = 0; column < grid->column_count; column++) {
            const EcsdValue *value =
                result_find_text(record, result_text(ecsd_key_at(keys, column)));
            if (ecsd_kind(ecsd_at(value, 0)) == ECSD_KIND_MAP &&
                ecsd_kind(value) == ECSD_KIND_LIST) {
                line_count = ecsd_size(value) > line_count ? ecsd_size(value) : line_count;
                const EcsdValue *item = ecsd_at(value, line);
                (ecsd_kind(item) == ECSD_KIND_MAP ? write_pairs : write_datum)(grid, item);
            } else if (line == 0) {
                write_value(grid, value);
            }
            grid_end_cell(grid);
        }
    }
}

// A table with a column for each key that any of the maps has.
static void print_records(const EcsdValue *records, size_t indent) {
    msgpack_object_kv entries[MAX_KEYS];
    EcsdValue keys = {MSGPACK_OBJECT_MAP, {.map = {0, entries}}};
    Grid grid = grid_with(0);
    for (size_t row = 0; row < ecsd_size(records); row++) {
        msgpack_object_map record = result_map(ecsd_at(records, row));
        for (size_t i = 0; i < record.size && keys.via.map.size < MAX_KEYS; i++) {
            if (!result_find_text(&keys, result_text(&record.ptr[i].key))) {
                entries[keys.via.map.size++] = record.ptr[i];
                grid_write_text(&grid, &record.ptr[i].key);
                grid_end_cell(&grid);
            }
        }
    }
    grid.column_count = keys.via.map.size;
    grid.indent = indent;
    for (size_t row = 0; row < ecsd_size(records); row++) {
        add_record(&grid, ecsd_at(records, row), &keys);
    }
    grid_print(&grid);
}

// One column of a query's table, and where the current slice has it.
typedef struct Column {
    ResultField field;
    const EcsdValue *values;
    size_t rows;
} Column;

// A slice's `columns` and a row's `data` are in the order of `fields`, less the fields they lack.
static const EcsdValue *next_if_named(const EcsdValue *map, size_t *next, const Column *column) {
    bool is_next = result_text_equals(ecsd_key_at(map, *next), column->field.name);
    return is_next ? ecsd_at(map, (*next)++) : NULL;
}

static void add_slice(Grid *grid, const EcsdValue *slice, Column *columns, bool has_ids) {
    const EcsdValue *values = ecsd_get(slice, "columns");
    for (size_t i = 0, next = 0; i < grid->column_count; i++) {
        bool is_id = has_ids && i == 0;
        columns[i].values =
            is_id ? ecsd_get(slice, "ids") : next_if_named(values, &next, &columns[i]);
        columns[i].rows = result_column_rows(&columns[i].field, columns[i].values);
    }
    for (size_t row = 0, rows = ecsd_uint(ecsd_get(slice, "count")); row < rows; row++) {
        for (size_t i = 0; i < grid->column_count; i++) {
            const Column *column = &columns[i];
            if (row < column->rows && ecsd_kind(column->values) == ECSD_KIND_BYTES) {
                json_write_cell(&grid->cell, &column->field, column->values, row);
            } else if (row < column->rows) {
                write_datum(grid, ecsd_at(column->values, row));
            }
            grid_end_cell(grid);
        }
    }
}

static void add_row(Grid *grid, const EcsdValue *row, const Column *columns, bool has_ids) {
    const EcsdValue *data = ecsd_get(row, "data");
    for (size_t i = 0, next = 0; i < grid->column_count; i++) {
        bool is_id = has_ids && i == 0;
        write_datum(grid,
                    is_id ? ecsd_get(row, "entity") : next_if_named(data, &next, &columns[i]));
        grid_end_cell(grid);
    }
}

// `parts` is a query's slices or its rows.
static void print_entities(const EcsdValue *fields, const EcsdValue *parts, bool in_slices) {
    bool has_ids = !ecsd_at(parts, 0) || ecsd_get(ecsd_at(parts, 0), in_slices ? "ids" : "entity");
    Grid grid = grid_with(has_ids);
    Column *columns = calloc(1 + ecsd_size(fields), sizeof *columns);
    if (!columns) {
        out_of_memory();
    }
    columns[0].field = (ResultField){{sizeof "entity" - 1, "entity"}, ECSD_ENTITY, .width = 1};
    for (size_t i = 0; i < ecsd_size(fields); i++) {
        grid.column_count +=
            result_field_parse(ecsd_at(fields, i), &columns[grid.column_count].field);
    }
    for (size_t i = 0; i < grid.column_count; i++) {
        json_append(&grid.cell, columns[i].field.name.ptr, columns[i].field.name.size);
        grid_end_cell(&grid);
    }
    for (size_t i = 0; i < ecsd_size(parts) && grid.column_count > 0; i++) {
        if (in_slices) {
            add_slice(&grid, ecsd_at(parts, i), columns, has_ids);
        } else {
            add_row(&grid, ecsd_at(parts, i), columns, has_ids);
        }
    }
    grid_print(&grid);
    free(columns);
}

// Adds a line for an entry of a map, and indented ones for the entries of a map within it.
static void add_entry(Grid *grid, const EcsdValue *key, const EcsdValue *value, size_t depth) {
    for (size_t level = 0; level < depth; level++) {
        grid_write(grid, "  ");
    }
    write_datum(grid, key);
    grid_end_cell(grid);
    bool opens = ecsd_kind(value) == ECSD_KIND_MAP && ecsd_size(value) > 0;
    if (!opens) {
        (depth == 0 ? write_value : write_datum)(grid, value);
    }
    grid_end_cell(grid);
    for (size_t i = 0; opens && i < ecsd_size(value); i++) {
        add_entry(grid, ecsd_key_at(value, i), ecsd_at(value, i), depth + 1);
    }
}

// The slices or rows of a query's result, or NULL for any other.
static const EcsdValue *entities_of(const EcsdValue *result) {
    const EcsdValue *slices = ecsd_get(result, "slices");
    return !ecsd_get(result, "fields") ? NULL : slices ? slices : ecsd_get(result, "rows");
}

// The simple entries first, and then each table under its name.
static void print_map(const EcsdValue *map) {
    const EcsdValue *entities = entities_of(map);
    const EcsdValue *fields = entities ? ecsd_get(map, "fields") : NULL;
    Grid grid = grid_with(2);
    for (size_t i = 0; i < ecsd_size(map); i++) {
        const EcsdValue *value = ecsd_at(map, i);
        if (value != entities && value != fields && !is_list_of(value, ECSD_KIND_MAP)) {
            add_entry(&grid, ecsd_key_at(map, i), value, 0);
        }
    }
    bool printed = grid.cells.size > 0;
    grid_print(&grid);
    for (size_t i = 0; i < ecsd_size(map); i++) {
        const EcsdValue *value = ecsd_at(map, i);
        if (value == entities) {
            putchar('\n');
            print_entities(fields, entities, ecsd_text_is(ecsd_key_at(map, i), "slices"));
        } else if (value != fields && is_list_of(value, ECSD_KIND_MAP)) {
            fputs(printed ? "\n" : "", stdout);
            printed = true;
            display_result(ecsd_key_at(map, i));
            print_records(value, 2);
        }
    }
}

// Whether a list holds maps of one kind, unlike the results of most batches.
static bool is_table(const EcsdValue *list) {
    msgpack_object_str first_key = result_text(ecsd_key_at(ecsd_at(list, 0), 0));
    for (size_t i = 0; i < ecsd_size(list); i++) {
        const EcsdValue *item = ecsd_at(list, i);
        if (!result_find_text(item, first_key) || entities_of(item) || ecsd_get(item, "data")) {
            return false;
        }
    }
    return is_list_of(list, ECSD_KIND_MAP);
}

void display_result(const EcsdValue *result) {
    if (ecsd_kind(result) == ECSD_KIND_NIL) {
        puts("ok");
    } else if (ecsd_kind(result) == ECSD_KIND_MAP) {
        print_map(result);
    } else if (ecsd_kind(result) != ECSD_KIND_LIST) {
        Grid grid = grid_with(1);
        write_value(&grid, result);
        grid_end_cell(&grid);
        grid_print(&grid);
    } else if (is_table(result)) {
        print_records(result, 0);
    } else {
        for (size_t i = 0; i < ecsd_size(result); i++) {
            bool apart = i > 0 && (ecsd_kind(ecsd_at(result, i)) == ECSD_KIND_MAP ||
                                   ecsd_kind(ecsd_at(result, i - 1)) == ECSD_KIND_MAP);
            fputs(apart ? "\n" : "", stdout);
            display_result(ecsd_at(result, i));
        }
    }
}

void display_delta(const EcsdValue *delta, const EcsdValue *fields) {
    printf("tick %" PRIu64 "\n", ecsd_uint(ecsd_get(delta, "tick")));
    if (ecsd_size(ecsd_get(delta, "left")) > 0) {
        fputs("left ", stdout);
        display_result(ecsd_get(delta, "left"));
    }
    static const char *const PARTS[] = {"entered", "changed"};
    for (size_t i = 0; i < sizeof PARTS / sizeof *PARTS; i++) {
        if (ecsd_size(ecsd_get(delta, PARTS[i])) > 0) {
            puts(PARTS[i]);
            print_entities(fields, ecsd_get(delta, PARTS[i]), true);
        }
    }
}

void display_json(const EcsdValue *result, const EcsdValue *fields) {
    JsonText json = {0};
    json_write_result(&json, result, fields);
    json_append(&json, "\n", 1);
    require_memory(!json.out_of_memory);
    fwrite(json.buffer.data, 1, json.buffer.size, stdout);
    free(json.buffer.data);
}
