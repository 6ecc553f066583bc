#include "server/expr/graph.h"

#include "server/base/text.h"

static Text identity(const Node *node) {
    return (Text){(const char *)node, offsetof(Node, number)};
}

static unsigned node_hash(const void *node) {
    Text text = identity(node);
    return text_key_hash(&text);
}

static int node_equal(const void *a, const void *b) {
    return text_equal(identity(a), identity(b));
}

void graph_init(Graph *graph, const Kernels *kernels) {
    *graph = (Graph){
        .kernels = kernels,
        .nodes = g_ptr_array_new_with_free_func(g_free),
        .known = g_hash_table_new(node_hash, node_equal),
    };
}

void graph_clear(Graph *graph) {
    g_hash_table_unref(graph->known);
    g_ptr_array_unref(graph->nodes);
}

static EcsdDtype computed_as(EcsdDtype dtype) {
    return dtype == ECSD_ENTITY ? ECSD_INT64 : dtype;
}

static Node *ensure(Graph *graph, Node wanted) {
    wanted.dtype = computed_as(wanted.dtype);
    Node *node = g_hash_table_lookup(graph->known, &wanted);
    if (node == NULL) {
        wanted.number = graph->nodes->len;
        node = g_memdup2(&wanted, sizeof wanted);
        g_ptr_array_add(graph->nodes, node);
        g_hash_table_add(graph->known, node);
    }
    return node;
}

Node *graph_constant(Graph *graph, EcsdDtype dtype, uint64_t bits) {
    return ensure(graph, (Node){.op = OP_CONSTANT, .dtype = dtype, .elements = 1, .bits = bits});
}

Node *graph_float(Graph *graph, double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return graph_constant(graph, ECSD_FLOAT64, bits);
}

Node *graph_binding(Graph *graph, uint32_t binding, const Type *type, Level level) {
    return ensure(graph, (Node){.op = OP_BINDING,
                                .dtype = type->dtype,
                                .level = level,
                                .elements = (uint32_t)shape_elements(&type->shape),
                                .bits = binding});
}

Step node_step(const Node *node, const Kernels *kernels) {
    Step step = {
        .kernel = kernels_get(kernels, node->op, node->in[0]->dtype, node->dtype),
        .count = node->elements,
        .part = node->part,
    };
    if (node->part.width > 0 && node->part.group > 0) {
        bool keeps_part = node->op == OP_TAKE || node->op == OP_PICK;
        step.count /= keeps_part ? node->part.width : node->part.group;
    }
    for (size_t i = 0; i < MAX_OPERANDS; i++) {
        const Node *operand = node->in[i] != NULL ? node->in[i] : node->in[0];
        bool shared =
            node->op == OP_PICK ? operand->level != LEVEL_ROW : node_is_shared_scalar(operand);
        step.advance[i] = shared ? 0 : LANES;
    }
    return step;
}

// Uses the kernel that a run would, so that folding cannot change a result.
static Node *fold(Graph *graph, const Node *node) {
    uint64_t bits = 0;
    Step step = node_step(node, graph->kernels);
    void *slots[1 + MAX_OPERANDS] = {&bits};
    for (uint32_t i = 0; i < MAX_OPERANDS; i++) {
        step.in[i] = 1 + i;
        slots[1 + i] = &(node->in[i] != NULL ? node->in[i] : node->in[0])->bits;
    }
    step.kernel(&step, slots, 1);
    return graph_constant(graph, node->dtype, bits);
}

Node *graph_per_row(Graph *graph, Node *node, uint32_t elements) {
    if (node->level == LEVEL_ROW) {
        return node;
    }
    return ensure(graph, (Node){.op = OP_SPREAD,
                                .dtype = node->dtype,
                                .level = LEVEL_ROW,
                                .elements = elements,
                                .in = {node}});
}

Node *graph_fetch(Graph *graph, Node *ids, Node *fetcher, const Type *type) {
    return ensure(graph, (Node){.op = OP_FETCH,
                                .dtype = type->dtype,
                                .level = LEVEL_ROW,
                                .elements = (uint32_t)shape_elements(&type->shape),
                                .in = {graph_per_row(graph, ids, 1), fetcher}});
}

static Node *elementwise(Graph *graph, Opcode op, EcsdDtype dtype, Node *a, Node *b, Node *c) {
    Node node = {.op = op, .dtype = dtype, .in = {a, b, c}};
    for (size_t i = 0; i < MAX_OPERANDS; i++) {
        if (node.in[i] != NULL) {
            node.level = MAX(node.level, node.in[i]->level);
            node.elements = MAX(node.elements, node.in[i]->elements);
        }
    }
    for (size_t i = 0; i < MAX_OPERANDS && node.level == LEVEL_ROW; i++) {
        if (node.in[i] != NULL && !node_is_shared_scalar(node.in[i])) {
            node.in[i] = graph_per_row(graph, node.in[i], node.elements);
        }
    }
    return node.level == LEVEL_CONSTANT ? fold(graph, &node) : ensure(graph, node);
}

Node *graph_map(Graph *graph, Opcode op, Node *a, Node *b) {
    bool compares = op >= OP_EQUAL && op <= OP_LESS_EQUAL;
    EcsdDtype dtype = compares ? ECSD_BOOL : op == OP_RANDOM ? ECSD_FLOAT64 : a->dtype;
    return elementwise(graph, op, dtype, a, b, NULL);
}

Node *graph_cast(Graph *graph, Node *node, EcsdDtype dtype) {
    if (node->dtype == computed_as(dtype)) {
        return node;
    }
    if (dtype == ECSD_BOOL) {
        return graph_map(graph, OP_NOT_EQUAL, node, graph_constant(graph, node->dtype, 0));
    }
    return elementwise(graph, OP_CAST, computed_as(dtype), node, NULL, NULL);
}

Node *graph_select(Graph *graph, Node *mask, Node *yes, Node *no) {
    if (mask->op == OP_CONSTANT || yes == no) {
        return node_is_constant(mask, false) ? no : yes;
    }
    return elementwise(graph, OP_SELECT, yes->dtype, yes, no, mask);
}

Node *graph_and(Graph *graph, Node *a, Node *b) {
    if (a == b || node_is_constant(a, false) || node_is_constant(b, true)) {
        return a;
    }
    return a->op == OP_CONSTANT || b->op == OP_CONSTANT ? b : graph_map(graph, OP_AND, a, b);
}

Node *graph_or(Graph *graph, Node *a, Node *b) {
    if (a == b || node_is_constant(a, true) || node_is_constant(b, false)) {
        return a;
    }
    return a->op == OP_CONSTANT || b->op == OP_CONSTANT ? b : graph_map(graph, OP_OR, a, b);
}

Node *graph_and_not(Graph *graph, Node *a, Node *b) {
    if (node_is_constant(a, false) || node_is_constant(b, false)) {
        return a;
    }
    if (a == b || node_is_constant(b, true)) {
        return graph_constant(graph, ECSD_BOOL, false);
    }
    return graph_map(graph, OP_LESS, b, a);
}

Node *graph_not(Graph *graph, Node *node) {
    return graph_and_not(graph, graph_constant(graph, ECSD_BOOL, true), node);
}

// Writes out a shared scalar that stands for several elements.
static Node *written_out(Graph *graph, Node *node, uint32_t elements) {
    if (node->elements == elements) {
        return node;
    }
    return ensure(graph, (Node){.op = OP_REPEAT,
                                .dtype = node->dtype,
                                .level = LEVEL_RUN,
                                .elements = elements,
                                .part = {.group = elements, .width = 1},
                                .in = {node}});
}

Node *graph_move(Graph *graph, Opcode op, Stride part, uint32_t groups,
                 Node *const in[MAX_OPERANDS]) {
    if (part.group == part.width) {
        return in[1] != NULL ? in[1] : in[0];
    }
    if (node_is_shared_scalar(in[0]) && (in[1] == NULL || in[1] == in[0])) {
        return in[0];
    }
    uint32_t whole = groups * part.group;
    uint32_t parts = groups * part.width;
    const uint32_t elements[MAX_OPERANDS] = {op == OP_REPEAT ? parts : whole, parts, 1};
    Node node = {
        .op = op,
        .dtype = in[0]->dtype,
        .level = LEVEL_RUN,
        .elements = op == OP_TAKE || op == OP_PICK ? parts : whole,
        .part = part,
    };
    for (size_t i = 0; i < MAX_OPERANDS; i++) {
        node.level = in[i] != NULL ? MAX(node.level, in[i]->level) : node.level;
    }
    for (size_t i = 0; i < MAX_OPERANDS; i++) {
        if (in[i] != NULL) {
            bool per_row = node.level == LEVEL_ROW && !(op == OP_PICK && i == 0);
            node.in[i] = (per_row ? graph_per_row : written_out)(graph, in[i], elements[i]);
        }
    }
    return ensure(graph, node);
}
