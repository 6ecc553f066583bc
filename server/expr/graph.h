// A program as data flow: each node is one operation on earlier nodes, and there are no branches.
// Asking for a node twice gives the same one, and an operation on constants gives a constant.
//
// Nodes know how many elements a row has, but no shapes. A scalar that all rows share can stand
// for any number of equal elements in an elementwise operation.
#ifndef ECSD_EXPR_GRAPH_H
#define ECSD_EXPR_GRAPH_H

#include <glib.h>

#include "server/expr/kernels.h"

// How often a value is computed.
typedef enum Level {
    LEVEL_CONSTANT,
    LEVEL_RUN,
    LEVEL_ROW,
} Level;

typedef struct Node {
    struct Node *in[MAX_OPERANDS];
    uint64_t bits; // a constant's value, or a binding's number
    Opcode op;
    EcsdDtype dtype; // never `entity`, which is computed as int64
    Level level;
    uint32_t elements;
    Stride part;
    // The members above say which node this is. It comes after its operands in Graph.nodes.
    uint32_t number;
} Node;

typedef struct Graph {
    const Kernels *kernels;
    GPtrArray *nodes;
    GHashTable *known;
} Graph;

void graph_init(Graph *graph, const Kernels *kernels);
void graph_clear(Graph *graph);

Node *graph_constant(Graph *graph, EcsdDtype dtype, uint64_t bits);
Node *graph_float(Graph *graph, double value);
Node *graph_binding(Graph *graph, uint32_t binding, const Type *type, Level level);

// An elementwise operation; operands that it does not take are NULL. The dtype follows from a's.
Node *graph_map(Graph *graph, Opcode op, Node *a, Node *b);
Node *graph_cast(Graph *graph, Node *node, EcsdDtype dtype);
Node *graph_select(Graph *graph, Node *mask, Node *yes, Node *no);

// Logic on masks, which leaves no node behind where one side is constant.
Node *graph_and(Graph *graph, Node *a, Node *b);
Node *graph_and_not(Graph *graph, Node *a, Node *b);
Node *graph_or(Graph *graph, Node *a, Node *b);
Node *graph_not(Graph *graph, Node *node);

// One of the operations from OP_REPEAT on, over `groups` groups in each row.
Node *graph_move(Graph *graph, Opcode op, Stride part, uint32_t groups,
                 Node *const in[MAX_OPERANDS]);

Node *graph_fetch(Graph *graph, Node *ids, Node *fetcher, const Type *type);

// The same value, with `elements` in memory for each row.
Node *graph_per_row(Graph *graph, Node *node, uint32_t elements);

static inline bool node_is_constant(const Node *node, uint64_t bits) {
    return node->op == OP_CONSTANT && node->bits == bits;
}

static inline bool node_is_shared_scalar(const Node *node) {
    return node->level != LEVEL_ROW && node->elements == 1;
}

// The step that computes a node, but for its slots.
Step node_step(const Node *node, const Kernels *kernels);

#endif
