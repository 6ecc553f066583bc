// A Program is checked and compiled text, ready for an Interpreter to run over any rows. It is
// immutable and shared by count. It knows nothing of worlds: whoever compiles it says what each
// name means, and whoever runs it supplies the memory behind each binding.
#ifndef ECSD_EXPR_PROGRAM_H
#define ECSD_EXPR_PROGRAM_H

#include <glib.h>

#include "server/expr/kernels.h"
#include "server/expr/lexer.h"

enum {
    MAX_PROGRAM_OPERATIONS = 1 << 16,
    MAX_VALUE_ELEMENTS = 1 << 22,
    MAX_SCRATCH_BYTES = 128 << 20,
    MAX_TILE_ROWS = 4096,
};

// One program can filter rows, change those that pass, and compute values from them.
typedef enum SectionKind {
    SECTION_FILTER,
    SECTION_STATEMENTS,
    SECTION_VALUE,
    SECTION_KEY, // a value to sort or group by: numbers have 64 bits, and one zero and one NaN
    SECTION_REDUCTION, // a value whose outermost call runs across rows
} SectionKind;

typedef struct Section {
    SectionKind kind;
    Text text;
} Section;

typedef enum SymbolKind {
    SYMBOL_UNKNOWN,
    SYMBOL_COMPONENT,
    SYMBOL_PREFAB, // the entity whose id has the halves `owner` and `index`
    SYMBOL_TARGET, // of the pair that an effect adds or removes
    // One value for a whole run.
    SYMBOL_PARAM,
    SYMBOL_GLOBAL,
    SYMBOL_DT,
    SYMBOL_TICK,
    SYMBOL_RANDOM_KEY,
    SYMBOL_TEXT, // a cell with the program's text number `owner`
    // Also one for a whole run: a Fetcher, which gives for any entity
    SYMBOL_OTHERS_FIELD,
    SYMBOL_OTHERS_HAS, // whether it lives and has component `owner`
    SYMBOL_OTHERS_PARENT,
    // A value for each row.
    SYMBOL_FIELD,
    SYMBOL_INPUT,
    SYMBOL_ID,
    SYMBOL_HAS, // whether the row has component `owner`
} SymbolKind;

// What a name stands for. The resolver chooses the numbers; those of a field are its component's
// and its own.
typedef struct Symbol {
    SymbolKind kind;
    uint32_t owner, index;
    Type type;
    bool optional; // some rows may lack this field; a row that needs it and lacks it is passed over

} Symbol;

static inline bool symbol_is_column(const Symbol *symbol) {
    return symbol->kind >= SYMBOL_FIELD;
}

static inline bool symbol_is_field(const Symbol *symbol) {
    return symbol->kind == SYMBOL_FIELD || symbol->kind == SYMBOL_OTHERS_FIELD;
}

static inline Symbol symbol_of_prefab(EcsdEntity prefab) {
    return (Symbol){SYMBOL_PREFAB, (uint32_t)(prefab >> 32), .index = (uint32_t)prefab};
}

static inline EcsdEntity symbol_prefab(const Symbol *symbol) {
    return (EcsdEntity)symbol->owner << 32 | symbol->index;
}

static inline bool symbol_is_fetcher(const Symbol *symbol) {
    return symbol->kind >= SYMBOL_OTHERS_FIELD && symbol->kind <= SYMBOL_OTHERS_PARENT;
}

typedef enum NameRole {
    NAME_VALUE,
    NAME_COMPONENT,
    NAME_QUALIFIER, // what stands before a dot: a component, or else unknown
    NAME_OTHERS_FIELD,
    NAME_TEMPLATE,  // a component or a prefab
    NAME_NEW_FIELD, // a field of the components that an effect adds
} NameRole;

typedef struct Name {
    NameRole role;
    SectionKind section;
    Text text;              // `hp` or `Health.hp`
    const uint32_t *within; // the components of a NAME_NEW_FIELD
    size_t within_count;
} Name;

typedef struct Resolver {
    // For a value that it does not know, gives SYMBOL_UNKNOWN and offers the names that it does to
    // `near`, unless that is NULL.
    bool (*resolve)(void *context, const Name *name, Symbol *symbol, Suggestion *near, Error *err);
    void *context;
} Resolver;

// A question that the compiler asked, and the answer that the program depends on.
typedef struct Lookup {
    Name name;
    Symbol symbol;
} Lookup;

// The number of a value that the caller reads after each tile. For a mask it may be EVERY_ROW.
typedef uint32_t Output;
#define EVERY_ROW UINT32_MAX

// Binding number N is slot N.
typedef struct Binding {
    Symbol symbol;
    bool read, written;
    bool tested; // a SYMBOL_HAS that the text asks about

    Output written_rows;
    Output new_cells; // an interpreter leaves storing cells to its caller, who can count them
} Binding;

typedef enum Reducer {
    REDUCE_NONE,
    REDUCE_COUNT, // has no value
    REDUCE_SUM,
    REDUCE_MEAN,
    REDUCE_MIN,
    REDUCE_MAX,
    REDUCE_ANY,
    REDUCE_ALL,
} Reducer;

// What a value, key or reduction section gives. In the rows that are not selected, a reduction's
// value is its identity.
typedef struct Result {
    Type type;
    Output value;
    Reducer reducer;
    Opcode combine;
    uint64_t identity;
} Result;

typedef enum EffectKind {
    EFFECT_DESPAWN,
    EFFECT_REMOVE,
    EFFECT_ADD,
    EFFECT_SPAWN,
} EffectKind;

typedef struct EffectValue {
    Symbol field; // or the target
    Output value;
} EffectValue;

// A structural change that the caller stages for the rows in a mask.
typedef struct Effect {
    EffectKind kind;
    Position position;
    Output rows;
    EcsdEntity prefab; // or 0
    uint32_t *components;
    size_t component_count;
    EffectValue *values;
    size_t value_count;
} Effect;

// A plain integer, known only when a run starts, that must fit the dtype that it meets.
typedef struct RangeCheck {
    Output value;
    uint32_t elements;
    EcsdDtype dtype;
    Position position;
} RangeCheck;

// What an interpreter does once for a run: fill a slot from a constant, a binding or a step.
typedef struct Preparation {
    Opcode op;
    Step step;
    uint64_t bits;
    uint32_t source_bytes; // of the value, which is then repeated
    uint32_t fixed_bytes;  // to fill this much, or else
    uint32_t row_bytes;    // this much for each row
} Preparation;

typedef struct Program {
    size_t holders;
    size_t system_holders; // those of them for which it counts against the memory budget
    const Kernels *kernels;
    GPtrArray *owned; // memory that the members below point into
    GArray *lookups, *bindings, *results, *effects, *range_checks;
    GArray *texts;   // Text: the string literals
    Output selected; // the rows that passed the filter and were not passed over
    bool uses_random;

    GArray *preparations, *steps;
    GArray *output_slots; // uint32_t
    GArray
        *slot_offsets; // size_t: where each slot that is no column lies in an interpreter's scratch
    size_t scratch_bytes, tile_rows;
    size_t row_cost; // roughly the bytes that the steps write for one row
} Program;

// The caller holds the result. `kernels` must outlive it.
bool program_compile(const Kernels *kernels, const Section *sections, size_t count,
                     const Resolver *resolver, Program **program, Error *err);

// Whether the resolver still gives the answers that the program was compiled with.
bool program_is_current(const Program *program, const Resolver *resolver);

// Roughly, the memory that it takes.
size_t program_bytes(const Program *program);

Program *program_retain(Program *program);
void program_release(Program *program); // accepts NULL

static inline const Binding *program_binding(const Program *program, size_t number) {
    return &g_array_index(program->bindings, Binding, number);
}

static inline const Result *program_result(const Program *program, size_t number) {
    return &g_array_index(program->results, Result, number);
}

static inline const Effect *program_effect(const Program *program, size_t number) {
    return &g_array_index(program->effects, Effect, number);
}

// Says that a plain integer does not fit a dtype, if so.
bool check_fits(int64_t value, EcsdDtype dtype, Position position, Error *err);

#endif
