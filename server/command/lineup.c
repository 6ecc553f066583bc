#include "server/command/lineup.h"

#include "server/base/check.h"
#include "server/base/message_edit.h"
#include "server/command/roll.h"
#include "server/command/subject.h"

// The entities that are still in line, and the places that they had.
typedef struct Survivors {
    Entity *ids;
    uint32_t *places;
    size_t count;
} Survivors;

static Survivors find_living(const Call *call, const void *ids, size_t count) {
    Survivors living = {ARENA_NEW(call->arena, Entity, count),
                        ARENA_NEW(call->arena, uint32_t, count), 0};
    for (size_t i = 0; i < count; i++) {
        if (entity_index_find(&call->world->entities, entity_at(ids, i)) != NULL) {
            living.ids[living.count] = entity_at(ids, i);
            living.places[living.count++] = (uint32_t)i;
        }
    }
    return living;
}

static bool keep_those_in(Arena *arena, const Block *roll, Survivors *survivors, Error *err) {
    uint32_t *found = NULL;
    if (!roll_locate(arena, roll, survivors->ids, survivors->count, &found, err)) {
        return false;
    }
    size_t kept = 0;
    for (size_t i = 0; i < survivors->count; i++) {
        survivors->ids[kept] = survivors->ids[i];
        survivors->places[kept] = survivors->places[i];
        kept += found[i] != NO_PLACE;
    }
    survivors->count = kept;
    return true;
}

bool lineup_follow(Call *call, const void *ids, size_t count, const Message *match,
                   const Pin *const *pins, size_t pin_count, Lineup *lineup, Error *err) {
    if (!pool_admit(call->world->pool, DEMAND_SCRATCH, count * 3 * sizeof(Entity), err)) {
        return false;
    }
    Survivors survivors = find_living(call, ids, count);
    for (size_t i = 0; i < pin_count; i++) {
        ArenaMark mark = arena_mark(call->arena);
        if (!keep_those_in(call->arena, pins[i]->roll, &survivors, err)) {
            return false;
        }
        arena_rewind(call->arena, mark);
    }
    Message entities = message_of_bin(survivors.ids, survivors.count * sizeof(Entity));
    Subject subject;
    if (!subject_resolve(call, &(SubjectArgs){.entities = &entities, .match = match}, FOR_STRUCTURE,
                         &subject, err)) {
        return false;
    }
    for (size_t i = 0; subject.id_places != NULL && i < subject.selection.count; i++) {
        survivors.places[i] = survivors.places[subject.id_places[i]];
    }
    Block *roll = roll_new(call->world, call->arena, &subject.selection);
    *lineup = (Lineup){roll, count, survivors.places};
    return true;
}

bool column_names_pin(const Message *column, Text *name) {
    Map map;
    const Message *pin = message_map(column, &map) ? map_find(map, TEXT("pin")) : NULL;
    return pin != NULL && map.count == 1 && message_text(pin, name);
}

static bool gather(Arena *arena, const void *rows, size_t row_bytes, const uint32_t *places,
                   size_t count, const void **gathered, Error *err) {
    if (!pool_admit(arena->pool, DEMAND_SCRATCH, count * row_bytes, err)) {
        return false;
    }
    CHECK(rows != NULL || count == 0);
    char *to = arena_allocate(arena, count * row_bytes);
    for (size_t i = 0; i < count; i++) {
        copy_value_bytes(to + i * row_bytes, (const char *)rows + places[i] * row_bytes, row_bytes);
    }
    *gathered = to;
    return true;
}

static Message typed_column(Arena *arena, const Type *type, Message values) {
    Message *sizes = ARENA_NEW(arena, Message, type->shape.rank);
    for (uint32_t axis = 0; axis < type->shape.rank; axis++) {
        sizes[axis] = message_of_number(type->shape.sizes[axis]);
    }
    Message dtype = message_of_text(text_from(ecsd_dtype_name(type->dtype)));
    Map map = map_with(arena, (Map){0}, TEXT("dtype"), dtype);
    map = map_with(arena, map, TEXT("shape"), message_of_list(sizes, type->shape.rank));
    return message_of_map(map_with(arena, map, TEXT("value"), values));
}

static bool arrange_pin(Call *call, const Lineup *lineup, Text name, Message *column, Error *err) {
    Arena *arena = call->arena;
    const Pin *pin = NULL;
    if (!pin_resolve(call->session, name, &pin, err)) {
        return false;
    }
    if (pin->values == NULL) {
        return FAIL(err, ECSD_BAD_VALUE, "the pin '%.*s' has only rows, and no values",
                    TEXT_ARGS(name));
    }
    // The request may yet replace the pin.
    const void *values = block_data(arena_take(arena, block_retain(pin->values)));
    size_t count = roll_count(lineup->roll);
    size_t row_bytes = type_row_bytes(&pin->type);
    const Entity *ids = NULL;
    uint32_t *places = NULL;
    if (!roll_equal(pin->roll, lineup->roll) &&
        !(roll_ids(arena, lineup->roll, &ids, err) &&
          roll_locate(arena, pin->roll, ids, count, &places, err) &&
          gather(arena, values, row_bytes, places, count, &values, err))) {
        return false;
    }
    *column = typed_column(arena, &pin->type, message_of_bin(values, count * row_bytes));
    return true;
}

static bool arrange_given(Arena *arena, const Lineup *lineup, Message *column, Error *err) {
    size_t count = roll_count(lineup->roll);
    size_t given = lineup->given_count;
    const void *kept = NULL;
    Text bin;
    List list;
    if (message_text(column, &bin) && bin.size % given == 0) {
        size_t row_bytes = bin.size / given;
        bool fits = gather(arena, bin.data, row_bytes, lineup->given_places, count, &kept, err);
        *column = message_of_bin(kept, count * row_bytes);
        return fits;
    }
    if (message_list(column, &list) && list.count == given) {
        bool fits =
            gather(arena, list.items, sizeof(Message), lineup->given_places, count, &kept, err);
        *column = message_of_list(kept, count);
        return fits;
    }
    return FAIL(err, ECSD_BAD_VALUE, "expected a column for %zu entities, got %s", given,
                message_summary(column).text);
}

bool lineup_arrange(Call *call, const Lineup *lineup, Message *column, Error *err) {
    Text name;
    Map typed;
    if (column_names_pin(column, &name)) {
        return arrange_pin(call, lineup, name, column, err);
    }
    // Following keeps the order, so if nothing was left out then nothing has to move.
    if (lineup->given_places == NULL || lineup->given_count == roll_count(lineup->roll)) {
        return true;
    }
    const Message *inner = message_map(column, &typed) ? map_find(typed, TEXT("value")) : NULL;
    Message values = inner != NULL ? *inner : *column;
    if (!arrange_given(call->arena, lineup, &values, err)) {
        return false;
    }
    *column = inner != NULL ? message_of_map(map_with(call->arena, typed, TEXT("value"), values))
                            : values;
    return true;
}

bool lineup_arrange_all(Call *call, const Lineup *lineup, Map *columns, Error *err) {
    msgpack_object_kv *entries = map_copy(call->arena, *columns);
    columns->entries = entries;
    for (size_t i = 0; i < columns->count; i++) {
        if (!lineup_arrange(call, lineup, &entries[i].val, err)) {
            return false;
        }
    }
    return true;
}
