// The parts of the compiler, which checks types and builds a graph in one walk over the syntax.
//
// A program has no jumps. The compiler keeps the mask of the rows that reach the current statement,
// and an assignment selects by that mask between the new value and the old.
#ifndef ECSD_EXPR_COMPILER_H
#define ECSD_EXPR_COMPILER_H

#include "server/expr/graph.h"
#include "server/expr/program.h"
#include "server/expr/syntax.h"

// A node with the type that the program sees in it.
typedef struct Operand {
    Node *node;
    Type type;
} Operand;

// A local, or what is bound to a name from outside.
typedef struct Variable {
    Text name;
    Operand value; // as it is at the current statement
    // For a local.
    Node *scope; // the rows that reached its `let`
    struct Variable *shadowed;
    // For a binding.
    uint32_t binding;
    Node *initial, *written_rows;
} Variable;

// A column that gets a node's value.
typedef struct Store {
    Node *node, *column;
} Store;

typedef struct Compiler {
    Program *program;
    const Resolver *resolver;
    Graph graph;
    SectionKind section;
    Position position; // of the syntax being compiled
    Node *reached;     // the rows that reach it
    Node *filter;
    Node *passed_over; // the rows that needed a field which they lack

    GPtrArray *variables; // all of them, owned
    GPtrArray *bound;     // by binding number
    GPtrArray *locals;    // those in scope, in order
    GHashTable *locals_by_name;
    GHashTable *bound_by_name; // the names that this section has resolved
    GPtrArray *random_calls;   // a call's place here numbers its stream
    GArray *stores;            // Store
    GPtrArray *outputs;        // the node of each Output
} Compiler;

#define REFUSE(compiler, err, ...) FAIL_AT((compiler)->position, err, __VA_ARGS__)

// program.c
Program *program_new(const Kernels *kernels);
void *program_allocate(Program *program, size_t bytes); // zeroed; lives as long as the program

// operand.c: conversions, and the operations that move elements.
Operand operand_integer(Compiler *compiler, int64_t value);
Operand operand_mask(Node *mask);
uint32_t operand_elements(const Operand *operand);
Output compiler_output(Compiler *compiler, Node *node);
Output operand_output(Compiler *compiler, const Operand *operand); // with a value in each row
bool check_dtype(Compiler *compiler, const Operand *operand, unsigned dtypes, Text user,
                 Error *err);
bool check_elements(Compiler *compiler, const Shape *shape, Error *err);
void operand_cast(Compiler *compiler, Operand *operand, EcsdDtype dtype);
// As operand_cast, but a plain integer must fit.
bool operand_convert(Compiler *compiler, Operand *operand, EcsdDtype dtype, Error *err);
// The operand's shape must broadcast to `shape`.
void operand_broadcast(Compiler *compiler, Operand *operand, const Shape *shape);
// Converts and broadcasts a value that is to be stored in a place of type `type`.
bool operand_conform(Compiler *compiler, Operand *operand, const Type *type, Text place,
                     Error *err);
// Give several operands one dtype, or one shape. `user` names the operation in messages.
bool operands_promoted(Compiler *compiler, const Operand *operands, size_t count, Text user,
                       Type *type, Error *err);
bool operands_convert(Compiler *compiler, Operand *operands, size_t count, Type type, Error *err);
bool operands_broadcast(Compiler *compiler, Operand *operands, size_t count, Text user, Error *err);
// `yes` in the rows of a mask, and `no`, which has the same type, in the others.
Operand operand_select(Compiler *compiler, Node *rows, Operand yes, Operand no);

// axes.c
Operand axis_element(Compiler *compiler, Operand whole, uint32_t axis, uint32_t index);
Operand axis_fold(Compiler *compiler, Operand whole, uint32_t axis, Opcode op);
bool axis_stack(Compiler *compiler, Operand *items, size_t count, Operand *stack, Error *err);
bool index_read(Compiler *compiler, Operand whole, const Syntax *subscripts, Operand *part,
                Error *err);
// `part` has the type that index_read gives.
bool index_write(Compiler *compiler, Operand *whole, const Syntax *subscripts, Operand part,
                 Error *err);

// functions.c: operators and functions, by name. `axis` is NULL unless the call gives one.
bool apply_function(Compiler *compiler, Text name, Operand *arguments, size_t count,
                    const int64_t *axis, Operand *result, Error *err);

// names.c
bool resolve_name(Compiler *compiler, Name name, Symbol *symbol, Suggestion *near, Error *err);
bool resolve_component(Compiler *compiler, const Syntax *syntax, NameRole role, Symbol *symbol,
                       Error *err);
bool resolve_variable(Compiler *compiler, const Syntax *syntax, Variable **variable, Error *err);
Variable *bind_builtin(Compiler *compiler, SymbolKind kind, uint32_t number);
Binding *variable_binding(const Compiler *compiler, const Variable *variable); // NULL for a local
void declare_local(Compiler *compiler, Text name, Operand value);
void forget_locals(Compiler *compiler, size_t keep);

// expressions.c
bool compile_expression(Compiler *compiler, const Syntax *syntax, Operand *value, Error *err);
bool compile_condition(Compiler *compiler, const Syntax *syntax, Node **mask, Error *err);
bool compile_constant(Compiler *compiler, const Syntax *syntax, int64_t *value, Error *err);

// statements.c
bool compile_block(Compiler *compiler, const Syntax *block, Error *err);

// assemble.c: turns the graph into steps over slots.
bool assemble(Compiler *compiler, Error *err);

#endif
