// Turns a graph into steps: drops the nodes that nothing needs, fuses common pairs, and gives each
// value a slot. A slot is reused once its value is dead, so that a tile's work stays in the L1
// cache, and a field's last value is computed straight into its column where that is safe.
#include "server/base/check.h"
#include "server/expr/compiler.h"

enum {
    ALIGNMENT = 64,
    TILE_BYTES = 24 * 1024,
    // However many slots a program needs, a kernel should get this much work for each call.
    LEAST_STEP_BYTES = 1024,
    FOREVER = INT32_MAX,
};

typedef struct Use {
    uint32_t count;
    uint32_t last;      // the number of the last node that reads this one
    uint32_t slot;      // once it is chosen
    const Node *column; // the column that this value ends up in
} Use;

typedef struct SlotSize {
    size_t fixed_bytes, row_bytes;
    bool temporary;
} SlotSize;

typedef struct Assembler {
    Compiler *compiler;
    Program *program;
    Node **nodes;
    size_t node_count;
    Use *uses;          // by node number
    GArray *sizes;      // SlotSize, by slot
    GArray *free_slots; // uint32_t
} Assembler;

static Use *use_of(const Assembler *assembler, const Node *node) {
    CHECK(node != NULL);
    return &assembler->uses[node->number];
}

static uint32_t value_bytes(const Node *node) {
    return node->elements * (uint32_t)dtype_element_bytes(node->dtype);
}

static void add_use(Assembler *assembler, const Node *node, uint32_t reader) {
    Use *use = use_of(assembler, node);
    use->count++;
    use->last = MAX(use->last, reader);
}

static void count_uses(Assembler *assembler) {
    const Compiler *compiler = assembler->compiler;
    memset(assembler->uses, 0, assembler->node_count * sizeof(Use));
    for (size_t i = 0; i < compiler->outputs->len; i++) {
        add_use(assembler, compiler->outputs->pdata[i], FOREVER);
    }
    for (size_t i = 0; i < compiler->stores->len; i++) {
        const Store *store = &g_array_index(compiler->stores, Store, i);
        add_use(assembler, store->node, FOREVER);
        use_of(assembler, store->node)->column = store->column;
    }
    for (size_t number = assembler->node_count; number-- > 0;) {
        const Node *node = assembler->nodes[number];
        for (size_t i = 0; i < MAX_OPERANDS && use_of(assembler, node)->count > 0; i++) {
            if (node->in[i] != NULL) {
                add_use(assembler, node->in[i], node->number);
            }
        }
    }
}

static bool absorbs(const Assembler *assembler, const Node *operand, Opcode op) {
    return operand != NULL && operand->op == op && operand->level == LEVEL_ROW &&
           use_of(assembler, operand)->count == 1;
}

static void become(Node *node, Opcode op, Node *a, Node *b, Node *c) {
    node->op = op;
    node->in[0] = a;
    node->in[1] = b;
    node->in[2] = c;
}

static void fuse(const Assembler *assembler, Node *node) {
    static const Opcode conditional[][2] = {
        {OP_ADD, OP_ADD_IF}, {OP_SUBTRACT, OP_SUBTRACT_IF}, {OP_NEGATE, OP_NEGATE_IF}};
    Node *a = node->in[0];
    Node *b = node->in[1];
    if ((node->op == OP_ADD || node->op == OP_SUBTRACT) && absorbs(assembler, b, OP_MULTIPLY)) {
        become(node, node->op == OP_ADD ? OP_ADD_PRODUCT : OP_SUBTRACT_PRODUCT, b->in[0], b->in[1],
               a);
    } else if (node->op == OP_ADD && absorbs(assembler, a, OP_MULTIPLY)) {
        become(node, OP_ADD_PRODUCT, a->in[0], a->in[1], b);
    } else if (node->op == OP_LESS && dtype_in(b->dtype, DTYPES_FLOAT) &&
               absorbs(assembler, b, OP_ABS)) {
        become(node, OP_LESS_THAN_ABS, a, b->in[0], NULL);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(conditional) && node->op == OP_SELECT; i++) {
        if (absorbs(assembler, a, conditional[i][0]) && a->in[0] == b) {
            become(node, conditional[i][1], b, a->in[1], node->in[2]);
        }
    }
}

static uint32_t new_slot(Assembler *assembler, SlotSize size) {
    g_array_append_val(assembler->sizes, size);
    return assembler->sizes->len - 1;
}

static SlotSize *size_of(const Assembler *assembler, uint32_t slot) {
    return &g_array_index(assembler->sizes, SlotSize, slot);
}

static uint32_t temporary_slot(Assembler *assembler, size_t row_bytes) {
    for (unsigned i = assembler->free_slots->len; i-- > 0;) {
        uint32_t slot = g_array_index(assembler->free_slots, uint32_t, i);
        if (size_of(assembler, slot)->row_bytes == row_bytes) {
            g_array_remove_index(assembler->free_slots, i);
            return slot;
        }
    }
    return new_slot(assembler, (SlotSize){.row_bytes = row_bytes, .temporary = true});
}

// Whether a node's result may be written over one of its operands.
static bool may_replace(const Node *node, const Node *operand) {
    if (op_is_elementwise(node->op)) {
        return value_bytes(node) == value_bytes(operand);
    }
    return (node->op == OP_PUT || node->op == OP_PLACE) && operand == node->in[0] &&
           operand != node->in[2];
}

static void free_dead_operands(Assembler *assembler, const Node *node, bool only_replaceable) {
    for (size_t i = 0; i < MAX_OPERANDS; i++) {
        Use *use = node->in[i] != NULL ? use_of(assembler, node->in[i]) : NULL;
        if (use != NULL && use->last == node->number && size_of(assembler, use->slot)->temporary &&
            (!only_replaceable || may_replace(node, node->in[i]))) {
            g_array_append_val(assembler->free_slots, use->slot);
            use->last = 0;
        }
    }
}

static uint32_t result_slot(Assembler *assembler, const Node *node) {
    const Node *column = use_of(assembler, node)->column;
    if (column != NULL) {
        uint32_t last_read = use_of(assembler, column)->last;
        if (last_read < node->number || (last_read == node->number && may_replace(node, column))) {
            return (uint32_t)column->bits;
        }
    }
    free_dead_operands(assembler, node, true);
    return temporary_slot(assembler, value_bytes(node));
}

static Step step_of(const Assembler *assembler, const Node *node) {
    Step step = node_step(node, assembler->program->kernels);
    step.out = use_of(assembler, node)->slot;
    for (size_t i = 0; i < MAX_OPERANDS; i++) {
        step.in[i] = use_of(assembler, node->in[i] != NULL ? node->in[i] : node->in[0])->slot;
    }
    return step;
}

static void emit_preparation(Assembler *assembler, const Node *node) {
    Preparation preparation = {
        .op = node->op, .bits = node->bits, .source_bytes = value_bytes(node)};
    if (node->op == OP_SPREAD) {
        preparation.source_bytes = value_bytes(node->in[0]);
        preparation.row_bytes = value_bytes(node);
        preparation.step.in[0] = use_of(assembler, node->in[0])->slot;
    } else {
        preparation.fixed_bytes = value_bytes(node) * (node->elements == 1 ? LANES : 1);
    }
    uint32_t slot =
        node->op == OP_BINDING ? (uint32_t)node->bits : new_slot(assembler, (SlotSize){0});
    *size_of(assembler, slot) = (SlotSize){preparation.fixed_bytes, preparation.row_bytes, false};
    use_of(assembler, node)->slot = slot;
    if (node->op > OP_SPREAD) {
        preparation.step = step_of(assembler, node);
    }
    preparation.step.out = slot;
    g_array_append_val(assembler->program->preparations, preparation);
}

static void emit(Assembler *assembler, const Node *node) {
    Program *program = assembler->program;
    if (node->op == OP_BINDING) {
        g_array_index(program->bindings, Binding, node->bits).read = true;
        use_of(assembler, node)->slot = (uint32_t)node->bits;
    }
    if (node->level != LEVEL_ROW || node->op == OP_SPREAD) {
        emit_preparation(assembler, node);
    } else if (node->op != OP_BINDING) {
        use_of(assembler, node)->slot = result_slot(assembler, node);
        Step step = step_of(assembler, node);
        g_array_append_val(program->steps, step);
        free_dead_operands(assembler, node, false);
        // These kernels do far more work for each byte.
        bool slow = node->op == OP_FETCH || (node->op >= OP_EXP && node->op <= OP_RANDOM) ||
                    (node->op >= OP_FLOOR_DIVIDE && node->op <= OP_POWER);
        program->row_cost += (size_t)value_bytes(node) * (slow ? 16 : 1);
    }
}

static void emit_stores(Assembler *assembler) {
    const GArray *stores = assembler->compiler->stores;
    for (size_t i = 0; i < stores->len; i++) {
        const Store *store = &g_array_index(stores, Store, i);
        if (use_of(assembler, store->node)->slot != store->column->bits) {
            Node copy = *store->column;
            become(&copy, OP_COPY, store->node, store->node, store->node);
            Step step = step_of(assembler, &copy);
            step.out = (uint32_t)store->column->bits;
            g_array_append_val(assembler->program->steps, step);
            assembler->program->row_cost += value_bytes(&copy);
        }
    }
}

static size_t choose_tile_rows(const Assembler *assembler) {
    const Program *program = assembler->program;
    size_t all_bytes = 0;
    size_t widest_bytes = 1;
    for (uint32_t slot = 0; slot < assembler->sizes->len; slot++) {
        const Symbol *symbol =
            slot < program->bindings->len ? &program_binding(program, slot)->symbol : NULL;
        size_t bytes = symbol != NULL && symbol_is_column(symbol)
                           ? type_row_bytes(&symbol->type)
                           : size_of(assembler, slot)->row_bytes;
        all_bytes += bytes;
        widest_bytes = MAX(widest_bytes, bytes);
    }
    // One step alone reads nothing twice, and gains nothing from the cache.
    size_t budget_bytes = program->steps->len > 1 ? TILE_BYTES : 4 * TILE_BYTES;
    size_t rows = MAX_TILE_ROWS;
    while (rows > 1 && rows * all_bytes > budget_bytes &&
           rows / 2 * widest_bytes >= LEAST_STEP_BYTES) {
        rows /= 2;
    }
    return rows;
}

static bool lay_out(const Assembler *assembler, Error *err) {
    Program *program = assembler->program;
    program->tile_rows = choose_tile_rows(assembler);
    for (uint32_t slot = 0; slot < assembler->sizes->len; slot++) {
        const SlotSize *size = size_of(assembler, slot);
        size_t bytes = size->fixed_bytes + size->row_bytes * program->tile_rows;
        g_array_append_val(program->slot_offsets, program->scratch_bytes);
        program->scratch_bytes += (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    }
    if (program->scratch_bytes > MAX_SCRATCH_BYTES) {
        return FAIL(err, ECSD_LIMIT, "a program's values may take %d MiB, these take %zu",
                    MAX_SCRATCH_BYTES >> 20, program->scratch_bytes >> 20);
    }
    return true;
}

bool assemble(Compiler *compiler, Error *err) {
    const GPtrArray *nodes = compiler->graph.nodes;
    g_autoptr(GArray) use_array = g_array_sized_new(false, false, sizeof(Use), nodes->len);
    Use *uses = (Use *)g_array_set_size(use_array, nodes->len)->data;
    g_autoptr(GArray) sizes = g_array_new(false, true, sizeof(SlotSize));
    g_autoptr(GArray) free_slots = g_array_new(false, false, sizeof(uint32_t));
    Assembler assembler = {compiler, compiler->program, (Node **)nodes->pdata, nodes->len, uses,
                           sizes,    free_slots};
    g_array_set_size(sizes, compiler->program->bindings->len);

    count_uses(&assembler);
    for (size_t number = 0; number < nodes->len; number++) {
        if (uses[number].count > 0) {
            fuse(&assembler, nodes->pdata[number]);
        }
    }
    count_uses(&assembler);
    for (size_t number = 0; number < nodes->len; number++) {
        if (uses[number].count > 0) {
            emit(&assembler, nodes->pdata[number]);
        }
    }
    emit_stores(&assembler);
    for (size_t i = 0; i < compiler->outputs->len; i++) {
        g_array_append_val(compiler->program->output_slots,
                           use_of(&assembler, compiler->outputs->pdata[i])->slot);
    }
    return lay_out(&assembler, err);
}
