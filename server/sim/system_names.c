// A system keeps what its names meant when it was added. Where a component that came later gives
// one another meaning, or several, its definition has to say which: `names`.
#include "server/sim/systems.h"

#include "server/base/limits.h"

// Whether the name would not resolve to the same field now, or to no field if it did not then.
static bool is_in_doubt(const World *world, const System *system, const Lookup *lookup,
                        Arena *arena) {
    const Name *name = &lookup->name;
    if (!symbol_is_field(&lookup->symbol)) {
        return (name->role == NAME_VALUE || name->role == NAME_OTHERS_FIELD) &&
               schema_has_field(&world->schema, name->text);
    }
    FieldScope scope = {.named = name->role == NAME_NEW_FIELD
                                     ? (ComponentList){name->within, name->within_count}
                                     : match_components(arena, &system->match)};
    const Field *field = NULL;
    return !schema_resolve_field(&world->schema, &scope, name->text, &field, &(Error){0}) ||
           field != symbol_field(world, &lookup->symbol);
}

GPtrArray *system_list_doubts(const World *world, const System *system) {
    Arena arena = {.pool = world->pool};
    GPtrArray *doubts = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(text_key_hash, text_key_equal);
    // Fields first: where a name is a parameter too, that wins whatever is said of it.
    for (int are_fields = true; are_fields >= 0; are_fields--) {
        for (guint i = 0; i < system->program->lookups->len; i++) {
            Lookup *lookup = &g_array_index(system->program->lookups, Lookup, i);
            if (symbol_is_field(&lookup->symbol) == are_fields &&
                is_in_doubt(world, system, lookup, &arena) &&
                g_hash_table_add(seen, &lookup->name.text)) {
                g_ptr_array_add(doubts, lookup);
            }
        }
    }
    arena_destroy(&arena);
    return doubts;
}

bool system_decode_names(const World *world, Map names, GArray *lookups, Error *err) {
    static const NameRole ROLES[] = {NAME_VALUE, NAME_OTHERS_FIELD, NAME_NEW_FIELD};
    if (names.count > LIMIT_COMMAND_FIELDS) {
        return FAIL(err, ECSD_LIMIT, "'names' has at most %d entries", LIMIT_COMMAND_FIELDS);
    }
    for (const msgpack_object_kv *entry = names.entries; entry < names.entries + names.count;
         entry++) {
        Lookup lookup = {.symbol.kind = SYMBOL_GLOBAL};
        const Field *field = NULL;
        Text unused;
        if (!message_text(&entry->key, &lookup.name.text)) {
            return FAIL(err, ECSD_BAD_REQUEST, "'names' is {name: field or nil}");
        }
        if (entry->val.type != MSGPACK_OBJECT_NIL) {
            if (!field_decode(&world->schema, &(FieldScope){0}, &entry->val, &unused, &field,
                              err)) {
                return false;
            }
            lookup.symbol = (Symbol){SYMBOL_FIELD, field->component, .index = field->index};
        }
        for (size_t i = 0; i < 2 * G_N_ELEMENTS(ROLES); i++) {
            lookup.name.role = ROLES[i / 2];
            lookup.name.section = i % 2 == 0 ? SECTION_FILTER : SECTION_STATEMENTS;
            g_array_append_val(lookups, lookup);
        }
    }
    return true;
}
