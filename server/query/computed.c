#include "server/query/computed.h"

typedef struct Computation {
    const Column *column;
    bool *is_lacking; // by chunk
} Computation;

static void store_tile(void *context, const Tile *tile) {
    const Computation *computation = context;
    const Column *column = computation->column;
    const Program *program = tile->interpreter->program;
    const void *values = interpreter_output(tile->interpreter, program_result(program, 0)->value);
    column_scatter(column, tile->rows, &(FieldValues){column->field, values, .each = true}, 0);
    const uint8_t *selected = interpreter_output(tile->interpreter, program->selected);
    for (uint32_t i = 0; selected != NULL && i < tile->rows.count; i++) {
        ChunkId chunk = row_chunk(span_row(tile->rows, i));
        computation->is_lacking[chunk - column->lowest_chunk] |= !selected[i];
    }
}

static bool make_blocks(const Scope *scope, const Selection *rows, Column *column, Error *err) {
    const Field *field = column->field;
    for (size_t i = 0; i < rows->chunk_count; i++) {
        size_t bytes = (size_t)chunk_get(scope->world, rows->chunks[i])->count * field->bytes;
        if (!pool_admit(scope->world->pool, DEMAND_SCRATCH, bytes, err)) {
            return false;
        }
        column->blocks[rows->chunks[i] - column->lowest_chunk] =
            arena_take(scope->arena, block_new(scope->world->pool, bytes, field_contents(field)));
    }
    return true;
}

bool computed_column(Scope *scope, Text name, const Program *program, const Selection *all,
                     const Selection *rows, Column *column, Error *err) {
    Arena *arena = scope->arena;
    *column = (Column){
        .field = field_of_type(arena, name, &program_result(program, 0)->type),
        .blocks = ARENA_ZEROED(arena, Block *, all->chunk_extent),
        .lowest_chunk = all->lowest_chunk,
    };
    Run run;
    if (!make_blocks(scope, rows, column, err) || !run_open(&run, scope, program, rows, err)) {
        return false;
    }
    // Threads would race over a cell's count, a row that is listed twice, or a chunk's mark.
    if (column->field->holds_cells || all->is_by_id || program->selected != EVERY_ROW) {
        run_in_order(&run);
    }
    Computation computation = {column, ARENA_ZEROED(arena, bool, all->chunk_extent)};
    run_tiles(&run, store_tile, &computation);
    for (uint32_t chunk = 0; chunk < all->chunk_extent; chunk++) {
        column->blocks[chunk] = computation.is_lacking[chunk] ? NULL : column->blocks[chunk];
    }
    return true;
}
