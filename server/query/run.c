#include "server/query/run.h"

#include <inttypes.h>
#include <stdatomic.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "server/base/limits.h"
#include "server/query/others.h"
#include "server/query/terms.h"

// A task takes about as long as a few kernels over this many narrow rows.
#define TASK_BYTES (512 * KIB)
// Below this, the work is over before another thread has woken up.
#define PARALLEL_TASKS 6
// Each thread has this much for intermediate values outside the budget, so a full daemon can run
// ordinary programs.
#define FREE_SCRATCH_BYTES MIB

_Static_assert(MAX_TILE_ROWS <= CHUNK_ROWS, "a tile is part of a span");

// A log is replayed by these numbers, so they are part of the stored format.
static uint64_t next_random_key(Scope *scope) {
    const World *world = scope->world;
    uint64_t call = scope->is_in_tick ? UINT64_MAX : world->random_calls;
    const uint64_t counter[] = {world->seed, world->tick, call, scope->draws++};
    return XXH64(counter, sizeof counter, 0);
}

static const void *shared_value(Run *run, const Symbol *symbol) {
    Scope *scope = run->scope;
    const Block *arguments = scope->world->globals;
    if (symbol_is_fetcher(symbol)) {
        const Fetcher **fetcher = ARENA_NEW(scope->arena, const Fetcher *, 1);
        *fetcher = others_fetcher(scope, run->others, symbol);
        return (const void *)fetcher;
    }
    scope->has_read_time |= symbol->kind == SYMBOL_DT || symbol->kind == SYMBOL_TICK ||
                            symbol->kind == SYMBOL_RANDOM_KEY;
    switch (symbol->kind) {
    case SYMBOL_DT:
        return &scope->world->dt;
    case SYMBOL_TICK:
        return &scope->world->tick;
    case SYMBOL_RANDOM_KEY: {
        uint64_t *key = ARENA_NEW(scope->arena, uint64_t, 1);
        *key = next_random_key(scope);
        return key;
    }
    case SYMBOL_TEXT: {
        Cell **cell = ARENA_NEW(scope->arena, Cell *, 1);
        *cell =
            arena_new_cell(scope->arena, g_array_index(run->program->texts, Text, symbol->owner));
        return (const void *)cell;
    }
    case SYMBOL_PARAM:
        arguments = symbol->owner == OWNER_PARAMS ? scope->params : scope->filter_params;
        break;
    default:
        break;
    }
    return block_data(arguments_get(arguments, symbol->index)->value);
}

static bool open_field(const Run *run, const Binding *binding, Feed *feed, Error *err) {
    const Scope *scope = run->scope;
    const Selection *selection = run->selection;
    const Field *field = symbol_field(scope->world, &binding->symbol);
    feed->is_partial = binding->symbol.optional;
    if (binding->written) {
        return (feed->is_partial ? column_open_optional_writable : column_open_writable)(
            scope->world, scope->arena, selection, field, scope->is_in_tick, &feed->column, err);
    }
    feed->column = column_open_optional(scope->world, scope->arena, selection, field);
    return true;
}

static bool has_lists(const Selection *selection) {
    for (size_t s = 0; s < selection->span_count; s++) {
        if (selection->spans[s].rows != NULL) {
            return true;
        }
    }
    return false;
}

static size_t buffer_bytes(const Run *run, const Feed *feed) {
    return (run->tile_rows * feed->row_bytes + HEAP_ALIGNMENT - 1) / HEAP_ALIGNMENT *
           HEAP_ALIGNMENT;
}

static bool open_feeds(Run *run, Error *err) {
    Scope *scope = run->scope;
    bool gathers = has_lists(run->selection);
    for (size_t i = 0; i < run->program->bindings->len; i++) {
        const Binding *binding = program_binding(run->program, i);
        const Symbol *symbol = &binding->symbol;
        Feed *feed = &run->feeds[i];
        if (!symbol_is_column(symbol) || (!binding->read && !binding->written)) {
            continue;
        }
        feed->row_bytes = type_row_bytes(&symbol->type);
        if (symbol->kind == SYMBOL_ID) {
            feed->column =
                column_open_optional(scope->world, scope->arena, run->selection, &ID_FIELD);
        } else if (symbol->kind == SYMBOL_FIELD && !open_field(run, binding, feed, err)) {
            return false;
        }
        if (gathers || feed->is_partial || feed->column.field == NULL) {
            size_t bytes = run->threads * buffer_bytes(run, feed);
            if (!scope->is_in_tick && !pool_admit(scope->world->pool, DEMAND_SCRATCH, bytes, err)) {
                return false;
            }
            feed->buffers = arena_allocate(scope->arena, bytes);
        }
    }
    return true;
}

static void cut_tasks(Run *run) {
    const Selection *selection = run->selection;
    size_t row_cost = MAX(run->program->row_cost, 4);
    run->tasks = ARENA_NEW(run->scope->arena, RunTask, selection->span_count + 1);
    run->tasks[0] = (RunTask){0, 0};
    for (size_t s = 0, rows = 0; s < selection->span_count; s++) {
        rows += selection->spans[s].count;
        run->tile_rows = MAX(run->tile_rows, selection->spans[s].count);
        if ((rows - run->tasks[run->task_count].first_row) * row_cost >= TASK_BYTES ||
            s + 1 == selection->span_count) {
            run->tasks[++run->task_count] = (RunTask){s + 1, rows};
        }
    }
    run->tile_rows = MIN(run->tile_rows, run->program->tile_rows);
    bool is_large = run->task_count >= PARALLEL_TASKS;
    run->threads = is_large ? workers_threads(run->scope->engine->workers) : 1;
}

bool run_open(Run *run, Scope *scope, const Program *program, const Selection *selection,
              Error *err) {
    if (selection->count > LIMIT_PROGRAM_WORK / MAX(program->row_cost, 1)) {
        return FAIL(
            err, ECSD_LIMIT,
            "one run of a program computes at most %" PRIu64
            " bytes, and this computes %zu for each of %zu entities; run it for fewer at a time",
            LIMIT_PROGRAM_WORK, program->row_cost, selection->count);
    }
    size_t bindings = program->bindings->len;
    *run = (Run){
        .scope = scope,
        .program = program,
        .selection = selection,
        .others = scope->world,
        .feeds = ARENA_ZEROED(scope->arena, Feed, bindings),
        .shared = ARENA_ZEROED(scope->arena, const void *, bindings),
    };
    cut_tasks(run);
    if (!pool_admit(scope->world->pool, DEMAND_SCRATCH,
                    run->threads *
                        (program->scratch_bytes - MIN(program->scratch_bytes, FREE_SCRATCH_BYTES)),
                    err)) {
        return false;
    }
    // Others are seen as they were before the program. In a cascade they are seen as they are, and
    // then only one thread keeps that deterministic.
    if (others_are_written(program) && scope->cascade == 0) {
        run->others = world_retain_in(scope->arena, scope->world);
    } else if (others_are_written(program)) {
        run_in_order(run);
    }
    for (size_t i = 0; i < bindings; i++) {
        const Symbol *symbol = &program_binding(program, i)->symbol;
        run->shared[i] = symbol_is_column(symbol) ? NULL : shared_value(run, symbol);
    }
    Interpreter *own = &scope->engine->interpreters[0];
    interpreter_start(own, program, run->shared, run->tile_rows);
    return (scope->is_in_tick || interpreter_check(own, err)) && open_feeds(run, err);
}

// Gathers or scatters a list of rows, leaving out those that lack the field.
static void move_present_rows(const Feed *feed, Span rows, char *buffer, bool scatters) {
    for (uint32_t i = 0; i < rows.count; i++, buffer += feed->row_bytes) {
        if (column_block(&feed->column, rows.rows[i]) != NULL) {
            char *value = column_value(&feed->column, rows.rows[i]);
            copy_value_bytes(scatters ? value : buffer, scatters ? buffer : value, feed->row_bytes);
        }
    }
}

static const void *feed_tile(const Run *run, const Binding *binding, const Feed *feed,
                             const Tile *tile) {
    Span rows = tile->rows;
    const Symbol *symbol = &binding->symbol;
    char *buffer = feed->buffers + tile->thread * buffer_bytes(run, feed);
    if (symbol->kind == SYMBOL_HAS) {
        rows_have_part(run->scope->world, (Part){symbol->owner, 0}, rows, (uint8_t *)buffer);
    } else if (symbol->kind == SYMBOL_INPUT) {
        const char *values = run->scope->inputs.items[symbol->index].data;
        memcpy(buffer, values + tile->first * feed->row_bytes, rows.count * feed->row_bytes);
    } else if (rows.rows == NULL && column_block(&feed->column, rows.first) != NULL) {
        return column_value(&feed->column, rows.first);
    } else if (feed->is_partial) {
        memset(buffer, 0, rows.count * feed->row_bytes);
        if (rows.rows != NULL) {
            move_present_rows(feed, rows, buffer, false);
        }
    } else if (binding->read) {
        column_gather(&feed->column, rows, buffer);
    }
    return buffer;
}

static void scatter_tile(const Run *run, const Tile *tile) {
    for (size_t i = 0; i < run->program->bindings->len; i++) {
        const Feed *feed = &run->feeds[i];
        if (!program_binding(run->program, i)->written || feed->column.field->holds_cells) {
            continue;
        }
        char *buffer = tile->interpreter->slots[i];
        if (feed->is_partial) {
            move_present_rows(feed, tile->rows, buffer, true);
        } else {
            column_scatter(&feed->column, tile->rows,
                           &(FieldValues){feed->column.field, buffer, .each = true}, 0);
        }
    }
}

typedef struct Job {
    const Run *run;
    TileVisitor *visit;
    void *context;
    bool *is_started; // by thread
    atomic_size_t selected;
} Job;

// Returns how many of its rows are selected.
static size_t run_tile(const Job *job, Interpreter *interpreter, const Tile *tile) {
    const Run *run = job->run;
    for (size_t i = 0; i < run->program->bindings->len; i++) {
        if (run->feeds[i].row_bytes > 0) {
            interpreter_bind(
                interpreter, i,
                feed_tile(run, program_binding(run->program, i), &run->feeds[i], tile));
        }
    }
    interpreter_run(interpreter, tile->rows.count);
    if (tile->rows.rows != NULL) {
        scatter_tile(run, tile);
    }
    if (job->visit != NULL) {
        job->visit(job->context, tile);
    }
    return interpreter_count(interpreter, run->program->selected, tile->rows.count);
}

static void run_task(void *context, size_t task, size_t thread) {
    Job *job = context;
    const Run *run = job->run;
    Interpreter *interpreter = &run->scope->engine->interpreters[thread];
    if (thread > 0 && !job->is_started[thread]) {
        interpreter_start(interpreter, run->program, run->shared, run->tile_rows);
        job->is_started[thread] = true;
    }
    const RunTask *start = &run->tasks[task];
    const RunTask *end = start + 1;
    Tile tile = {interpreter, .first = start->first_row, .task = task, .thread = thread};
    size_t selected = 0;
    for (size_t s = start->first_span; s < end->first_span; s++) {
        Span span = run->selection->spans[s];
        for (uint32_t done = 0; done < span.count; done += tile.rows.count) {
            tile.rows = span_part(span, done, (uint32_t)MIN(run->tile_rows, span.count - done));
            tile.starts_task = tile.first == start->first_row;
            tile.ends_task = tile.first + tile.rows.count == end->first_row;
            selected += run_tile(job, interpreter, &tile);
            tile.first += tile.rows.count;
        }
    }
    job->selected += selected;
}

void run_tiles(Run *run, TileVisitor *visit, void *context) {
    Job job = {run, visit, context, ARENA_ZEROED(run->scope->arena, bool, run->threads), 0};
    if (run->threads > 1) {
        workers_run(run->scope->engine->workers, run_task, &job, run->task_count);
    } else {
        for (size_t task = 0; task < run->task_count; task++) {
            run_task(&job, task, 0);
        }
    }
    run->selected = job.selected;
}

static void keep_selected(void *keep, const Tile *tile) {
    const Interpreter *interpreter = tile->interpreter;
    memcpy((uint8_t *)keep + tile->first,
           interpreter_output(interpreter, interpreter->program->selected), tile->rows.count);
}

bool run_filter(Scope *scope, Text filter, Selection *selection, Error *err) {
    Program *program = NULL;
    Run run;
    if (!scope_compile(scope, selection, &(Section){SECTION_FILTER, filter}, 1, &program, err) ||
        !run_open(&run, scope, program, selection, err)) {
        return false;
    }
    if (program->selected != EVERY_ROW) {
        uint8_t *keep = ARENA_NEW(scope->arena, uint8_t, selection->count);
        run_tiles(&run, keep_selected, keep);
        *selection = selection_filter(scope->arena, selection, keep);
    }
    return true;
}
