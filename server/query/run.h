// A Run takes a program over a selection. A range of rows is computed where it lies, in the blocks;
// a list of rows is gathered first and scattered afterwards.
//
// The selection is cut into tasks of whole spans, and each span into tiles. Both cuts depend only
// on the rows and the program, so what is collected by task is the same for any number of threads.
#ifndef ECSD_QUERY_RUN_H
#define ECSD_QUERY_RUN_H

#include "server/query/scope.h"
#include "server/store/column.h"

// Where a binding's rows come from.
typedef struct Feed {
    Column column;   // of a field, or of the ids
    bool is_partial; // some chunks lack the field
    size_t row_bytes;
    char *buffers; // a tile for each thread, for rows that do not lie side by side
} Feed;

typedef struct RunTask {
    size_t first_span, first_row;
} RunTask;

typedef struct Run {
    Scope *scope;
    const Program *program;
    const Selection *selection;
    const World *others; // what other entities are read from
    Feed *feeds;         // by binding
    const void **shared; // by binding
    RunTask *tasks;      // and one more, where the last ends
    size_t task_count;
    size_t threads; // that take part
    size_t tile_rows;
    size_t selected; // the rows that passed the filter and were not passed over, once it has run
} Run;

// Rows that have just been computed.
typedef struct Tile {
    const Interpreter *interpreter; // has the outputs
    Span rows;
    size_t first; // the first row's place in the selection
    size_t task, thread;
    bool starts_task, ends_task;
} Tile;

typedef void TileVisitor(void *context, const Tile *tile);

// Opens the columns, and checks the values that are known only now. It changes nothing that a
// client can see, and cannot fail in a tick. The run lives in the scope's arena, and is right until
// the engine opens another.
bool run_open(Run *run, Scope *scope, const Program *program, const Selection *selection,
              Error *err);

// Keeps the run on this thread, so that its tiles are visited in order and may count cells.
static inline void run_in_order(Run *run) {
    run->threads = 1;
}

// Runs the program, which stores what it assigns to fields other than `str`. `visit` may be NULL.
void run_tiles(Run *run, TileVisitor *visit, void *context);

// The rows that pass a filter, in order.
bool run_filter(Scope *scope, Text filter, Selection *selection, Error *err);

#endif
