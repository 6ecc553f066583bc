// Computing the values of new pins, all in one pass over the rows.
#include "server/base/limits.h"
#include "server/command/pins.h"
#include "server/command/programs.h"
#include "server/command/roll.h"
#include "server/query/run.h"

typedef struct Keeping {
    size_t count;
    Text *names;
    Section *sections;
    Pin *pins;
} Keeping;

static bool decode_expressions(Arena *arena, Map expressions, Keeping *keeping, Error *err) {
    size_t count = expressions.count;
    *keeping = (Keeping){count, ARENA_NEW(arena, Text, count), ARENA_NEW(arena, Section, count),
                         ARENA_NEW(arena, Pin, count)};
    for (size_t i = 0; i < count; i++) {
        const msgpack_object_kv *entry = &expressions.entries[i];
        keeping->sections[i].kind = SECTION_VALUE;
        if (!message_text(&entry->key, &keeping->names[i]) || !text_is_utf8(keeping->names[i]) ||
            !message_text(&entry->val, &keeping->sections[i].text)) {
            return FAIL(err, ECSD_BAD_REQUEST, "'keep' maps the names of pins to expressions");
        }
    }
    return true;
}

static bool make_room(Call *call, const Program *program, Block *roll, Keeping *keeping,
                      Error *err) {
    Pool *pool = call->world->pool;
    for (size_t i = 0; i < keeping->count; i++) {
        Type type = program_result(program, i)->type;
        size_t bytes = roll_count(roll) * type_row_bytes(&type);
        if (type.dtype == ECSD_STR || program->selected != EVERY_ROW) {
            return FAIL(err, ECSD_BAD_VALUE, "a pin keeps numbers or bools, for every entity");
        }
        if (bytes > LIMIT_FRAME_BYTES) {
            return FAIL(err, ECSD_LIMIT, "a pin keeps at most %zu bytes", LIMIT_FRAME_BYTES);
        }
        if (!pool_admit(pool, DEMAND_GROWTH, bytes, err)) {
            return false;
        }
        Block *values = arena_take(call->arena, block_new(pool, bytes, NULL));
        keeping->pins[i] = (Pin){.roll = roll, .values = values, .type = type};
    }
    return true;
}

static void keep_tile(void *context, const Tile *tile) {
    const Keeping *keeping = context;
    for (size_t i = 0; i < keeping->count; i++) {
        const Result *result = program_result(tile->interpreter->program, i);
        size_t bytes = type_row_bytes(&result->type);
        char *values = (char *)block_data(keeping->pins[i].values); // new, and so not yet shared
        memcpy(values + tile->first * bytes, interpreter_output(tile->interpreter, result->value),
               tile->rows.count * bytes);
    }
}

static bool compute(Call *call, const SubjectArgs *args, Map inputs, Block *roll, Keeping *keeping,
                    Error *err) {
    Subject subject;
    Program *program = NULL;
    Run run;
    if (!subject_resolve(call, args, FOR_PROGRAM, &subject, err) ||
        !subject_decode_inputs(call, &subject, &(InputsArgs){inputs, {true, call->world->epoch}},
                               err) ||
        !subject_compile(call, &subject, keeping->sections, keeping->count, &program, err)) {
        return false;
    }
    if (subject.selection.count != roll_count(roll)) {
        return FAIL(err, ECSD_STALE_EPOCH, "the pinned rows do not all match");
    }
    if (!make_room(call, program, roll, keeping, err) ||
        !run_open(&run, call->scope, program, &subject.selection, err)) {
        return false;
    }
    run_tiles(&run, keep_tile, keeping);
    return true;
}

bool pins_keep(Call *call, Map expressions, const SubjectArgs *subject, Map inputs, Block *roll,
               Error *err) {
    Keeping keeping;
    bool is_kept = decode_expressions(call->arena, expressions, &keeping, err) &&
                   compute(call, subject, inputs, roll, &keeping, err);
    call->scope = NULL; // the command itself opens another
    for (size_t i = 0; is_kept && i < keeping.count; i++) {
        is_kept = pin_store(call, keeping.names[i], keeping.pins[i], err);
    }
    return is_kept;
}
