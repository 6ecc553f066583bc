#include "server/watch/difference.h"

#include <glib.h>

#include "server/watch/row_list.h"

#define WORD_ROWS 64
#define MASK_BITS 64

typedef struct Comparison {
    Arena *arena;
    const Reader *before, *after;
    RowList departed, arrived; // the rows, before and after, that are not in place
    RowList entered;
    RowList changed[MOST_CHANGE_GROUPS];
    Difference *difference;
} Comparison;

static bool is_same_cell(const Cell *a, const Cell *b) {
    return a == b || text_equal(cell_text(a), cell_text(b));
}

static inline uint64_t compare_bytes(const char *a, const char *b, uint32_t rows, size_t bytes) {
    uint64_t differing = 0;
    for (uint32_t row = 0; row < rows; row++) {
        differing |= (uint64_t)(memcmp(a + row * bytes, b + row * bytes, bytes) != 0) << row;
    }
    return differing;
}

// Of the 64 rows from `a` and from `b`, those among `rows` whose values differ in any bit.
static uint64_t compare_values(const Field *field, const char *a, const char *b, uint64_t rows) {
    if (rows == 0) {
        return 0;
    }
    uint32_t count = WORD_ROWS - (uint32_t)__builtin_clzll(rows);
    if (memcmp(a, b, (size_t)count * field->bytes) == 0) {
        return 0;
    }
    if (field->holds_cells) {
        for (uint32_t row = 0; row < count; row++) {
            if (rows >> row & 1 && is_same_cell(((Cell **)a)[row], ((Cell **)b)[row])) {
                rows &= ~(1ULL << row);
            }
        }
        return rows;
    }
    // With a constant size, memcmp is a few instructions.
    switch (field->bytes) {
    case 4:
        return rows & compare_bytes(a, b, count, 4);
    case 8:
        return rows & compare_bytes(a, b, count, 8);
    case 12:
        return rows & compare_bytes(a, b, count, 12);
    default:
        return rows & compare_bytes(a, b, count, field->bytes);
    }
}

// The same for the rows from `first` of two columns.
static uint64_t compare_in_place(const Column *a, const Column *b, RowRef first, uint64_t rows) {
    if (rows == 0 || column_block(a, first) == column_block(b, first)) {
        return 0;
    }
    return compare_values(a->field, column_value(a, first), column_value(b, first), rows);
}

// Which of the 64 rows from `first` have the column.
static uint64_t rows_with(const NamedColumn *named, RowRef first) {
    if (named->present == NULL) {
        return column_block(&named->column, first) != NULL ? UINT64_MAX : 0;
    }
    const RowBits *bits = row_set_bits(named->present, row_chunk(first));
    return bits != NULL ? bits->words[row_in_chunk(first) / WORD_ROWS] : 0;
}

static RowList *ensure_group(Comparison *comparison, ColumnMask columns) {
    Difference *difference = comparison->difference;
    size_t group = 0;
    while (group < difference->group_count && difference->changed[group].columns != columns) {
        group++;
    }
    if (group >= MOST_CHANGE_GROUPS - 1) {
        group = MOST_CHANGE_GROUPS - 1;
        columns = UINT64_MAX;
    }
    if (group == difference->group_count) {
        difference->changed[difference->group_count++].columns = columns;
        comparison->changed[group] = (RowList){.arena = comparison->arena};
    }
    return &comparison->changed[group];
}

// Sorts 64 rows into groups. `changed` has, for each bit of a ColumnMask, the rows that changed.
static void add_changed(Comparison *comparison, RowRef first, const uint64_t *changed,
                        size_t bits) {
    uint64_t unsorted = 0;
    for (size_t bit = 0; bit < bits; bit++) {
        unsorted |= changed[bit];
    }
    while (unsorted != 0) {
        uint64_t lowest = unsorted & -unsorted;
        uint64_t alike = unsorted;
        ColumnMask columns = 0;
        for (size_t bit = 0; bit < bits; bit++) {
            columns |= changed[bit] & lowest ? column_bit(bit) : 0;
            alike &= changed[bit] & lowest ? changed[bit] : ~changed[bit];
        }
        row_list_add(ensure_group(comparison, columns), first, alike);
        unsorted &= ~alike;
    }
}

// Compares those of 64 rows that are in both snapshots. Returns the ones that are in place.
static uint64_t compare_word(Comparison *comparison, RowRef first, uint64_t rows) {
    const Reader *before = comparison->before;
    const Reader *after = comparison->after;
    rows &= ~compare_in_place(&before->ids, &after->ids, first, rows);
    for (size_t i = 0; i < after->column_count; i++) {
        rows &= ~(rows_with(&before->columns[i], first) ^ rows_with(&after->columns[i], first));
    }
    uint64_t changed[MASK_BITS];
    for (size_t i = 0; i < after->column_count; i++) {
        const NamedColumn *named = &after->columns[i];
        uint64_t differing = compare_in_place(&before->columns[i].column, &named->column, first,
                                              rows & rows_with(named, first));
        changed[i % MASK_BITS] = differing | (i < MASK_BITS ? 0 : changed[i % MASK_BITS]);
    }
    add_changed(comparison, first, changed, MIN(after->column_count, MASK_BITS));
    return rows;
}

static bool shares_blocks(const Comparison *comparison, RowRef first) {
    const Reader *before = comparison->before;
    const Reader *after = comparison->after;
    bool is_shared = column_block(&before->ids, first) == column_block(&after->ids, first);
    for (size_t i = 0; is_shared && i < after->column_count; i++) {
        is_shared = column_block(&before->columns[i].column, first) ==
                    column_block(&after->columns[i].column, first);
    }
    return is_shared;
}

// Either may be NULL, for no rows.
static void compare_chunk(Comparison *comparison, ChunkId chunk, const RowBits *old,
                          const RowBits *new) {
    static const RowBits NONE;
    bool is_shared = old != NULL && new != NULL &&shares_blocks(comparison, row_ref(chunk, 0));
    old = old != NULL ? old : &NONE;
    new = new != NULL ? new : &NONE;
    for (uint64_t words = old->used | new->used; words != 0;) {
        uint32_t word = take_lowest_bit(&words);
        RowRef first = row_ref(chunk, word * WORD_ROWS);
        uint64_t had = old->words[word];
        uint64_t has = new->words[word];
        uint64_t in_place = had & has;
        if (in_place != 0 && !is_shared) {
            in_place = compare_word(comparison, first, in_place);
        }
        if (in_place != (had | has)) {
            row_list_add(&comparison->departed, first, had & ~in_place);
            row_list_add(&comparison->arrived, first, has & ~in_place);
        }
    }
}

static bool has_column(const NamedColumn *named, RowRef row) {
    return rows_with(named, row - row % WORD_ROWS) >> row % WORD_ROWS & 1;
}

// Compares an entity's old row with its new one. Returns false if they have different columns.
static bool compare_moved(Comparison *comparison, RowRef from, RowRef to) {
    ColumnMask columns = 0;
    for (size_t i = 0; i < comparison->after->column_count; i++) {
        const NamedColumn *old = &comparison->before->columns[i];
        const NamedColumn *new = &comparison->after->columns[i];
        if (has_column(old, from) != has_column(new, to)) {
            return false;
        }
        if (has_column(new, to) &&
            compare_values(new->column.field, column_value(&old->column, from),
                           column_value(&new->column, to), 1)) {
            columns |= column_bit(i);
        }
    }
    if (columns != 0) {
        row_list_add(ensure_group(comparison, columns), to, 1);
    }
    return true;
}

// The rows that departed, and a hash table of their places among them, counted from 1.
typedef struct Departures {
    Entity *ids; // 0 once the entity is found again
    RowRef *rows;
    uint32_t *places;
    unsigned shift;
} Departures;

static uint32_t *find_place(const Departures *departures, Entity entity) {
    size_t mask = UINT64_MAX >> departures->shift;
    size_t bucket = entity * 0x9e3779b97f4a7c15 >> departures->shift;
    while (departures->places[bucket] != 0 &&
           departures->ids[departures->places[bucket] - 1] != entity) {
        bucket = (bucket + 1) & mask;
    }
    return &departures->places[bucket];
}

static Departures index_departures(Arena *arena, const Selection *departed, Entity *ids) {
    unsigned bits = g_bit_storage(departed->count) + 1;
    Departures departures = {ids, ARENA_NEW(arena, RowRef, departed->count),
                             ARENA_ZEROED(arena, uint32_t, (size_t)1 << bits), 64 - bits};
    uint32_t count = 0;
    for (const Span *span = departed->spans; count < departed->count; span++) {
        for (uint32_t i = 0; i < span->count; i++, count++) {
            departures.rows[count] = span_row(*span, i);
            *find_place(&departures, ids[count]) = count + 1;
        }
    }
    return departures;
}

// Takes the entities that only moved out of `ids`, and returns the rows of those that entered.
static Selection join(Comparison *comparison, const Selection *departed, Entity *ids,
                      const Selection *arrived) {
    Departures departures = index_departures(comparison->arena, departed, ids);
    for (size_t s = 0; s < arrived->span_count; s++) {
        for (uint32_t i = 0; i < arrived->spans[s].count; i++) {
            RowRef row = span_row(arrived->spans[s], i);
            uint32_t place =
                *find_place(&departures, entity_at(column_value(&comparison->after->ids, row), 0));
            if (place != 0 && compare_moved(comparison, departures.rows[place - 1], row)) {
                ids[place - 1] = 0;
            } else {
                row_list_add(&comparison->entered, row, 1);
            }
        }
    }
    return row_list_finish(&comparison->entered);
}

static void settle_displaced(Comparison *comparison) {
    Difference *difference = comparison->difference;
    Selection departed = row_list_finish(&comparison->departed);
    Selection arrived = row_list_finish(&comparison->arrived);
    difference->left =
        arena_take(comparison->arena,
                   column_list_ids(comparison->arena->pool, &comparison->before->ids, &departed));
    Entity *ids = (Entity *)block_data(difference->left);
    difference->entered = departed.count > 0 && arrived.count > 0
                              ? join(comparison, &departed, ids, &arrived)
                              : arrived;
    for (size_t i = 0; i < departed.count; i++) {
        ids[difference->left_count] = ids[i];
        difference->left_count += ids[i] != 0;
    }
}

bool snapshots_are_comparable(const Snapshot *before, const Snapshot *after) {
    bool is_same =
        !snapshot_is_forgotten(before) && before->reader.column_count == after->reader.column_count;
    for (size_t i = 0; is_same && i < after->reader.column_count; i++) {
        const NamedColumn *old = &before->reader.columns[i];
        const NamedColumn *new = &after->reader.columns[i];
        is_same = text_equal(old->name, new->name) &&
                  old->column.field->dtype ==
                      new->column.field->dtype &&shape_equal(&old->column.field->shape,
                                                             &new->column.field->shape);
    }
    return is_same;
}

Difference difference_find(Arena *arena, const Snapshot *before, const Snapshot *after) {
    if (!snapshots_are_comparable(before, after)) {
        Block *left = arena_take(arena, snapshot_list_ids(before));
        return (Difference){left, left->bytes / sizeof(Entity), .entered = after->reader.selection};
    }
    Difference difference = {0};
    RowList empty = {.arena = arena};
    Comparison comparison = {arena, &before->reader, &after->reader,           empty,
                             empty, empty,           .difference = &difference};
    const Selection *old = &before->reader.selection;
    const Selection *new = &after->reader.selection;
    for (const ChunkId *chunk = new->chunks; chunk < new->chunks + new->chunk_count; chunk++) {
        compare_chunk(&comparison, *chunk, snapshot_chunk(before, *chunk),
                      snapshot_chunk(after, *chunk));
    }
    for (const ChunkId *chunk = old->chunks; chunk < old->chunks + old->chunk_count; chunk++) {
        if (snapshot_chunk(after, *chunk) == NULL) {
            compare_chunk(&comparison, *chunk, snapshot_chunk(before, *chunk), NULL);
        }
    }
    settle_displaced(&comparison);
    for (size_t group = 0; group < difference.group_count; group++) {
        difference.changed[group].rows = row_list_finish(&comparison.changed[group]);
    }
    return difference;
}
