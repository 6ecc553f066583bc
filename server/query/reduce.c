#include "server/query/reduce.h"

#include "server/expr/fold.h"
#include "server/query/keys.h"
#include "server/store/value.h"

#define REMEMBERED_GROUPS 1024
// What GLib's table and the list of groups take for each.
#define GROUP_OVERHEAD_BYTES 48

static size_t value_bytes(const Result *result) {
    return result->reducer > REDUCE_COUNT ? (type_row_bytes(&result->type) + 7) / 8 * 8 : 0;
}

// A result that has values to combine.
typedef struct Accumulator {
    Fold fold;
    size_t offset; // in Totals.values
    char *running; // the fold's totals, for each thread
} Accumulator;

typedef struct Reduction {
    Arena *arena;
    Accumulator *accumulators;
    size_t count;
    size_t totals_bytes;
    Totals **by_task;
} Reduction;

static Reduction reduction_new(const Run *run) {
    const Program *program = run->program;
    Arena *arena = run->scope->arena;
    Reduction reduction = {arena,
                           .accumulators = ARENA_NEW(arena, Accumulator, program->results->len)};
    size_t offset = 0;
    for (size_t i = 0; i < program->results->len; i++) {
        const Result *result = program_result(program, i);
        if (value_bytes(result) > 0) {
            reduction.accumulators[reduction.count++] =
                (Accumulator){.fold = fold_new(program, result), .offset = offset};
            offset += value_bytes(result);
        }
    }
    reduction.totals_bytes = sizeof(Totals) + offset;
    return reduction;
}

static Totals *totals_new(const Reduction *reduction) {
    Totals *totals = arena_allocate_zeroed(reduction->arena, reduction->totals_bytes);
    for (size_t i = 0; i < reduction->count; i++) {
        const Accumulator *next = &reduction->accumulators[i];
        fold_reset(&next->fold, totals->values + next->offset, 1);
    }
    return totals;
}

static void add_tile(void *context, const Tile *tile) {
    const Reduction *reduction = context;
    for (size_t i = 0; i < reduction->count; i++) {
        const Accumulator *next = &reduction->accumulators[i];
        const Fold *fold = &next->fold;
        char *running = next->running + tile->thread * fold_bytes(fold);
        if (tile->starts_task) {
            fold_reset(fold, running, fold->totals);
        }
        fold_add_rows(fold, running, interpreter_output(tile->interpreter, fold->result->value),
                      tile->rows.count);
        if (tile->ends_task) {
            fold_finish(fold, running);
            memcpy(reduction->by_task[tile->task]->values + next->offset, running, fold->row_bytes);
        }
    }
}

bool reduce_all(Run *run, Totals **totals, Error *err) {
    Reduction reduction = reduction_new(run);
    size_t bytes = (run->task_count + 1) * reduction.totals_bytes;
    for (size_t i = 0; i < reduction.count; i++) {
        bytes += run->threads * fold_bytes(&reduction.accumulators[i].fold);
    }
    if (!pool_admit(reduction.arena->pool, DEMAND_SCRATCH, bytes, err)) {
        return false;
    }
    for (size_t i = 0; i < reduction.count; i++) {
        Accumulator *next = &reduction.accumulators[i];
        next->running = arena_allocate(reduction.arena, run->threads * fold_bytes(&next->fold));
    }
    reduction.by_task = ARENA_NEW(reduction.arena, Totals *, run->task_count);
    for (size_t task = 0; task < run->task_count; task++) {
        reduction.by_task[task] = totals_new(&reduction);
    }
    run_tiles(run, add_tile, &reduction);
    *totals = totals_new(&reduction);
    (*totals)->count = run->selected;
    for (size_t task = 0; task < run->task_count; task++) {
        for (size_t i = 0; i < reduction.count; i++) {
            const Accumulator *next = &reduction.accumulators[i];
            fold_merge(&next->fold, (*totals)->values + next->offset,
                       reduction.by_task[task]->values + next->offset);
        }
    }
    return true;
}

typedef struct Grouping {
    Reduction reduction;
    const Result *key;
    size_t key_bytes;
    GHashTable *by_key; // Text * to Totals *
    // Most keys are one word (a number, or a cell's address), and few, so they rarely get further.
    struct {
        uint64_t word;
        Totals *group;
    } remembered[REMEMBERED_GROUPS];
    Error *err;
    bool has_failed;
} Grouping;

// NULL once there is no room for another.
static Totals *ensure_group(Grouping *grouping, const char *key) {
    Reduction *reduction = &grouping->reduction;
    bool is_text = grouping->key->type.dtype == ECSD_STR;
    Text bytes = is_text ? cell_text(*(Cell *const *)key) : (Text){key, grouping->key_bytes};
    Totals *group = g_hash_table_lookup(grouping->by_key, &bytes);
    if (group != NULL) {
        return group;
    }
    size_t demand = reduction->totals_bytes + bytes.size +
                    (size_t)g_hash_table_size(grouping->by_key) * GROUP_OVERHEAD_BYTES;
    if (!pool_admit(reduction->arena->pool, DEMAND_SCRATCH, demand, grouping->err)) {
        grouping->has_failed = true;
        return NULL;
    }
    group = totals_new(reduction);
    group->key = arena_copy_text(reduction->arena, bytes);
    g_hash_table_insert(grouping->by_key, &group->key, group);
    return group;
}

static inline Totals *group_of(Grouping *grouping, const char *key) {
    uint64_t word = 0;
    if (grouping->key_bytes > sizeof word) {
        return ensure_group(grouping, key);
    }
    copy_value_bytes((char *)&word, key, grouping->key_bytes);
    size_t place = ((word ^ word >> 32) * 0x9e3779b97f4a7c15 >> 32) % REMEMBERED_GROUPS;
    if (grouping->remembered[place].group == NULL || grouping->remembered[place].word != word) {
        grouping->remembered[place].word = word;
        grouping->remembered[place].group = ensure_group(grouping, key);
    }
    return grouping->remembered[place].group;
}

static void add_tile_to_groups(void *context, const Tile *tile) {
    Grouping *grouping = context;
    const Interpreter *interpreter = tile->interpreter;
    const uint8_t *selected = interpreter_output(interpreter, interpreter->program->selected);
    const char *keys = interpreter_output(interpreter, grouping->key->value);
    Totals *groups[MAX_TILE_ROWS];
    uint32_t rows[MAX_TILE_ROWS];
    size_t count = 0;
    for (uint32_t row = 0; row < tile->rows.count && !grouping->has_failed; row++) {
        bool counts = selected == NULL || selected[row];
        Totals *group = counts ? group_of(grouping, keys + row * grouping->key_bytes) : NULL;
        if (group != NULL) {
            group->count++;
            groups[count] = group;
            rows[count++] = row;
        }
    }
    for (size_t i = 0; i < grouping->reduction.count; i++) {
        const Accumulator *next = &grouping->reduction.accumulators[i];
        const char *values = interpreter_output(interpreter, next->fold.result->value);
        for (size_t j = 0; j < count; j++) {
            fold_merge(&next->fold, groups[j]->values + next->offset,
                       values + rows[j] * next->fold.row_bytes);
        }
    }
}

static int compare_groups(const void *left, const void *right, void *context) {
    const Type *type = context;
    Text a = (*(Totals *const *)left)->key;
    Text b = (*(Totals *const *)right)->key;
    if (type->dtype == ECSD_STR) {
        return key_compare_texts(a, b);
    }
    for (size_t i = 0; i < shape_elements(&type->shape); i++) {
        uint64_t a_rank = key_rank(type->dtype, a.data, i);
        uint64_t b_rank = key_rank(type->dtype, b.data, i);
        if (a_rank != b_rank) {
            return a_rank < b_rank ? -1 : 1;
        }
    }
    return 0;
}

static const Result *key_of(const Program *program) {
    return program_result(program, program->results->len - 1);
}

bool reduce_groups(Run *run, Totals ***groups, size_t *count, Error *err) {
    g_autoptr(GHashTable) by_key = g_hash_table_new(text_key_hash, text_key_equal);
    Type type = key_of(run->program)->type;
    Grouping grouping = {reduction_new(run), key_of(run->program), type_row_bytes(&type), by_key,
                         .err = err};
    run_in_order(run);
    run_tiles(run, add_tile_to_groups, &grouping);
    if (grouping.has_failed) {
        return false;
    }
    *groups = ARENA_NEW(run->scope->arena, Totals *, g_hash_table_size(by_key));
    *count = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, by_key);
    for (void *group = NULL; g_hash_table_iter_next(&iterator, NULL, &group);) {
        (*groups)[(*count)++] = group;
    }
    g_qsort_with_data((void *)*groups, (int)*count, sizeof **groups, compare_groups, &type);
    return true;
}

static void pack_result(msgpack_packer *packer, const Result *result, uint64_t count, void *value) {
    Reducer reducer = result->reducer;
    if (reducer == REDUCE_COUNT) {
        msgpack_pack_uint64(packer, count);
        return;
    }
    if (count == 0 && (reducer == REDUCE_MIN || reducer == REDUCE_MAX || reducer == REDUCE_MEAN)) {
        msgpack_pack_nil(packer);
        return;
    }
    for (size_t i = 0; reducer == REDUCE_MEAN && i < shape_elements(&result->type.shape); i++) {
        ((double *)value)[i] /= (double)count;
    }
    value_pack(packer, result->type.dtype, &result->type.shape, value);
}

void totals_pack(msgpack_packer *packer, const Program *program, const Text *names, size_t count,
                 Totals *totals) {
    msgpack_pack_map(packer, count);
    for (size_t i = 0, offset = 0; i < count; offset += value_bytes(program_result(program, i++))) {
        pack_text(packer, names[i]);
        pack_result(packer, program_result(program, i), totals->count, totals->values + offset);
    }
}

void totals_pack_key(msgpack_packer *packer, const Program *program, const Totals *totals) {
    const Type *type = &key_of(program)->type;
    if (type->dtype == ECSD_STR) {
        pack_text(packer, totals->key);
    } else {
        value_pack(packer, type->dtype, &type->shape, totals->key.data);
    }
}
