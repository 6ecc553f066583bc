#include "server/sim/eval.h"

#include "server/base/limits.h"
#include "server/sim/capture.h"
#include "server/store/stage.h"

#define FREE_ROW_LISTS 2

static void capture_effect(Captures *captures, const Effect *effect) {
    Output *outputs = NULL;
    Capture *capture = captures_add(captures, effect->rows, effect->value_count, &outputs);
    for (size_t v = 0; v < effect->value_count; v++) {
        outputs[v] = effect->values[v].value;
        capture->values.items[v].field =
            symbol_field(captures->run->scope->world, &effect->values[v].field);
    }
}

// Gives NULL if the loop's thread needs to know nothing about the rows that are written.
static const Capture *capture_write(Captures *captures, const Binding *binding,
                                    const Field *field) {
    bool is_reported = column_write_is_watched(captures->run->scope->world, field);
    if (!field->holds_cells && (!is_reported || binding->written_rows == EVERY_ROW)) {
        return NULL;
    }
    Output *outputs = NULL;
    Capture *capture = captures_add(captures, binding->written_rows, field->holds_cells, &outputs);
    if (field->holds_cells) {
        outputs[0] = binding->new_cells;
        capture->values.items[0].field = field;
    }
    return capture;
}

static void store_cells(const Column *column, const Capture *capture) {
    const Selection *rows = &capture->rows;
    for (size_t s = 0, first = 0; s < rows->span_count; first += rows->spans[s++].count) {
        column_scatter(column, rows->spans[s], &capture->values.items[0], first);
    }
}

// `declared` has the rows in which another field of the component was written, or is NULL.
static void declare_write(const Run *run, const Field *field, const Capture *capture,
                          RowSet *declared) {
    const Selection *rows = capture != NULL ? &capture->rows : run->selection;
    uint8_t is_new[CHUNK_ROWS];
    for (const Span *span = rows->spans; span < rows->spans + rows->span_count; span++) {
        for (uint32_t i = 0; declared != NULL && i < span->count; i++) {
            is_new[i] = !row_set_add(declared, span_row(*span, i));
        }
        column_declare_write(run->scope->world, field, *span, declared != NULL ? is_new : NULL);
    }
}

// Declares each row of each component once, however many of its fields were written. `fields` has
// one for each binding, or NULL where nothing is to be declared, and is used up.
static void declare_writes(const Run *run, const Field **fields, const Capture **writes,
                           size_t count) {
    for (size_t first = 0; first < count; first++) {
        const Field *field = fields[first];
        RowSet declared = {0};
        for (size_t i = first + 1; field != NULL && i < count; i++) {
            if (fields[i] != NULL && fields[i]->component == field->component) {
                declared = declared.bits != NULL ? declared
                                                 : row_set_new(run->scope->arena, run->selection);
                declare_write(run, g_steal_pointer(&fields[i]), writes[i], &declared);
            }
        }
        if (field != NULL) {
            declare_write(run, field, writes[first], declared.bits != NULL ? &declared : NULL);
        }
    }
}

static bool stage_spawns(const Scope *scope, const Effect *effect, size_t count, Values values,
                         Error *err) {
    Part *parts = ARENA_ZEROED(scope->arena, Part, effect->component_count);
    for (size_t i = 0; i < effect->component_count; i++) {
        parts[i].component = effect->components[i];
    }
    Spawn spawn = {parts, effect->component_count, count, values, .prefab = effect->prefab};
    const StagedCommand *command = NULL;
    return stage_spawn(scope->world, scope->arena, &spawn, &command, err);
}

static bool stage_edits(const Scope *scope, const Effect *effect, const Selection *rows,
                        Values values, Error *err) {
    static const Operation operations[] = {[EFFECT_DESPAWN] = OPERATION_DESPAWN,
                                           [EFFECT_REMOVE] = OPERATION_REMOVE,
                                           [EFFECT_ADD] = OPERATION_ADD};
    Edit edit = {
        .operation = operations[effect->kind],
        .component = effect->component_count > 0 ? effect->components[0] : 0,
        .values.items = ARENA_NEW(scope->arena, FieldValues, values.count),
    };
    for (size_t i = 0; i < values.count; i++) {
        if (effect->values[i].field.kind == SYMBOL_TARGET) {
            edit.targets = (Targets){values.items[i].data, true};
        } else {
            edit.values.items[edit.values.count++] = values.items[i];
        }
    }
    size_t count = 0;
    return stage_edit(scope->world, scope->arena, rows, &edit, &count, err);
}

static bool stage_effect(const Scope *scope, const Effect *effect, const Selection *rows,
                         Values values, Error *err) {
    size_t bytes = 0;
    for (size_t i = 0; i < effect->component_count && effect->kind != EFFECT_REMOVE; i++) {
        bytes += rows->count * schema_get(&scope->world->schema, effect->components[i])->bytes;
    }
    bool ok = bytes <= LIMIT_EFFECT_BYTES ||
              FAIL(err, ECSD_LIMIT, "an effect may add %zu bytes, and this adds %zu",
                   LIMIT_EFFECT_BYTES, bytes);
    ok = ok && (effect->kind == EFFECT_SPAWN ? stage_spawns(scope, effect, rows->count, values, err)
                                             : stage_edits(scope, effect, rows, values, err));
    return ok || fail_at(effect->position, err);
}

// Staging an effect for no rows makes every check that does not depend on them.
bool eval_check_effects(const Scope *scope, const Program *program, Error *err) {
    static const Entity no_values[1];
    for (size_t i = 0; i < program->effects->len; i++) {
        const Effect *effect = program_effect(program, i);
        Values values = {ARENA_NEW(scope->arena, FieldValues, effect->value_count),
                         effect->value_count};
        for (size_t v = 0; v < values.count; v++) {
            values.items[v] = (FieldValues){symbol_field(scope->world, &effect->values[v].field),
                                            no_values, .each = true};
        }
        if (!stage_effect(scope, effect, &(Selection){0}, values, err)) {
            return false;
        }
    }
    return true;
}

// Effects are staged in the order of the text, each for all its rows. One that fails does not stop
// the others, so a system in a world that has run out of ids can still despawn.
static bool stage_effects(const Run *run, const Capture *captures, bool has_values, Error *err) {
    bool ok = true;
    for (size_t i = 0; i < run->program->effects->len; i++) {
        const Effect *effect = program_effect(run->program, i);
        if (captures[i].rows.count > 0 && (has_values || effect->value_count == 0) &&
            !stage_effect(run->scope, effect, &captures[i].rows, captures[i].values, err)) {
            ok = false;
        }
    }
    return ok;
}

// Each effect lists its rows, in pieces and then joined. The first few lists are let into the
// headroom, so that a full daemon can still despawn.
static bool admit_row_lists(const Scope *scope, const Program *program, const Selection *selection,
                            Error *err) {
    size_t lists = program->effects->len - MIN(program->effects->len, FREE_ROW_LISTS);
    return pool_admit(scope->world->pool, DEMAND_SCRATCH,
                      lists * selection->count * 2 * sizeof(RowRef), err);
}

static bool run_and_stage(Scope *scope, const Program *program, const Selection *selection,
                          size_t *count, Error *err) {
    Run run;
    if (!admit_row_lists(scope, program, selection, err) ||
        !run_open(&run, scope, program, selection, err)) {
        return false;
    }
    size_t bindings = program->bindings->len;
    Captures captures;
    captures_init(&captures, &run, program->effects->len + bindings);
    for (size_t i = 0; i < program->effects->len; i++) {
        capture_effect(&captures, program_effect(program, i));
    }
    const Capture **writes = ARENA_ZEROED(scope->arena, const Capture *, bindings);
    for (size_t i = 0; i < bindings; i++) {
        if (program_binding(program, i)->written) {
            writes[i] =
                capture_write(&captures, program_binding(program, i), run.feeds[i].column.field);
        }
    }
    run_tiles(&run, captures.count > 0 ? captures_visit : NULL, &captures);
    *count = run.selected;
    bool has_values = captures_finish(&captures, err);
    const Field **watched = ARENA_ZEROED(scope->arena, const Field *, bindings);
    for (size_t i = 0; i < bindings; i++) {
        const Column *column = &run.feeds[i].column;
        if (program_binding(program, i)->written && (has_values || !column->field->holds_cells)) {
            if (writes[i] != NULL && column->field->holds_cells) {
                store_cells(column, writes[i]);
            }
            watched[i] =
                column_write_is_watched(scope->world, column->field) ? column->field : NULL;
        }
    }
    declare_writes(&run, watched, writes, bindings);
    return stage_effects(&run, captures.items, has_values, err) && has_values;
}

static bool may_fail_after_writing(const Program *program) {
    bool may_fail = false;
    for (size_t i = 0; i < program->effects->len; i++) {
        may_fail |= program_effect(program, i)->kind != EFFECT_DESPAWN;
    }
    for (size_t i = 0; i < program->bindings->len; i++) {
        const Binding *binding = program_binding(program, i);
        may_fail |= binding->written && binding->symbol.type.dtype == ECSD_STR;
    }
    return may_fail;
}

bool eval_program(Scope *scope, const Program *program, const Selection *selection, size_t *count,
                  Error *err) {
    if (scope->is_in_tick || !may_fail_after_writing(program)) {
        return run_and_stage(scope, program, selection, count, err);
    }
    World before = world_retain(scope->world);
    if (!run_and_stage(scope, program, selection, count, err)) {
        world_replace(scope->world, before);
        return false;
    }
    world_release(&before);
    return true;
}
