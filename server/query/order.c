// Candidates collect in a buffer. When it fills, it is sorted and cut to the rows wanted, and from
// then on only a row that beats the last of those is a candidate. If all are wanted, it never
// fills.
#include "server/query/order.h"

#include <math.h>

#include "server/query/keys.h"
#include "server/query/run.h"

enum {
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS,
    FEW_ENTRIES = 256,
};

typedef struct Entry {
    union {
        uint64_t rank; // already reversed if the order is descending
        const Cell *text;
    };
    RowRef row;
    bool has_no_key;
} Entry;

typedef struct Sorter {
    const Result *key;
    bool descending;
    Entry *entries, *spare;
    size_t count, capacity, wanted;
    Entry bar; // what a candidate must beat
    bool has_bar;
} Sorter;

static inline int compare_entries(const void *left, const void *right, void *context) {
    const Entry *a = left;
    const Entry *b = right;
    const Sorter *sorter = context;
    if (a->has_no_key || b->has_no_key) {
        return a->has_no_key - b->has_no_key;
    }
    if (sorter->key->type.dtype != ECSD_STR) {
        return (a->rank > b->rank) - (a->rank < b->rank);
    }
    return sorter->descending ? key_compare_texts(cell_text(b->text), cell_text(a->text))
                              : key_compare_texts(cell_text(a->text), cell_text(b->text));
}

// Past the rank's last digit comes whether there is a key at all.
static inline size_t digit_of(const Entry *entry, unsigned shift) {
    return shift < 64 ? entry->rank >> shift & (DIGITS - 1) : entry->has_no_key;
}

static void sort_by_digit(Sorter *sorter, unsigned shift) {
    uint32_t places[DIGITS] = {0};
    for (size_t i = 0; i < sorter->count; i++) {
        places[digit_of(&sorter->entries[i], shift)]++;
    }
    for (uint32_t digit = 0, next = 0; digit < DIGITS; digit++) {
        uint32_t count = places[digit];
        places[digit] = next;
        next += count;
    }
    Entry *sorted = sorter->spare;
    for (size_t i = 0; i < sorter->count; i++) {
        sorted[places[digit_of(&sorter->entries[i], shift)]++] = sorter->entries[i];
    }
    sorter->spare = sorter->entries;
    sorter->entries = sorted;
}

static void sort_by_rank(Sorter *sorter) {
    Entry differences = {0};
    for (size_t i = 0; i < sorter->count; i++) {
        differences.rank |= sorter->entries[i].rank ^ sorter->entries[0].rank;
        differences.has_no_key |= sorter->entries[i].has_no_key;
    }
    for (unsigned shift = 0; shift < 64 + DIGIT_BITS; shift += DIGIT_BITS) {
        if (digit_of(&differences, shift) != 0) {
            sort_by_digit(sorter, shift);
        }
    }
}

// Both sorts are stable.
static void sort_and_cut(Sorter *sorter) {
    if (sorter->key->type.dtype == ECSD_STR || sorter->count < FEW_ENTRIES) {
        g_qsort_with_data(sorter->entries, (int)sorter->count, sizeof(Entry), compare_entries,
                          sorter);
    } else {
        sort_by_rank(sorter);
    }
    sorter->count = MIN(sorter->count, sorter->wanted);
}

static void collect(void *context, const Tile *tile) {
    Sorter *sorter = context;
    if (sorter->count + tile->rows.count > sorter->capacity) {
        sort_and_cut(sorter);
        sorter->bar = sorter->entries[sorter->wanted - 1];
        sorter->has_bar = true;
    }
    EcsdDtype dtype = sorter->key->type.dtype;
    const void *keys = interpreter_output(tile->interpreter, sorter->key->value);
    const uint8_t *has_key =
        interpreter_output(tile->interpreter, tile->interpreter->program->selected);
    uint64_t reversal = sorter->descending ? UINT64_MAX : 0;
    for (uint32_t i = 0; i < tile->rows.count; i++) {
        Entry entry = {.row = span_row(tile->rows, i)};
        if ((has_key != NULL && !has_key[i]) ||
            (dtype == ECSD_FLOAT64 && isnan(((const double *)keys)[i]))) {
            entry.has_no_key = true;
        } else if (dtype == ECSD_STR) {
            entry.text = ((const Cell *const *)keys)[i];
        } else {
            entry.rank = key_rank(dtype, keys, i) ^ reversal;
        }
        if (!sorter->has_bar || compare_entries(&entry, &sorter->bar, sorter) < 0) {
            sorter->entries[sorter->count++] = entry;
        }
    }
}

bool order_rows(Scope *scope, Text key, bool descending, size_t wanted, Selection *selection,
                Error *err) {
    Program *program = NULL;
    if (!scope_compile(scope, selection, &(Section){SECTION_KEY, key}, 1, &program, err) ||
        !scope_check_fields(scope, selection, program, err)) {
        return false;
    }
    Sorter sorter = {.key = program_result(program, 0), .descending = descending};
    if (shape_elements(&sorter.key->type.shape) != 1) {
        return FAIL_AT(((Position){1, 1}), err,
                       "'order_by' needs one value for each entity, got %zu",
                       shape_elements(&sorter.key->type.shape));
    }
    sorter.wanted = MAX(MIN(wanted, selection->count), 1);
    sorter.capacity = MIN(selection->count, 2 * (sorter.wanted + MAX_TILE_ROWS));
    Run run;
    if (!pool_admit(scope->world->pool, DEMAND_SCRATCH, 2 * sorter.capacity * sizeof(Entry), err) ||
        !run_open(&run, scope, program, selection, err)) {
        return false;
    }
    sorter.entries = ARENA_NEW(scope->arena, Entry, sorter.capacity);
    sorter.spare = ARENA_NEW(scope->arena, Entry, sorter.capacity);
    run_in_order(&run);
    run_tiles(&run, collect, &sorter);
    sort_and_cut(&sorter);
    RowRef *rows = (RowRef *)sorter.spare;
    for (size_t i = 0; i < sorter.count; i++) {
        rows[i] = sorter.entries[i].row;
    }
    *selection = selection_of_rows(scope->arena, rows, MIN(sorter.count, wanted));
    return true;
}
