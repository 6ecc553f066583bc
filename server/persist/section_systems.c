// What programs need: the seed, the globals and the systems. A system is stored as its text, and is
// compiled again with what its names resolved to, since components registered later could make
// them ambiguous.
#include "server/persist/sections.h"

#include "server/base/limits.h"
#include "server/sim/systems.h"

static bool decode_arguments(Decoder *decoder, Block **arguments, Error *err) {
    Message message;
    Map map;
    return decode_message(decoder, &message, err) &&
           decoder_check(message_map(&message, &map), "a map of values", err) &&
           arguments_change(&decoder->scratch, arguments, map, err);
}

void encode_globals(Encoder *encoder, const World *world) {
    encode_number(encoder, world->seed);
    encode_number(encoder, world->random_calls);
    msgpack_pack_double(encoder->packer, world->dt);
    arguments_pack(encoder->packer, world->globals);
}

bool decode_globals(Decoder *decoder, World *world, Error *err) {
    Block *globals = NULL;
    if (!decode_number(decoder, UINT64_MAX, &world->seed, err) ||
        !decode_number(decoder, UINT64_MAX, &world->random_calls, err) ||
        !decode_float(decoder, &world->dt, err) || !decode_arguments(decoder, &globals, err)) {
        return false;
    }
    world->globals = block_retain(globals);
    return true;
}

static void encode_system_names(Encoder *encoder, const Block *names) {
    encode_number(encoder, names->bytes / sizeof(Cell *));
    for (size_t i = 0; i < names->bytes / sizeof(Cell *); i++) {
        pack_text(encoder->packer, cell_text(((Cell *const *)block_data(names))[i]));
    }
}

static bool decode_cell_of_text(Decoder *decoder, Cell **cell, Error *err) {
    Text text;
    if (!decode_text(decoder, &text, err)) {
        return false;
    }
    *cell = arena_new_cell(&decoder->scratch, text);
    return true;
}

static bool decode_system_names(Decoder *decoder, Block **names, Error *err) {
    uint64_t count = 0;
    bool sound = decode_number(decoder, LIMIT_SYSTEMS, &count, err);
    Block *block =
        block_new(decoder->scratch.pool, (sound ? count : 0) * sizeof(Cell *), cells_hold);
    Cell **cells = block_writable(&block);
    *names = arena_take(&decoder->scratch, block);
    for (uint64_t i = 0; sound && i < count; i++) {
        sound = decode_cell_of_text(decoder, &cells[i], err);
        cell_retain(cells[i]);
    }
    return sound;
}

// A name's meaning is a field's full name, a prefab's id, or else whether it meant anything.
static void encode_lookups(Encoder *encoder, const World *world, const GArray *lookups) {
    encode_number(encoder, lookups->len);
    for (guint i = 0; i < lookups->len; i++) {
        const Lookup *lookup = &g_array_index(lookups, Lookup, i);
        encode_number(encoder, lookup->name.role);
        encode_number(encoder, lookup->name.section);
        pack_text(encoder->packer, lookup->name.text);
        if (symbol_is_field(&lookup->symbol)) {
            pack_text(encoder->packer, cell_text(symbol_field(world, &lookup->symbol)->full_name));
        } else if (lookup->symbol.kind == SYMBOL_PREFAB) {
            encode_number(encoder, symbol_prefab(&lookup->symbol));
        } else {
            pack_bool(encoder->packer, lookup->symbol.kind != SYMBOL_UNKNOWN);
        }
    }
}

static bool decode_meaning(Decoder *decoder, const World *world, Symbol *symbol, Error *err) {
    Message meaning;
    Text name;
    const Field *field = NULL;
    if (!decode_message(decoder, &meaning, err)) {
        return false;
    }
    if (meaning.type == MSGPACK_OBJECT_BOOLEAN) {
        *symbol = (Symbol){.kind = meaning.via.boolean ? SYMBOL_GLOBAL : SYMBOL_UNKNOWN};
        return true;
    }
    if (meaning.type == MSGPACK_OBJECT_POSITIVE_INTEGER) {
        *symbol = symbol_of_prefab(meaning.via.u64);
        return true;
    }
    if (!field_decode(&world->schema, &(FieldScope){0}, &meaning, &name, &field, err)) {
        return false;
    }
    *symbol = (Symbol){SYMBOL_FIELD, field->component, .index = field->index};
    return true;
}

static bool decode_lookups(Decoder *decoder, const World *world, GArray *lookups, Error *err) {
    uint64_t count = 0;
    bool sound = decode_number(decoder, MAX_PROGRAM_OPERATIONS, &count, err);
    for (uint64_t i = 0, role = 0, section = 0; sound && i < count; i++) {
        Lookup lookup = {0};
        sound = decode_number(decoder, UINT8_MAX, &role, err) &&
                decode_number(decoder, SECTION_STATEMENTS, &section, err) &&
                decode_text(decoder, &lookup.name.text, err) &&
                decode_meaning(decoder, world, &lookup.symbol, err);
        lookup.name.role = (NameRole)role;
        lookup.name.section = (SectionKind)section;
        g_array_append_val(lookups, lookup);
    }
    return sound;
}

static void encode_system(Encoder *encoder, const World *world, const System *system) {
    pack_text(encoder->packer, cell_text(system->name));
    pack_text(encoder->packer, cell_text(system->code));
    match_pack(encoder->packer, world, &system->match, 0);
    encode_number(encoder, system->match.period.start);
    arguments_pack(encoder->packer, system->params);
    arguments_pack(encoder->packer, system->filter_params);
    encode_system_names(encoder, system->before);
    encode_system_names(encoder, system->after);
    encode_number(encoder, system->every);
    encode_number(encoder, system->serial);
    encode_number(encoder, system->is_enabled);
    Cell *cascade = schema_get(&world->schema, system->cascade)->name;
    pack_text(encoder->packer, system->cascade != 0 ? cell_text(cascade) : TEXT(""));
    encode_lookups(encoder, world, system->program->lookups);
}

static bool decode_match(Decoder *decoder, const World *world, System *system, Error *err) {
    Message message;
    Match match;
    if (!decode_message(decoder, &message, err) ||
        !match_decode_kept(world, &decoder->scratch, &message, &match, err)) {
        return false;
    }
    system_set_match(system, &decoder->scratch, &match);
    system->match.period.is_open = true;
    return decode_number(decoder, UINT64_MAX, &system->match.period.start, err);
}

static bool decode_system(Decoder *decoder, World *world, System *system, Error *err) {
    g_autoptr(GArray) lookups = g_array_new(FALSE, FALSE, sizeof(Lookup));
    uint64_t is_enabled = 0;
    Text cascade;
    if (!decode_cell_of_text(decoder, &system->code, err) ||
        !decode_match(decoder, world, system, err) ||
        !decode_arguments(decoder, &system->params, err) ||
        !decode_arguments(decoder, &system->filter_params, err) ||
        !decode_system_names(decoder, &system->before, err) ||
        !decode_system_names(decoder, &system->after, err) ||
        !decode_number(decoder, UINT64_MAX, &system->every, err) ||
        !decoder_check(system->every > 0, "'every'", err) ||
        !decode_number(decoder, INT64_MAX, &system->serial, err) ||
        !decode_number(decoder, 1, &is_enabled, err) || !decode_text(decoder, &cascade, err) ||
        (cascade.size > 0 && !system_set_cascade(system, world, cascade, err)) ||
        !decode_lookups(decoder, world, lookups, err)) {
        return false;
    }
    system->is_enabled = is_enabled;
    return system_compile_as(decoder->engine, world, &decoder->scratch, system, lookups, err);
}

void encode_systems(Encoder *encoder, const World *world) {
    encode_number(encoder, systems_count(world));
    for (size_t i = 0; i < systems_count(world); i++) {
        encode_system(encoder, world, system_get(world, i));
    }
}

bool decode_systems(Decoder *decoder, World *world, Error *err) {
    uint64_t count = 0;
    if (!decode_number(decoder, LIMIT_SYSTEMS, &count, err)) {
        return false;
    }
    System *systems = ARENA_ZEROED(&decoder->scratch, System, count);
    for (System *system = systems; system < systems + count; system++) {
        if (!decode_cell_of_text(decoder, &system->name, err)) {
            return false;
        }
        if (!decode_system(decoder, world, system, err)) {
            error_prepend(err, "system '%.*s': ", TEXT_ARGS(cell_text(system->name)));
            return false;
        }
    }
    return systems_replace(world, &decoder->scratch, systems, count, err);
}
