// Arguments are the named values that programs are given: a request's `params` and `inputs`, a
// system's parameters, and a world's globals. A list of them is a block that is never written; NULL
// is the empty list.
//
// A request writes one as a plain value, whose numbers are weak, or as `{dtype, shape?, value}`.
#ifndef ECSD_QUERY_ARGUMENTS_H
#define ECSD_QUERY_ARGUMENTS_H

#include "server/base/arena.h"
#include "server/base/message.h"
#include "server/expr/type.h"
#include "server/store/field.h"

typedef struct Argument {
    Cell *name;
    Type type;
    Block *value; // in the form that a field of this type has
} Argument;

static inline size_t arguments_count(const Block *arguments) {
    return arguments != NULL ? arguments->bytes / sizeof(Argument) : 0;
}

static inline const Argument *arguments_get(const Block *arguments, size_t index) {
    return (const Argument *)block_data(arguments) + index;
}

const Argument *arguments_find(const Block *arguments, Text name);

// Replaces *arguments, which it does not release, by a list that the arena holds: the same with
// `changes` made, where nil removes a name.
bool arguments_change(Arena *arena, Block **arguments, Map changes, Error *err);

// Packs a map in the form that arguments_change takes.
void arguments_pack(msgpack_packer *packer, const Block *arguments);

// Reads the name and the type of one entry of `inputs`, as a field that lives in the arena.
// *column is the part of the entry that has the values.
bool input_describe(Arena *arena, const msgpack_object_kv *entry, const Field **field,
                    const Message **column, Error *err);

// A field of no component, in the arena, for values that are decoded or sent like a field's.
const Field *field_of_type(Arena *arena, Text name, const Type *type);

// A cell that the arena holds.
Cell *arena_new_cell(Arena *arena, Text text);

#endif
