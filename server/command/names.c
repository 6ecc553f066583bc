// Naming entities.
#include "server/store/names.h"
#include "server/command/commands.h"
#include "server/command/subject.h"

typedef struct NameArgs {
    Text world;
    const Message *entity;
    Text name;
} NameArgs;

static bool set_name(Call *call, void *arguments, Error *err) {
    const NameArgs *args = arguments;
    Subject subject;
    if (!subject_resolve(call, &(SubjectArgs){.entity = args->entity}, FOR_STRUCTURE, &subject,
                         err)) {
        return false;
    }
    Entity entity = entity_at(subject.selection.ids, 0);
    if (args->name.data != NULL && !name_admit(call->world, args->name, entity, err)) {
        return false;
    }
    name_set(call->world, entity, args->name);
    return true;
}

const Command COMMAND_SET_NAME = {
    .name = COMMAND_NAME("set_name"),
    .summary = "Give an entity a name, now. It then works wherever an id does.",
    .returns = "nil",
    .flags = COMMAND_IN_WORLD | COMMAND_WRITES | COMMAND_GROWS | COMMAND_BATCHABLE,
    .params = PARAMS(WORLD_PARAM, PARAM(NameArgs, entity, PARAM_ENTITY, REQUIRED, "The entity."),
                     PARAM(NameArgs, name, PARAM_TEXT, OPTIONAL,
                           "The name. Leave it out to take the entity's name away.")),
    .args_bytes = sizeof(NameArgs),
    .run = set_name,
};

static bool lookup(Call *call, void *arguments, Error *err) {
    const NameArgs *args = arguments;
    Entity entity = entity_find_named(call->world, args->name);
    if (entity == 0) {
        return name_refuse_unknown(call->world, args->name, err);
    }
    msgpack_pack_map(call_result(call), 1);
    pack_number_entry(call_result(call), "entity", entity);
    return true;
}

const Command COMMAND_LOOKUP = {
    .name = COMMAND_NAME("lookup"),
    .summary = "Find the entity that has a name.",
    .returns = "{entity}",
    .flags = COMMAND_IN_WORLD | COMMAND_BATCHABLE | COMMAND_READS_PAST,
    .params = PARAMS(WORLD_PARAM, PARAM(NameArgs, name, PARAM_TEXT, REQUIRED, "The name.")),
    .args_bytes = sizeof(NameArgs),
    .run = lookup,
};

typedef struct NamesArgs {
    Text world;
    SubjectArgs subject;
    Text containing;
    Integer limit;
} NamesArgs;

static bool contains(const Cell *name, Text part) {
    return name != NULL && (part.size == 0 || memmem(name->data, name->size, part.data, part.size));
}

static bool list_names(Call *call, void *arguments, Error *err) {
    const NamesArgs *args = arguments;
    Subject subject;
    if (!subject_resolve(call, &args->subject, FOR_STRUCTURE, &subject, err)) {
        return false;
    }
    const Selection *selection = &subject.selection;
    size_t most = MIN(selection->count, args->limit.given ? args->limit.value : SIZE_MAX);
    Entity *ids = ARENA_NEW(call->arena, Entity, most);
    size_t count = 0;
    size_t bytes = 0;
    for (const Span *span = selection->spans; span < selection->spans + selection->span_count;
         span++) {
        for (uint32_t i = 0; i < span->count && count < most; i++) {
            Entity entity = entity_in_row(call->world, span_row(*span, i));
            const Cell *name = name_find(call->world, entity);
            if (contains(name, args->containing)) {
                ids[count++] = entity;
                bytes += name->size + 2 * sizeof entity;
            }
        }
    }
    if (!call_admit_reply(call, bytes, err)) {
        return false;
    }
    msgpack_packer *packer = call_result(call);
    msgpack_pack_map(packer, 3);
    pack_number_entry(packer, "count", count);
    pack_string(packer, "entities");
    msgpack_pack_bin_with_body(packer, ids, count * sizeof *ids);
    pack_string(packer, "names");
    msgpack_pack_array(packer, count);
    for (size_t i = 0; i < count; i++) {
        pack_text(packer, cell_text(name_find(call->world, ids[i])));
    }
    return true;
}

const Command COMMAND_LIST_NAMES = {
    .name = COMMAND_NAME("list_names"),
    .summary = "List the names of those entities that have one.",
    .returns = "{count, entities, names}",
    .flags = COMMAND_IN_WORLD | COMMAND_BATCHABLE | COMMAND_READS_PAST,
    .params = PARAMS(
        WORLD_PARAM, SUBJECT_PARAMS(NamesArgs),
        PARAM(NamesArgs, containing, PARAM_TEXT, OPTIONAL, "Only the names that have this text."),
        PARAM(NamesArgs, limit, PARAM_INTEGER, OPTIONAL, "Return at most this many.")),
    .args_bytes = sizeof(NamesArgs),
    .run = list_names,
};
