// A system as `list_systems` shows it.
#include "server/sim/systems.h"

// With a world, only the names of its systems.
static void pack_names(msgpack_packer *packer, const char *key, const Block *cells,
                       const World *world) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0, index = 0; i < cells->bytes / sizeof(Cell *); i++) {
        Cell *name = ((Cell *const *)block_data(cells))[i];
        if (world == NULL || system_resolve(world, cell_text(name), &index, &(Error){0})) {
            g_ptr_array_add(names, name);
        }
    }
    pack_string(packer, key);
    msgpack_pack_array(packer, names->len);
    for (guint i = 0; i < names->len; i++) {
        pack_text(packer, cell_text(names->pdata[i]));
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

// Starts a map that has room for `extra_entries` more.
static void pack_definition(msgpack_packer *packer, const World *world, const System *system,
                            bool with_removed, size_t extra_entries) {
    msgpack_pack_map(packer, 8U + (system->cascade != 0) + extra_entries);
    pack_text_entry(packer, "name", cell_text(system->name));
    pack_match(packer, world, system);
    pack_text_entry(packer, "code", cell_text(system->code));
    pack_string(packer, "params");
    arguments_pack(packer, system->params);
    pack_names(packer, "before", system->before, with_removed ? NULL : world);
    pack_names(packer, "after", system->after, with_removed ? NULL : world);
    pack_number_entry(packer, "every", system->every);
    if (system->cascade != 0) {
        pack_text_entry(packer, "cascade",
                        cell_text(schema_get(&world->schema, system->cascade)->name));
    }
    pack_bool_entry(packer, "enabled", system->is_enabled);
}

void system_pack_definition(msgpack_packer *packer, const World *world, const System *system) {
    g_autoptr(GPtrArray) doubts = system_list_doubts(world, system);
    pack_definition(packer, world, system, false, doubts->len > 0);
    if (doubts->len > 0) {
        pack_string(packer, "names");
        msgpack_pack_map(packer, doubts->len);
    }
    for (guint i = 0; i < doubts->len; i++) {
        const Lookup *lookup = doubts->pdata[i];
        pack_text(packer, lookup->name.text);
        if (symbol_is_field(&lookup->symbol)) {
            pack_text(packer, cell_text(symbol_field(world, &lookup->symbol)->full_name));
        } else {
            msgpack_pack_nil(packer);
        }
    }
}

void system_pack(msgpack_packer *packer, const World *world, const System *system) {
    const SystemRecord *record = &system->record;
    pack_definition(packer, world, system, true, 7U + (record->last_refusal != NULL));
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
