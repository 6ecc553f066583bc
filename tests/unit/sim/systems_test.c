#include "server/sim/systems.h"
#include "tests/support/fixture.h"

FIXTURE_SUITE(systems);

static uint64_t stopped_clock_ns(void) {
    return 0;
}

// As a damaged snapshot may say: that a name meant something which it cannot in that place.
static void compile_with_meaning(Engine *engine, NameRole role, Text name, SymbolKind kind) {
    System system = {.code =
                         arena_new_cell(&it.arena, TEXT("hp = speed + parent.hp; add(Health)"))};
    Lookup lookup = {{role, SECTION_STATEMENTS, .text = name}, {.kind = kind, .index = 1000}};
    g_autoptr(GArray) lookups = g_array_new(false, false, sizeof lookup);
    g_array_append_val(lookups, lookup);

    cr_assert(system_compile_as(engine, &it.world, &it.arena, &system, lookups, &it.err), "%s",
              it.err.message);
}

Test(systems, an_impossible_meaning_from_a_file_is_passed_over) {
    Engine *engine = engine_new(1, INSTRUCTIONS_BASELINE, stopped_clock_ns);
    define("[{'name': 'Health', 'fields': [{'name': 'hp', 'dtype': 'int32', 'default': 0},"
           "                               {'name': 'speed', 'dtype': 'int32', 'default': 0}]}]");

    compile_with_meaning(engine, NAME_OTHERS_FIELD, TEXT("hp"), SYMBOL_GLOBAL);
    compile_with_meaning(engine, NAME_OTHERS_FIELD, TEXT("hp"), SYMBOL_UNKNOWN);
    compile_with_meaning(engine, NAME_OTHERS_FIELD, TEXT("hp"), SYMBOL_PREFAB);
    compile_with_meaning(engine, NAME_COMPONENT, TEXT("Health"), SYMBOL_UNKNOWN);
    compile_with_meaning(engine, NAME_COMPONENT, TEXT("Health"), SYMBOL_PREFAB);

    arena_reset(&it.arena);
    engine_free(engine);
}
