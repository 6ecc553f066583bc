// Staging what moves rows. An edit makes two passes over its selection. The first judges every row
// and changes no fate, so it can refuse; the second judges them again and commits.
#include "server/store/staging.h"

#include <glib.h>

#include "server/store/fate.h"
#include "server/store/recording.h"

#define REMEMBERED_RULINGS 64

typedef struct Ruling {
    Fate before, after;
    Verdict verdict;
} Ruling;

typedef struct Judge {
    World *world;
    Arena *arena;
    const Edit *edit;
    size_t accepted;
    bool has_repeats;
    uint32_t fewest_chunk_rows; // among the tables that rows go to
    uint64_t remembered;        // which of `rulings` are valid
    Ruling *rulings;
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
    unsigned place = (fate.future * 2 - fate.ever) % REMEMBERED_RULINGS;
    Ruling *ruling = &judge->rulings[place];
    if (!(judge->remembered >> place & 1) || ruling->before.future != fate.future ||
        ruling->before.ever != fate.ever) {
        *ruling = rule(judge, fate);
        judge->remembered |= 1ULL << place;
    }
    return ruling;
}

// Whether a span is all the living rows of a chunk, and they share a fate.
static bool shares_fate(const World *world, Span span) {
    ChunkId chunk = row_chunk(span.first);
    return span.rows == NULL && row_in_chunk(span.first) == 0 &&
           span.count == chunk_get(world, chunk)->count &&
           fates_of_chunk(world, chunk)->rows == NULL;
}

static bool judge_selection(Judge *judge, const Selection *selection, Error *err) {
    bool may_repeat = selection->is_by_id && selection->count > 1;
    RowSet seen = may_repeat ? row_set_new(judge->arena, selection) : (RowSet){0};
    for (size_t s = 0; s < selection->span_count; s++) {
        Span span = selection->spans[s];
        uint32_t step = !may_repeat && shares_fate(judge->world, span) ? span.count : 1;
        for (uint32_t i = 0; i < span.count; i += step) {
            RowRef row = span_row(span, i);
            const Ruling *ruling = ruling_for(judge, fate_of_row(judge->world, row));
            if (may_repeat && row_set_add(&seen, row)) {
                // Every operation leaves the same fate after one time as after two.
                ruling = ruling_for(judge, ruling->after);
                judge->has_repeats |= ruling->verdict == VERDICT_APPLY;
            }
            if (ruling->verdict == VERDICT_APPLY) {
                judge->accepted += step;
            } else if (ruling->verdict != VERDICT_REDUNDANT && selection->is_by_id &&
                       !judge->edit->is_lenient) {
                return staging_refuse(judge->world, entity_in_row(judge->world, row),
                                      (Part){judge->edit->component, 0}, ruling->verdict, err);
            }
        }
    }
    return true;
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

static void commit_selection(Judge *judge, const Selection *selection, Recording *recording) {
    World *world = judge->world;
    for (size_t s = 0, first = 0; s < selection->span_count; first += selection->spans[s++].count) {
        Span span = selection->spans[s];
        bool at_once = shares_fate(world, span);
        uint32_t step = at_once ? span.count : 1;
        for (uint32_t i = 0; i < span.count; i += step) {
            RowRef row = span_row(span, i);
            const Ruling *ruling = ruling_for(judge, fate_of_row(world, row));
            if (ruling->verdict != VERDICT_APPLY) {
                continue;
            }
            if (at_once) {
                fate_set_chunk(world, row_chunk(row), ruling->after);
            } else {
                fate_set_row(world, row, ruling->after);
            }
            recording_add(recording, selection_ids_at(world, selection, first + i, row), first + i,
                          step);
        }
    }
    recording_flush(recording);
}

bool stage_table_edit(World *world, Arena *arena, const Selection *selection, const Edit *edit,
                      size_t *count, Error *err) {
    Judge judge = {world, arena, edit, .fewest_chunk_rows = CHUNK_ROWS,
                   .rulings = ARENA_NEW(arena, Ruling, REMEMBERED_RULINGS)};
    TablesMark mark = tables_mark(world);
    if (!judge_selection(&judge, selection, err) ||
        (judge.accepted > 0 && !admit_edit(&judge, err))) {
        tables_rewind(world, mark);
        return false;
    }
    *count = judge.accepted;
    if (judge.accepted > 0) {
        Recording recording = recording_start(world, edit, judge.accepted);
        recording.command->has_repeats = judge.has_repeats;
        commit_selection(&judge, selection, &recording);
        if (edit->operation == OPERATION_CLEAR) {
            stage_clear_attachments(world, recording.ids, recording.count);
        }
    }
    if (added_bytes(&judge) > 0) {
        staged_reserve(world, added_bytes(&judge));
        world->staged.chunk_share += judge.accepted * (CHUNK_ROWS / judge.fewest_chunk_rows - 1);
    }
    return true;
}
