#include "server/sim/capture.h"

#include "server/base/limits.h"

// Values are held in pieces, then joined, then staged.
#define VALUE_COPIES 3

void captures_init(Captures *captures, const Run *run, size_t most) {
    const Pool *pool = run->scope->world->pool;
    size_t free_bytes = pool->limit_bytes - MIN(pool->used_bytes, pool->limit_bytes);
    *captures = (Captures){run, ARENA_NEW(run->scope->arena, Capture, most),
                           .room_bytes = MIN(free_bytes / VALUE_COPIES, LIMIT_EFFECT_BYTES)};
}

static size_t pieces_per_task(const Capture *capture) {
    return 1 + capture->values.count;
}

Capture *captures_add(Captures *captures, Output mask, size_t value_count, Output **outputs) {
    Arena *arena = captures->run->scope->arena;
    Capture *capture = &captures->items[captures->count++];
    *outputs = ARENA_NEW(arena, Output, value_count);
    *capture = (Capture){mask, *outputs,
                         .values = {ARENA_ZEROED(arena, FieldValues, value_count), value_count}};
    capture->pieces =
        ARENA_ZEROED(arena, GString *, captures->run->task_count * pieces_per_task(capture));
    return capture;
}

static char *extend(GString **piece, size_t bytes) {
    if (*piece == NULL) {
        *piece = g_string_sized_new(bytes);
    }
    g_string_set_size(*piece, (*piece)->len + bytes);
    return (*piece)->str + (*piece)->len - bytes;
}

// Masks are mostly sparse, so eight rows are skipped at a time.
static size_t list_rows(const uint8_t *mask, uint32_t count, uint16_t *places) {
    size_t found = 0;
    for (uint32_t first = 0; first < count; first += 8) {
        uint64_t eight = 1;
        if (mask != NULL && first + 8 <= count) {
            memcpy(&eight, mask + first, sizeof eight);
        }
        for (uint32_t row = first; eight != 0 && row < MIN(first + 8, count); row++) {
            places[found] = (uint16_t)row;
            found += mask == NULL || mask[row];
        }
    }
    return found;
}

static void capture_tile(Captures *captures, const Capture *capture, const Tile *tile) {
    if (interpreter_count(tile->interpreter, capture->mask, tile->rows.count) == 0) {
        return;
    }
    uint16_t places[MAX_TILE_ROWS];
    size_t count =
        list_rows(interpreter_output(tile->interpreter, capture->mask), tile->rows.count, places);
    GString **pieces = &capture->pieces[tile->task * pieces_per_task(capture)];
    RowRef *rows = (RowRef *)extend(&pieces[0], count * sizeof *rows);
    for (size_t i = 0; i < count; i++) {
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): list_rows set `count` places.
        rows[i] = span_row(tile->rows, places[i]);
    }
    for (size_t v = 0; v < capture->values.count; v++) {
        size_t bytes = capture->values.items[v].field->bytes;
        captures->used_bytes += count * bytes;
        if (captures->used_bytes > captures->room_bytes) {
            return;
        }
        const char *from = interpreter_output(tile->interpreter, capture->outputs[v]);
        char *to = extend(&pieces[1 + v], count * bytes);
        for (size_t i = 0; i < count; i++) {
            copy_value_bytes(to + i * bytes, from + places[i] * bytes, bytes);
        }
    }
}

void captures_visit(void *context, const Tile *tile) {
    Captures *captures = context;
    for (size_t i = 0; i < captures->count; i++) {
        capture_tile(captures, &captures->items[i], tile);
    }
}

// Joins and frees the tasks' pieces number `which`, whose values are of `field`.
static void *join(const Captures *captures, const Capture *capture, size_t which,
                  const Field *field, size_t *count) {
    Arena *arena = captures->run->scope->arena;
    size_t stride = pieces_per_task(capture);
    size_t end = captures->run->task_count * stride;
    size_t bytes = 0;
    for (size_t i = which; i < end; i += stride) {
        bytes += capture->pieces[i] != NULL ? capture->pieces[i]->len : 0;
    }
    char *joined = field->holds_cells ? arena_allocate_holder(arena, bytes, cells_hold)
                                      : arena_allocate(arena, bytes);
    *count = 0;
    for (size_t i = which; i < end; i += stride) {
        GString *piece = capture->pieces[i];
        if (piece != NULL) {
            field_copy(field, joined + *count * field->bytes, piece->str,
                       piece->len / field->bytes);
            *count += piece->len / field->bytes;
            g_string_free(piece, true);
        }
    }
    return joined;
}

bool captures_finish(Captures *captures, Error *err) {
    static const Field row_field = {.bytes = sizeof(RowRef)};
    for (Capture *capture = captures->items; capture < captures->items + captures->count;
         capture++) {
        size_t count = 0;
        const RowRef *rows = join(captures, capture, 0, &row_field, &count);
        capture->rows = selection_of_rows(captures->run->scope->arena, rows, count);
        for (size_t v = 0; v < capture->values.count; v++) {
            FieldValues *values = &capture->values.items[v];
            values->data = join(captures, capture, 1 + v, values->field, &count);
            values->each = true;
        }
    }
    if (captures->used_bytes <= captures->room_bytes) {
        return true;
    }
    return captures->room_bytes < LIMIT_EFFECT_BYTES
               ? pool_refuse(captures->run->scope->world->pool, DEMAND_SCRATCH,
                             VALUE_COPIES * captures->used_bytes, err)
               : FAIL(err, ECSD_LIMIT, "one run of a program stages at most %zu bytes of values",
                      LIMIT_EFFECT_BYTES);
}
