// Staging what moves rows. An edit makes two passes over the set of its rows, each time taking
// together those that share a fate. The first changes no fate, so it can refuse; the second
// commits.
#include "server/store/staging.h"

#include <glib.h>

#include "server/store/fate.h"
#include "server/store/recording.h"

typedef struct Ruling {
    Fate before, after;
    Verdict verdict;
} Ruling;

typedef struct Judge {
    World *world;
    Arena *arena;
    const Edit *edit;
    const Selection *selection;
    RowSet rows;     // after the first pass, only the accepted ones
    size_t accepted; // counting repeats
    bool has_repeats;
    bool has_objection;         // to an entity that was named by id
    uint32_t fewest_chunk_rows; // among the tables that rows go to
    Ruling *rulings;            // a cache; zeroed entries hold VERDICT_NONE
    size_t ruling_mask;
} Judge;

static bool table_has(const World *world, TableId table, ComponentId component) {
    return archetype_has(table_archetype(world, table), component);
}

static Ruling rule(Judge *judge, Fate fate) {
    World *world = judge->world;
    const Edit *edit = judge->edit;
    Ruling ruling = {fate, fate, VERDICT_APPLY};
    if (fate.future == NO_TABLE) {
        ruling.verdict = edit->operation == OPERATION_DESPAWN ? VERDICT_REDUNDANT : VERDICT_DOOMED;
    } else if (edit->operation == OPERATION_DESPAWN) {
        ruling.after.future = NO_TABLE;
    } else if (edit->operation == OPERATION_CLEAR) {
        ruling.after.future = table_ensure(world, (ComponentList){0});
    } else if (edit->operation == OPERATION_REMOVE) {
        if (table_has(world, fate.future, edit->component)) {
            ruling.after.future =
                table_ensure_without(world, judge->arena, fate.future, edit->component);
        } else {
            bool had = table_has(world, fate.ever, edit->component);
            ruling.verdict = had ? VERDICT_REDUNDANT : VERDICT_LACKS;
        }
    } else if (table_has(world, fate.future, edit->component)) {
        ruling.verdict = edit->replace ? VERDICT_APPLY : VERDICT_HAS;
    } else {
        ruling.after.future = table_ensure_with(world, judge->arena, fate.future, edit->component);
        ruling.after.ever =
            fate.ever == fate.future
                ? ruling.after.future
                : table_ensure_with(world, judge->arena, fate.ever, edit->component);
        judge->fewest_chunk_rows =
            MIN(judge->fewest_chunk_rows, table_archetype(world, ruling.after.future)->chunk_rows);
    }
    return ruling;
}

static inline const Ruling *ruling_for(Judge *judge, Fate fate) {
    Ruling *ruling = &judge->rulings[(fate.future * 2 - fate.ever) & judge->ruling_mask];
    if (ruling->verdict == VERDICT_NONE || !fate_equal(ruling->before, fate)) {
        *ruling = rule(judge, fate);
    }
    return ruling;
}

// Calls `visit` for the judge's rows, a word's rows that share a fate at a time.
static inline void for_each_ruling(Judge *judge, void (*visit)(Judge *judge, RowWord rows,
                                                               const Ruling *ruling)) {
    for (size_t i = 0; i < judge->selection->chunk_count; i++) {
        ChunkId chunk = judge->selection->chunks[i];
        const RowBits *bits = row_set_bits(&judge->rows, chunk);
        for (uint64_t used = bits->used; used != 0;) {
            uint32_t word = take_lowest_bit(&used);
            for (uint64_t left = bits->words[word]; left != 0;) {
                RowWord rows = {row_ref(chunk, word * 64), left};
                Fate fate = fate_of_rows(judge->world, &rows);
                visit(judge, rows, ruling_for(judge, fate));
                left &= ~rows.bits;
            }
        }
    }
}

static void drop_rows(Judge *judge, RowWord rows) {
    row_set_bits(&judge->rows, row_chunk(rows.first))->words[row_in_chunk(rows.first) / 64] &=
        ~rows.bits;
}

static bool is_strict(const Judge *judge) {
    return judge->selection->is_by_id && !judge->edit->is_lenient;
}

static void judge_rows(Judge *judge, RowWord rows, const Ruling *ruling) {
    if (ruling->verdict != VERDICT_APPLY) {
        drop_rows(judge, rows);
        judge->accepted -= (size_t)__builtin_popcountl(rows.bits);
        judge->has_objection |= ruling->verdict != VERDICT_REDUNDANT && is_strict(judge);
    }
}

static void commit_rows(Judge *judge, RowWord rows, const Ruling *ruling) {
    fate_set_rows(judge->world, rows, ruling->after);
}

// Goes through a list of ids in order, to count its repeats or to find its first error.
static bool judge_in_order(Judge *judge, Error *err) {
    const Selection *selection = judge->selection;
    RowSet seen = row_set_new(judge->arena, selection);
    judge->accepted = 0;
    judge->has_repeats = false;
    for (size_t s = 0; s < selection->span_count; s++) {
        for (uint32_t i = 0; i < selection->spans[s].count; i++) {
            RowRef row = span_row(selection->spans[s], i);
            const Ruling *ruling = ruling_for(judge, fate_of_row(judge->world, row));
            if (row_set_add(&seen, row)) {
                // Every operation leaves the same fate after one time as after two.
                ruling = ruling_for(judge, ruling->after);
                judge->has_repeats |= ruling->verdict == VERDICT_APPLY;
            }
            if (ruling->verdict > VERDICT_REDUNDANT && is_strict(judge)) {
                return staging_refuse(judge->world, entity_in_row(judge->world, row),
                                      (Part){judge->edit->component, 0}, ruling->verdict, err);
            }
            judge->accepted += ruling->verdict == VERDICT_APPLY;
        }
    }
    return true;
}

static bool judge_selection(Judge *judge, Error *err) {
    judge->rows = row_set_of(judge->arena, judge->selection, &judge->has_repeats);
    judge->accepted = judge->selection->count;
    for_each_ruling(judge, judge_rows);
    return (!judge->has_repeats && !judge->has_objection) || judge_in_order(judge, err);
}

static size_t added_bytes(const Judge *judge) {
    const Edit *edit = judge->edit;
    return edit->operation == OPERATION_ADD
               ? judge->accepted * schema_get(&judge->world->schema, edit->component)->bytes
               : 0;
}

static bool admit_edit(const Judge *judge, Error *err) {
    World *world = judge->world;
    Operation operation = judge->edit->operation;
    size_t bytes = recording_bytes(judge->edit, judge->accepted) + added_bytes(judge);
    // These two free memory, and each can be staged only once, so a full daemon still takes them.
    bool frees = operation == OPERATION_DESPAWN || operation == OPERATION_REMOVE;
    return (operation == OPERATION_DESPAWN ||
            staging_check_room(world, judge->accepted / judge->fewest_chunk_rows, err)) &&
           (frees || pool_admit(world->pool, DEMAND_GROWTH, bytes, err));
}

// A byte for each selected row, or NULL if all were accepted. It uses up the judge's set.
static const uint8_t *list_accepted(Judge *judge) {
    const Selection *selection = judge->selection;
    if (judge->accepted == selection->count) {
        return NULL;
    }
    uint8_t *accepted = ARENA_NEW(judge->arena, uint8_t, selection->count);
    for (size_t s = 0, index = 0; s < selection->span_count; s++) {
        for (uint32_t i = 0; i < selection->spans[s].count; i++) {
            RowRef row = span_row(selection->spans[s], i);
            accepted[index++] = row_set_has(&judge->rows, row);
            if (!judge->has_repeats) {
                drop_rows(judge, (RowWord){row, 1ULL << row % 64});
            }
        }
    }
    return accepted;
}

bool stage_table_edit(World *world, Arena *arena, const Selection *selection, const Edit *edit,
                      size_t *count, Error *err) {
    // Room for a ruling for each table, unless there are fewer rows than that.
    size_t rulings =
        (size_t)1 << g_bit_storage(MIN(selection->count, world->tables.table_ids.bound));
    Judge judge = {world,
                   arena,
                   edit,
                   selection,
                   .fewest_chunk_rows = CHUNK_ROWS,
                   .rulings = ARENA_ZEROED(arena, Ruling, rulings),
                   .ruling_mask = rulings - 1};
    TablesMark mark = tables_mark(world);
    if (!judge_selection(&judge, err) || (judge.accepted > 0 && !admit_edit(&judge, err))) {
        tables_rewind(world, mark);
        return false;
    }
    *count = judge.accepted;
    if (judge.accepted > 0) {
        for_each_ruling(&judge, commit_rows);
        StagedCommand *command =
            record_selection(world, edit, selection, list_accepted(&judge), judge.accepted);
        command->has_repeats = judge.has_repeats;
        if (edit->operation == OPERATION_CLEAR) {
            stage_clear_attachments(world, staged_ids(command), command->count);
        }
    }
    if (added_bytes(&judge) > 0) {
        staged_reserve(world, added_bytes(&judge));
        world->staged.chunk_share += judge.accepted * (CHUNK_ROWS / judge.fewest_chunk_rows - 1);
    }
    return true;
}
