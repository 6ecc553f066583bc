// Changing a component's definition, and with it every entity that has the component.
#include "server/store/alter.h"

#include "proto/result.h"
#include "server/base/message_edit.h"
#include "server/base/packed.h"
#include "server/command/commands.h"
#include "server/command/components.h"
#include "server/query/spatial_index.h"

typedef struct AlterArgs {
    Text world;
    Text component;
    List add, drop;
    Map rename, widen;
} AlterArgs;

// The fields of the new definition, while they still have the old ones' places.
typedef struct Edits {
    Arena *arena;
    const Component *old;
    Message *fields; // nil for one that is dropped
} Edits;

static bool resolve_kept_field(const Edits *edits, const Message *name, const Field **field,
                               Error *err) {
    Text text;
    if (!message_text(name, &text)) {
        return FAIL(err, ECSD_BAD_REQUEST, "expected a field's name, got %s",
                    message_summary(name).text);
    }
    return component_resolve_field(edits->old, text, field, err) &&
           (edits->fields[(*field)->index].type != MSGPACK_OBJECT_NIL ||
            FAIL(err, ECSD_BAD_REQUEST, "%.*s is being dropped", FIELD_ARGS(*field)));
}

static void set_entry(Arena *arena, Message *definition, Text key, Message value) {
    Map map;
    message_map(definition, &map);
    *definition = message_of_map(map_with(arena, map, key, value));
}

static bool check_widening(const Field *field, const Message *name, Error *err) {
    Text text = TEXT("");
    EcsdDtype dtype;
    message_text(name, &text);
    if (!ecsd_dtype_find(text.data, text.size, &dtype)) {
        return FAIL(err, ECSD_BAD_VALUE, "'widen' takes dtypes, got %s",
                    message_summary(name).text);
    }
    return dtype == field->dtype || dtype_widens(field->dtype, dtype) ||
           FAIL(err, ECSD_BAD_VALUE,
                "%.*s is %s, and %s cannot hold all such values; add a field, fill it with 'eval', "
                "and drop the old one",
                FIELD_ARGS(field), ecsd_dtype_name(field->dtype), ecsd_dtype_name(dtype));
}

static bool edit_fields(const Edits *edits, const AlterArgs *args, Error *err) {
    const Field *field = NULL;
    for (size_t i = 0; i < args->drop.count; i++) {
        if (!resolve_kept_field(edits, &args->drop.items[i], &field, err)) {
            return false;
        }
        edits->fields[field->index] = (Message){.type = MSGPACK_OBJECT_NIL};
    }
    for (size_t i = 0; i < args->widen.count; i++) {
        const msgpack_object_kv *entry = &args->widen.entries[i];
        if (!resolve_kept_field(edits, &entry->key, &field, err) ||
            !check_widening(field, &entry->val, err)) {
            return false;
        }
        set_entry(edits->arena, &edits->fields[field->index], TEXT("dtype"), entry->val);
    }
    for (size_t i = 0; i < args->rename.count; i++) {
        if (!resolve_kept_field(edits, &args->rename.entries[i].key, &field, err)) {
            return false;
        }
        set_entry(edits->arena, &edits->fields[field->index], TEXT("name"),
                  args->rename.entries[i].val);
    }
    return true;
}

// Makes the new component, which the arena holds, and says where each field's values come from.
static bool redefine(Arena *arena, const Component *old, const AlterArgs *args, Block **block,
                     const Field **sources, Error *err) {
    g_auto(Packed) packed = {0};
    component_pack(packed_packer(&packed), old);
    Message definition = packed_message(&packed);
    Edits edits = {arena, old, result_find(&definition, "fields")->via.array.ptr};
    if (!edit_fields(&edits, args, err)) {
        return false;
    }
    Message *fields = ARENA_NEW(arena, Message, old->field_count + args->add.count);
    size_t count = 0;
    for (uint32_t i = 0; i < old->field_count; i++) {
        if (edits.fields[i].type != MSGPACK_OBJECT_NIL) {
            sources[count] = &old->fields[i];
            fields[count++] = edits.fields[i];
        }
    }
    for (size_t i = 0; i < args->add.count; i++) {
        fields[count++] = args->add.items[i];
    }
    set_entry(arena, &definition, TEXT("fields"), message_of_list(fields, count));
    if (!component_decode(arena, &definition, old->id, block, err)) {
        return false;
    }
    const Component *altered = block_data(*block);
    for (size_t i = 0; i < count; i++) {
        if (sources[i] == NULL && altered->fields[i].default_value == NULL) {
            return FAIL(err, ECSD_MISSING_FIELD,
                        "%.*s needs a default, for the entities that are there",
                        FIELD_ARGS(&altered->fields[i]));
        }
    }
    return true;
}

// An index follows its field, and goes with it.
static void carry_indexes(World *world, const Component *old, const Component *altered,
                          const Field **sources, Arena *arena) {
    bool *was_indexed = ARENA_NEW(arena, bool, old->field_count);
    for (uint32_t i = 0; i < old->field_count; i++) {
        was_indexed[i] = spatial_index_drop(world, &old->fields[i]);
    }
    for (uint32_t i = 0; i < altered->field_count; i++) {
        if (sources[i] != NULL && was_indexed[sources[i]->index]) {
            spatial_index_ensure(world, &altered->fields[i]);
        }
    }
}

static bool alter_component(Call *call, void *arguments, Error *err) {
    const AlterArgs *args = arguments;
    const Component *old = NULL;
    if (!schema_resolve(&call->world->schema, args->component, &old, err) ||
        !component_check_changeable(call->world, old, err)) {
        return false;
    }
    const Field **sources =
        ARENA_ZEROED(call->arena, const Field *, old->field_count + args->add.count);
    World *altered = world_retain_in(call->arena, call->world);
    Block *block = NULL;
    if (!redefine(call->arena, old, args, &block, sources, err) ||
        !world_alter(altered, call->arena, block, sources, err)) {
        return false;
    }
    if (!world_carry_systems(altered, call->world, call->host->engine, call->arena, err)) {
        error_prepend(err, "this would break ");
        return false;
    }
    carry_indexes(altered, old, block_data(block), sources, call->arena);
    hosted_take_state(call->hosted, world_retain(altered));
    component_pack(call_result(call), block_data(block));
    return true;
}

const Command COMMAND_ALTER_COMPONENT = {
    .name = COMMAND_NAME("alter_component"),
    .summary = "Add, drop, rename or widen a component's fields, on every entity, now.",
    .returns = "the new definition",
    .flags = COMMAND_IN_WORLD | COMMAND_WRITES | COMMAND_GROWS | COMMAND_BATCHABLE,
    .params = PARAMS(
        WORLD_PARAM, PARAM(AlterArgs, component, PARAM_TEXT, REQUIRED, "The component."),
        PARAM(AlterArgs, add, PARAM_LIST, OPTIONAL,
              "Definitions of new fields, each with a default."),
        PARAM(AlterArgs, drop, PARAM_LIST, OPTIONAL, "The fields to delete, with their values."),
        PARAM(AlterArgs, rename, PARAM_MAP, OPTIONAL, "{old name: new name}."),
        PARAM(AlterArgs, widen, PARAM_MAP, OPTIONAL,
              "{old name: dtype}, for a dtype that holds all that the present one can.")),
    .args_bytes = sizeof(AlterArgs),
    .run = alter_component,
};
