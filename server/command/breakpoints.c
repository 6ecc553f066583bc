#include "server/command/breakpoints.h"

#include "server/base/check.h"
#include "server/base/limits.h"
#include "server/command/commands.h"
#include "server/command/subject.h"
#include "server/store/value.h"

#define HIT_SAMPLE 16

typedef struct Hit {
    uint64_t tick;
    size_t count;
    Entity ids[HIT_SAMPLE];
} Hit;

typedef struct Breakpoint {
    Cell *name, *packed_match;
    msgpack_unpacked match; // points into `packed_match`
    bool was_matching;
    uint64_t hits;
    Hit last_hit;
    char *error; // why the last check failed, or NULL
} Breakpoint;

// At most, since a value takes at least a byte when it is packed.
static size_t unpacked_bytes(const Cell *packed) {
    return MSGPACK_ZONE_CHUNK_SIZE + packed->size * sizeof(Message);
}

static void breakpoint_free(void *data) {
    Breakpoint *breakpoint = data;
    msgpack_unpacked_destroy(&breakpoint->match);
    pool_refund(breakpoint->name->pool, unpacked_bytes(breakpoint->packed_match));
    cell_release(breakpoint->packed_match);
    cell_release(breakpoint->name);
    g_free(breakpoint->error);
    g_free(breakpoint);
}

static size_t count_breakpoints(const HostedWorld *hosted) {
    return hosted->inspection.breakpoints != NULL ? hosted->inspection.breakpoints->len : 0;
}

static Breakpoint *get_breakpoint(const HostedWorld *hosted, size_t index) {
    return hosted->inspection.breakpoints->pdata[index];
}

// The count, if there is none of this name.
static size_t find_breakpoint(const HostedWorld *hosted, Text name) {
    size_t index = 0;
    while (index < count_breakpoints(hosted) &&
           !text_equal(cell_text(get_breakpoint(hosted, index)->name), name)) {
        index++;
    }
    return index;
}

static bool evaluate(Host *host, HostedWorld *hosted, const Message *match, Hit *hit, Error *err) {
    Call call = {host, .arena = host->arena, .hosted = hosted, .world = &hosted->world};
    ArenaMark mark = arena_mark(call.arena);
    Subject subject;
    *hit = (Hit){.tick = call.world->tick};
    bool is_valid = subject_resolve(&call, &(SubjectArgs){.match = match}, FOR_DATA, &subject, err);
    if (is_valid) {
        hit->count = subject.selection.count;
        Selection sample = selection_window(call.arena, &subject.selection, 0, HIT_SAMPLE);
        for (size_t s = 0, next = 0; s < sample.span_count; s++) {
            for (uint32_t i = 0; i < sample.spans[s].count; i++) {
                hit->ids[next++] = entity_in_row(call.world, span_row(sample.spans[s], i));
            }
        }
    }
    arena_rewind(call.arena, mark);
    return is_valid;
}

// Returns whether it has begun to match. A match that has become invalid counts as empty.
static bool recheck(Host *host, HostedWorld *hosted, Breakpoint *breakpoint, Hit *hit) {
    Error err;
    bool is_valid = evaluate(host, hosted, &breakpoint->match.data, hit, &err);
    g_free(breakpoint->error);
    breakpoint->error = is_valid ? NULL : g_strdup(err.message);
    bool has_begun = hit->count > 0 && !breakpoint->was_matching;
    breakpoint->was_matching = hit->count > 0;
    return has_begun;
}

void breakpoints_prime(Host *host, HostedWorld *hosted) {
    g_clear_pointer(&hosted->inspection.stopped_by, cell_release);
    for (size_t i = 0; i < count_breakpoints(hosted); i++) {
        recheck(host, hosted, get_breakpoint(hosted, i), &(Hit){0});
    }
}

bool breakpoints_check(Host *host, HostedWorld *hosted) {
    Cell **stopped_by = &hosted->inspection.stopped_by;
    for (size_t i = 0; i < count_breakpoints(hosted); i++) {
        Breakpoint *breakpoint = get_breakpoint(hosted, i);
        Hit hit;
        if (recheck(host, hosted, breakpoint, &hit)) {
            breakpoint->hits++;
            breakpoint->last_hit = hit;
            *stopped_by = *stopped_by != NULL ? *stopped_by : cell_retain(breakpoint->name);
        }
    }
    return *stopped_by != NULL;
}

typedef struct BreakpointArgs {
    Text world;
    Text name;
    const Message *match;
} BreakpointArgs;

static bool add_breakpoint(Call *call, void *arguments, Error *err) {
    const BreakpointArgs *args = arguments;
    size_t index = find_breakpoint(call->hosted, args->name);
    if (index == LIMIT_BREAKPOINTS) {
        return FAIL(err, ECSD_LIMIT, "a world has at most %d breakpoints", LIMIT_BREAKPOINTS);
    }
    Hit now;
    Cell *packed = NULL;
    if (!name_check("a breakpoint's name", args->name, err) ||
        !evaluate(call->host, call->hosted, args->match, &now, err) ||
        !value_decode_object(&call->host->pool, args->match, LIMIT_BREAKPOINT_BYTES, &packed,
                             err)) {
        return false;
    }
    pool_charge(&call->host->pool, unpacked_bytes(packed));
    Breakpoint *breakpoint = g_new(Breakpoint, 1);
    *breakpoint = (Breakpoint){cell_new(&call->host->pool, args->name), packed,
                               .was_matching = now.count > 0};
    check_allocated(msgpack_unpack_next(&breakpoint->match, packed->data, packed->size, NULL) ==
                    MSGPACK_UNPACK_SUCCESS);

    GPtrArray **breakpoints = &call->hosted->inspection.breakpoints;
    if (*breakpoints == NULL) {
        *breakpoints = g_ptr_array_new_with_free_func(breakpoint_free);
    } else if (index < (*breakpoints)->len) {
        g_ptr_array_remove_index(*breakpoints, (unsigned)index);
    }
    g_ptr_array_insert(*breakpoints, (int)index, breakpoint);
    return true;
}

const Command COMMAND_ADD_BREAKPOINT = {
    .name = COMMAND_NAME("add_breakpoint"),
    .summary = "Pause the running world after a tick in which a match stops being empty.",
    .returns = "nil",
    .flags = COMMAND_IN_WORLD | COMMAND_STEERS,
    .params = PARAMS(WORLD_PARAM,
                     PARAM(BreakpointArgs, name, PARAM_TEXT, REQUIRED,
                           "Its name. It replaces a breakpoint that has the same."),
                     PARAM(BreakpointArgs, match, PARAM_MATCH, REQUIRED, "What to wait for.")),
    .args_bytes = sizeof(BreakpointArgs),
    .run = add_breakpoint,
};

static bool remove_breakpoint(Call *call, void *arguments, Error *err) {
    const BreakpointArgs *args = arguments;
    size_t index = find_breakpoint(call->hosted, args->name);
    if (index == count_breakpoints(call->hosted)) {
        return FAIL(err, ECSD_NOT_FOUND, "there is no breakpoint '%.*s'", TEXT_ARGS(args->name));
    }
    g_ptr_array_remove_index(call->hosted->inspection.breakpoints, (unsigned)index);
    return true;
}

const Command COMMAND_REMOVE_BREAKPOINT = {
    .name = COMMAND_NAME("remove_breakpoint"),
    .summary = "Delete a breakpoint.",
    .returns = "nil",
    .flags = COMMAND_IN_WORLD | COMMAND_STEERS,
    .params = PARAMS(WORLD_PARAM, PARAM(BreakpointArgs, name, PARAM_TEXT, REQUIRED, "Its name.")),
    .args_bytes = sizeof(BreakpointArgs),
    .run = remove_breakpoint,
};

static void pack_breakpoint(msgpack_packer *packer, const Breakpoint *breakpoint) {
    const Hit *hit = &breakpoint->last_hit;
    msgpack_pack_map(packer, 5);
    pack_text_entry(packer, "name", cell_text(breakpoint->name));
    pack_string(packer, "match");
    pack_encoded(packer, cell_text(breakpoint->packed_match));
    pack_number_entry(packer, "hits", breakpoint->hits);
    pack_string(packer, "last_hit");
    if (breakpoint->hits > 0) {
        msgpack_pack_map(packer, 3);
        pack_number_entry(packer, "tick", hit->tick);
        pack_number_entry(packer, "count", hit->count);
        pack_entities_entry(packer, "entities", hit->ids, MIN(hit->count, HIT_SAMPLE));
    } else {
        msgpack_pack_nil(packer);
    }
    pack_text_or_nil_entry(packer, "error", text_or_none(breakpoint->error));
}

static bool list_breakpoints(Call *call, void *arguments, Error *err) {
    (void)arguments;
    (void)err;
    msgpack_packer *packer = call_result(call);
    msgpack_pack_array(packer, count_breakpoints(call->hosted));
    for (size_t i = 0; i < count_breakpoints(call->hosted); i++) {
        pack_breakpoint(packer, get_breakpoint(call->hosted, i));
    }
    return true;
}

const Command COMMAND_LIST_BREAKPOINTS = {
    .name = COMMAND_NAME("list_breakpoints"),
    .summary = "List the breakpoints, with what each last caught.",
    .returns = "[{name, match, hits, last_hit: {tick, count, entities}, error}]",
    .flags = COMMAND_IN_WORLD | COMMAND_BATCHABLE,
    .params = PARAMS(WORLD_PARAM),
    .args_bytes = sizeof(WorldArgs),
    .run = list_breakpoints,
};
