// A session's pins, and the commands that read and release them.
#include "server/command/pins.h"

#include "server/base/limits.h"
#include "server/command/commands.h"
#include "server/command/roll.h"
#include "server/command/session.h"

// What the session's table holds. The key points into the pin's name.
typedef struct Entry {
    Text key;
    Pin pin;
} Entry;

static void pin_hold(Pin *pin, Hold hold) {
    block_hold(pin->roll, hold);
    block_hold(pin->values, hold);
}

static void free_entry(void *data) {
    Entry *entry = data;
    pin_hold(&entry->pin, RELEASE);
    cells_hold(&entry->pin.name, sizeof(Cell *), RELEASE);
    g_free(entry);
}

const Pin *pin_find(const Session *session, Text name) {
    const Entry *entry = session->pins != NULL ? g_hash_table_lookup(session->pins, &name) : NULL;
    return entry != NULL ? &entry->pin : NULL;
}

bool pin_resolve(const Session *session, Text name, const Pin **pin, Error *err) {
    *pin = pin_find(session, name);
    return *pin != NULL ||
           FAIL(err, ECSD_STALE_EPOCH,
                "nothing is pinned as '%.*s': pins go when their connection does; read again",
                TEXT_ARGS(name));
}

bool pin_store(Call *call, Text name, Pin pin, Error *err) {
    Session *session = call->session;
    if (session->pins == NULL) {
        session->pins = g_hash_table_new_full(text_key_hash, text_key_equal, NULL, free_entry);
    }
    if (g_hash_table_size(session->pins) >= LIMIT_PINS && pin_find(session, name) == NULL) {
        return FAIL(err, ECSD_LIMIT, "a connection may have %d pins; unpin some", LIMIT_PINS);
    }
    if (!name_check("a pin's name", name, err)) {
        return false;
    }
    pin_hold(&pin, RETAIN);
    pin.name = cell_new(&call->host->pool, name);
    pin.tick = call->world->tick;
    pin.epoch = call->world->epoch;
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){cell_text(pin.name), pin};
    g_hash_table_replace(session->pins, &entry->key, entry);
    return true;
}

void pins_release(Session *session) {
    if (session->pins != NULL) {
        g_hash_table_destroy(g_steal_pointer(&session->pins));
    }
}

typedef enum PinPart {
    PART_VALUES,
    PART_IDS,
    PART_COUNT,
} PinPart;

static const char *const PART_NAMES[] = {"values", "ids", "count", NULL};

typedef struct GetPinArgs {
    Text name;
    Text part;
} GetPinArgs;

static bool return_ids(Call *call, const Block *roll, Error *err) {
    const Entity *ids = NULL;
    size_t bytes = roll_count(roll) * sizeof(Entity);
    if (!roll_ids(call->arena, roll, &ids, err) || !call_admit_reply(call, bytes, err)) {
        return false;
    }
    msgpack_pack_bin_with_body(call_result(call), ids, bytes);
    return true;
}

static bool get_pin(Call *call, void *arguments, Error *err) {
    const GetPinArgs *args = arguments;
    const Pin *pin = NULL;
    int part = 0;
    if (!params_choose("part", args->part, PART_NAMES, &part, err) ||
        !pin_resolve(call->session, args->name, &pin, err)) {
        return false;
    }
    if (part == PART_IDS) {
        return return_ids(call, pin->roll, err);
    }
    if (part == PART_COUNT) {
        msgpack_pack_uint64(call_result(call), roll_count(pin->roll));
    } else if (pin->values != NULL) {
        msgpack_pack_bin(call_result(call), pin->values->bytes);
        outbox_share(call->outbox, pin->values, block_data(pin->values), pin->values->bytes);
    }
    return true;
}

const Command COMMAND_GET_PIN = {
    .name = COMMAND_NAME("get_pin"),
    .summary = "Read a pin as it was made, whatever has become of its entities.",
    .returns = "a bin, or the count; nil for the values of a pin that has only rows",
    .flags = COMMAND_FOR_ANY_GRANT,
    .params = PARAMS(PARAM(GetPinArgs, name, PARAM_TEXT, REQUIRED, "The pin."),
                     PARAM(GetPinArgs, part, PARAM_TEXT, OPTIONAL,
                           "\"values\" (the default), \"ids\" or \"count\".")),
    .args_bytes = sizeof(GetPinArgs),
    .run = get_pin,
};

typedef struct UnpinArgs {
    List names;
} UnpinArgs;

static bool unpin(Call *call, void *arguments, Error *err) {
    const UnpinArgs *args = arguments;
    Text *names = ARENA_NEW(call->arena, Text, args->names.count);
    for (size_t i = 0; i < args->names.count; i++) {
        if (!message_text(&args->names.items[i], &names[i])) {
            return FAIL(err, ECSD_BAD_REQUEST, "'names' holds the names of pins, got %s in it",
                        message_summary(&args->names.items[i]).text);
        }
    }
    for (size_t i = 0; call->session->pins != NULL && i < args->names.count; i++) {
        g_hash_table_remove(call->session->pins, &names[i]);
    }
    return true;
}

const Command COMMAND_UNPIN = {
    .name = COMMAND_NAME("unpin"),
    .summary = "Release some of this connection's pins.",
    .returns = "nil",
    .flags = COMMAND_FOR_ANY_GRANT,
    .params = PARAMS(PARAM(UnpinArgs, names, PARAM_LIST, REQUIRED,
                           "The pins. A name that has none is passed over.")),
    .args_bytes = sizeof(UnpinArgs),
    .run = unpin,
};
