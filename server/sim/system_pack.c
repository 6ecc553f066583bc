// A system as `list_systems` shows it.
#include "server/sim/systems.h"

static void pack_cells(msgpack_packer *packer, const char *key, const Block *cells) {
    pack_string(packer, key);
    msgpack_pack_array(packer, cells->bytes / sizeof(Cell *));
    for (size_t i = 0; i < cells->bytes / sizeof(Cell *); i++) {
        pack_text(packer, cell_text(((Cell *const *)block_data(cells))[i]));
    }
}

static void pack_match(msgpack_packer *packer, const World *world, const System *system) {
    bool has_params = arguments_count(system->filter_params) > 0;
    pack_string(packer, "match");
    match_pack(packer, world, &system->match, has_params);
    if (has_params) {
        pack_string(packer, "params");
        arguments_pack(packer, system->filter_params);
    }
}

static bool touches(const Binding *binding, bool written) {
    return symbol_is_field(&binding->symbol) && (written ? binding->written : binding->read);
}

static void pack_fields(msgpack_packer *packer, const World *world, const Program *program,
                        bool written) {
    // A field may be bound twice: in the entity's own row, and in others'.
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < program->bindings->len; i++) {
        const Binding *binding = program_binding(program, i);
        Cell *name =
            touches(binding, written) ? symbol_field(world, &binding->symbol)->full_name : NULL;
        if (name != NULL && !g_ptr_array_find(names, name, NULL)) {
            g_ptr_array_add(names, name);
        }
    }
    pack_string(packer, written ? "writes" : "reads");
    msgpack_pack_array(packer, names->len);
    for (size_t i = 0; i < names->len; i++) {
        pack_text(packer, cell_text(names->pdata[i]));
    }
}

void system_pack(msgpack_packer *packer, const World *world, const System *system) {
    const SystemRecord *record = &system->record;
    msgpack_pack_map(packer, 15U + (system->cascade != 0) + (record->last_refusal != NULL));
    pack_text_entry(packer, "name", cell_text(system->name));
    pack_match(packer, world, system);
    pack_text_entry(packer, "code", cell_text(system->code));
    pack_string(packer, "params");
    arguments_pack(packer, system->params);
    pack_cells(packer, "before", system->before);
    pack_cells(packer, "after", system->after);
    pack_number_entry(packer, "every", system->every);
    if (system->cascade != 0) {
        pack_text_entry(packer, "cascade",
                        cell_text(schema_get(&world->schema, system->cascade)->name));
    }
    pack_bool_entry(packer, "enabled", system->is_enabled);
    pack_fields(packer, world, system->program, false);
    pack_fields(packer, world, system->program, true);
    pack_number_entry(packer, "runs", record->runs);
    pack_number_entry(packer, "last_count", record->last_count);
    pack_number_entry(packer, "last_ns", record->last_ns);
    pack_number_entry(packer, "total_ns", record->total_ns);
    pack_number_entry(packer, "refusals", record->refusals);
    if (record->last_refusal != NULL) {
        pack_text_entry(packer, "last_refusal", cell_text(record->last_refusal));
    }
}
