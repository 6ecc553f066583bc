// The `pins` parameter. In order: find the entities, check the pins that the request uses against
// them, make the new pins, and write the request out without any.
#include "server/base/limits.h"
#include "server/base/message_edit.h"
#include "server/command/lineup.h"
#include "server/command/roll.h"
#include "server/store/names.h"

typedef struct PinsArgs {
    Text rows;
    Truth renew;
    Truth follow;
    Map keep;
    Map params;
    Map inputs;
} PinsArgs;

static const Params PINS_PARAMS = PARAMS(PARAM(PinsArgs, rows, PARAM_TEXT, OPTIONAL, ""),
                                         PARAM(PinsArgs, renew, PARAM_BOOL, OPTIONAL, ""),
                                         PARAM(PinsArgs, follow, PARAM_BOOL, OPTIONAL, ""),
                                         PARAM(PinsArgs, keep, PARAM_MAP, OPTIONAL, ""),
                                         PARAM(PinsArgs, params, PARAM_MAP, OPTIONAL, ""),
                                         PARAM(PinsArgs, inputs, PARAM_MAP, OPTIONAL, ""));

typedef struct Request {
    Call *call;
    PinsArgs pins;
    Map params; // as rewritten so far
    SubjectArgs subject;
    const Message *terms; // the match, without the filters that look at values
    bool is_filtered;     // it has such filters
    const Pin **used;     // the pins with values that were made before this request
    size_t used_count;
    Lineup lineup;
} Request;

bool pins_are_used(Map params) {
    return map_find(params, TEXT("pins")) != NULL;
}

static Map find_map(Map params, Text key) {
    Map map = {0};
    const Message *found = map_find(params, key);
    return found != NULL && message_map(found, &map) ? map : (Map){0};
}

static bool split_match(Request *request, Error *err) {
    static const char *const keys[] = {"with", "without", "optional", "any"};
    Arena *arena = request->call->arena;
    Map whole;
    Map terms = {0};
    if (request->subject.match == NULL) {
        return true;
    }
    if (!message_map(request->subject.match, &whole)) {
        return FAIL(err, ECSD_BAD_REQUEST, "with 'pins', give the match as a map");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const Message *value = map_find(whole, text_from(keys[i]));
        terms = value != NULL ? map_with(arena, terms, text_from(keys[i]), *value) : terms;
    }
    Message *message = ARENA_NEW(arena, Message, 1);
    *message = message_of_map(terms);
    request->terms = message;
    request->is_filtered = terms.count < whole.count;
    return true;
}

static bool collect_used(Request *request, Error *err) {
    Map own = find_map(request->params, TEXT("inputs"));
    Map for_keep = request->pins.inputs;
    if (MAX(request->pins.keep.count, MAX(own.count, for_keep.count)) > LIMIT_ARGUMENTS) {
        return FAIL(err, ECSD_LIMIT, "there may be %d inputs, and as many pins to keep",
                    LIMIT_ARGUMENTS);
    }
    request->used = ARENA_NEW(request->call->arena, const Pin *, own.count + for_keep.count);
    for (size_t i = 0; i < own.count + for_keep.count; i++) {
        const Message *column =
            i < own.count ? &own.entries[i].val : &for_keep.entries[i - own.count].val;
        Text name;
        bool is_old = column_names_pin(column, &name) &&
                      (i >= own.count || map_find(request->pins.keep, name) == NULL);
        if (is_old && !pin_resolve(request->call->session, name,
                                   &request->used[request->used_count++], err)) {
            return false;
        }
    }
    return true;
}

// The entities that the request selects now. A filter's stay the same for the rest of a tick.
static bool find_current(const Request *request, const Pin *rows, Block **roll, Error *err) {
    Call *call = request->call;
    const World *world = call->world;
    if (request->is_filtered && rows != NULL && rows->tick == world->tick &&
        rows->epoch == world->epoch) {
        *roll = arena_take(call->arena, block_retain(rows->roll));
        return true;
    }
    Subject subject;
    bool found = subject_resolve(call, &request->subject, FOR_STRUCTURE, &subject, err);
    call->scope = NULL;
    if (!found || !pool_admit(world->pool, DEMAND_SCRATCH,
                              request->is_filtered || subject.selection.is_by_id
                                  ? subject.selection.count * sizeof(Entity)
                                  : 0,
                              err)) {
        return false;
    }
    *roll = roll_new(world, call->arena, &subject.selection);
    return true;
}

static bool all_line_up(const Request *request, const Block *roll) {
    for (size_t i = 0; i < request->used_count; i++) {
        if (!roll_equal(request->used[i]->roll, roll)) {
            return false;
        }
    }
    return true;
}

static bool follow(Request *request, const void *ids, size_t count, Error *err) {
    return lineup_follow(request->call, ids, count, request->terms, request->used,
                         request->used_count, &request->lineup, err);
}

static bool line_up(Request *request, Error *err) {
    Call *call = request->call;
    const PinsArgs *pins = &request->pins;
    const void *given = NULL;
    size_t count = 0;
    if (pins->follow.value && request->subject.entities != NULL) {
        return entities_decode(call->world, call->arena, request->subject.entities, &given, &count,
                               err) &&
               follow(request, given, count, err);
    }
    bool has_rows = pins->rows.data != NULL;
    const Pin *rows = has_rows ? pin_find(call->session, pins->rows) : NULL;
    Block *current = NULL;
    if ((has_rows && !pins->renew.value && !pin_resolve(call->session, pins->rows, &rows, err)) ||
        !find_current(request, rows, &current, err)) {
        return false;
    }
    const Block *expected = rows != NULL && !pins->renew.value ? rows->roll : current;
    request->lineup.roll = current;
    if (roll_equal(expected, current) && all_line_up(request, current)) {
        return true;
    }
    if (!pins->follow.value) {
        return FAIL(err, ECSD_STALE_EPOCH, "rows have moved since they were read; query again");
    }
    const Entity *ids = NULL;
    return roll_ids(call->arena, expected, &ids, err) &&
           follow(request, ids, roll_count(expected), err);
}

// Names the entities by id, unless the match alone selects exactly them.
static bool restate_subject(Request *request, Error *err) {
    Arena *arena = request->call->arena;
    const Block *roll = request->lineup.roll;
    const Entity *ids = NULL;
    if (!request->is_filtered && request->lineup.given_places == NULL) {
        return true;
    }
    if (!roll_ids(arena, roll, &ids, err)) {
        return false;
    }
    Message entities = message_of_bin(ids, roll_count(roll) * sizeof(Entity));
    Map params = map_without(arena, request->params, TEXT("entity"));
    params = map_with(arena, params, TEXT("entities"), entities);
    request->params =
        request->terms != NULL ? map_with(arena, params, TEXT("match"), *request->terms) : params;
    return true;
}

static SubjectArgs subject_of(Map params, Map values) {
    return (SubjectArgs){
        .entity = map_find(params, TEXT("entity")),
        .entities = map_find(params, TEXT("entities")),
        .match = map_find(params, TEXT("match")),
        .params = values,
    };
}

static bool keep_values(Request *request, Error *err) {
    Call *call = request->call;
    SubjectArgs subject = subject_of(request->params, request->pins.params);
    Map inputs = request->pins.inputs;
    return lineup_arrange_all(call, &request->lineup, &inputs, err) &&
           pins_keep(call, request->pins.keep, &subject, inputs, request->lineup.roll, err);
}

// Puts the request's columns in the lineup's order, and vouches for that order with the epoch.
static bool restate_columns(Request *request, Error *err) {
    static const char *const keys[] = {"inputs", "columns", "targets"};
    Call *call = request->call;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const Message *given = map_find(request->params, text_from(keys[i]));
        if (given == NULL) {
            continue;
        }
        Message value = *given;
        Map columns;
        bool is_map = message_map(given, &columns);
        if (is_map ? !lineup_arrange_all(call, &request->lineup, &columns, err)
                   : !lineup_arrange(call, &request->lineup, &value, err)) {
            return false;
        }
        request->params = map_with(call->arena, request->params, text_from(keys[i]),
                                   is_map && columns.count > 0 ? message_of_map(columns) : value);
        if (map_find(request->params, TEXT("epoch")) == NULL) {
            request->params = map_with(call->arena, request->params, TEXT("epoch"),
                                       message_of_number(call->world->epoch));
        }
    }
    return true;
}

bool pins_apply(Call *call, Map *params, Error *err) {
    Request request = {
        .call = call,
        .params = map_without(call->arena, *params, TEXT("pins")),
        .subject = subject_of(*params, find_map(*params, TEXT("params"))),
    };
    const PinsArgs *pins = &request.pins;
    bool is_plain = params_decode_message(&PINS_PARAMS, map_find(*params, TEXT("pins")), "'pins'",
                                          &request.pins, err) &&
                    split_match(&request, err) && collect_used(&request, err) &&
                    line_up(&request, err) && restate_subject(&request, err) &&
                    (pins->keep.count == 0 || keep_values(&request, err)) &&
                    restate_columns(&request, err) &&
                    (!pins->renew.value || pins->rows.data == NULL ||
                     pin_store(call, pins->rows, (Pin){.roll = request.lineup.roll}, err));
    *params = request.params;
    return is_plain;
}
