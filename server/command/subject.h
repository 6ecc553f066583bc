// The Subject of a command is the entities that it is about, as the client chose them: by `entity`,
// by `entities`, by `match`, or by ids that a match filters.
#ifndef ECSD_COMMAND_SUBJECT_H
#define ECSD_COMMAND_SUBJECT_H

#include "server/command/call.h"
#include "server/query/select.h"

typedef struct SubjectArgs {
    const Message *entity;
    const Message *entities;
    const Message *match;
    Map params;
    Map pins; // never given when a handler runs; see pins.h
} SubjectArgs;

// For arguments that have a member `SubjectArgs subject`.
#define SUBJECT_PARAMS(Args)                                                                       \
    PARAM_AT("entity", offsetof(Args, subject.entity), PARAM_ENTITY, OPTIONAL, "One entity."),     \
        PARAM_AT("entities", offsetof(Args, subject.entities), PARAM_ENTITIES, OPTIONAL,           \
                 "A list of entities, or a bin of uint64 ids."),                                   \
        PARAM_AT("match", offsetof(Args, subject.match), PARAM_MATCH, OPTIONAL,                    \
                 "The entities that match; beside ids, it filters them. {} matches all."),         \
        PARAM_AT("params", offsetof(Args, subject.params), PARAM_MAP, OPTIONAL,                    \
                 "{name: value} for the expressions: plain values, or {dtype, shape?, value}."),   \
        PARAM_AT("pins", offsetof(Args, subject.pins), PARAM_MAP, OPTIONAL,                        \
                 "{rows?, renew?, follow?, keep?, params?, inputs?}: see pins.md.")

typedef struct Subject {
    Selection selection;
    Match match;               // has no terms if none was given
    FieldScope scope;          // in which the command's field names resolve
    size_t id_count;           // how many ids were given, before a match filtered them
    const uint32_t *id_places; // if it did: for each selected row, its place among those ids
    Entity target;             // whose pairs' data the command means, if it says so; or 0
    bool is_unfiltered;        // the match's `where` is still to be applied
} Subject;

// The target of the pairs whose data a command means, or 0 if neither it nor its match says.
static inline Entity subject_find_target(const Subject *subject, ComponentId relation) {
    return subject->target != 0 ? subject->target : match_find_target(&subject->match, relation);
}

typedef enum SubjectUse {
    FOR_DATA,      // a pending entity is an error
    FOR_STRUCTURE, // it is not
    FOR_PROGRAM,   // as FOR_DATA; the call gets a scope, and `where` may be left to subject_compile
} SubjectUse;

bool subject_resolve(Call *call, const SubjectArgs *args, SubjectUse use, Subject *subject,
                     Error *err);

// Gives the call a scope for the subject, which must then stay where it is, unless it has one.
bool subject_open_scope(Call *call, const SubjectArgs *args, const Subject *subject, Error *err);

#endif
