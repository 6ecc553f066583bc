// A map of named parameters is declared once, as a table of Param. One decoder checks a map against
// the table and fills in a struct; `describe` exports the same table.
#ifndef ECSD_BASE_PARAMS_H
#define ECSD_BASE_PARAMS_H

#include "server/base/message.h"

// After each type, the member that it fills in.
typedef enum ParamType {
    PARAM_BOOL,     // Truth
    PARAM_INTEGER,  // Integer: not negative
    PARAM_NUMBER,   // Number: finite
    PARAM_TEXT,     // Text: UTF-8; `data` is NULL if it was not given
    PARAM_LIST,     // List: `items` is NULL if it was not given
    PARAM_MAP,      // Map: `entries` is NULL if it was not given
    PARAM_ENTITY,   // const Message *, like all below: NULL if it was not given
    PARAM_ENTITIES, //
    PARAM_MATCH,    //
    PARAM_TERM,     //
    PARAM_ANY,      // the only type for which nil is a value, and not "not given"
} ParamType;

typedef struct Truth {
    bool given;
    bool value;
} Truth;

typedef struct Integer {
    bool given;
    uint64_t value;
} Integer;

typedef struct Number {
    bool given;
    double value;
} Number;

typedef enum Presence {
    OPTIONAL,
    REQUIRED,
} Presence;

typedef struct Param {
    Text name;
    ParamType type;
    Presence presence;
    size_t offset;
    const char *help;
} Param;

typedef struct Params {
    const Param *items;
    size_t count; // at most 64
} Params;

// A parameter named like its member, or (PARAM_AT) one whose member is elsewhere.
#define PARAM(Args, member, type, presence, help)                                                  \
    PARAM_AT(#member, offsetof(Args, member), type, presence, help)
#define PARAM_AT(name, offset, type, presence, help)                                               \
    { {name, sizeof(name) - 1}, type, presence, offset, help }
#define PARAMS(...)                                                                                \
    { (const Param[]){__VA_ARGS__}, sizeof((const Param[]){__VA_ARGS__}) / sizeof(Param) }

// Fills in `args`, which starts zeroed and then points into `map`. An unknown, repeated, missing or
// mistyped parameter is `bad_request`.
bool params_decode(const Params *params, Map map, void *args, Error *err);

// params_decode for a value that should be a map; `what` names it in messages, as in "a field".
bool params_decode_message(const Params *params, const Message *value, const char *what, void *args,
                           Error *err);

// Finds text among `choices`, which end with NULL. Text that was not given is the first choice.
bool params_choose(const char *name, Text text, const char *const *choices, int *choice,
                   Error *err);

// Replaces the default in *value if the integer was given. Fails with `limit` above `most`.
bool params_bound(const char *name, Integer integer, size_t most, size_t *value, Error *err);

const char *param_type_name(ParamType type);

#endif
