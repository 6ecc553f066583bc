#include "server/base/arena.h"
#include "tests/support/fixture.h"

FIXTURE_SUITE(arena);

Test(arena, pieces_of_any_size_are_aligned_and_apart) {
    uint8_t *pieces[22];
    for (int i = 0; i < 22; i++) {
        pieces[i] = memset(arena_allocate(&it.arena, (1U << i) + 1), i, (1U << i) + 1);
    }

    for (int i = 0; i < 22; i++) {
        cr_assert((uintptr_t)pieces[i] % 16 == 0 && pieces[i][0] == i && pieces[i][1U << i] == i);
    }
}

Test(arena, rewinding_frees_what_came_after_the_mark_and_keeps_the_rest) {
    Text kept = arena_copy_text(&it.arena, TEXT("kept"));
    size_t used_bytes = it.pool.used_bytes;
    ArenaMark mark = arena_mark(&it.arena);
    arena_allocate_zeroed(&it.arena, MIB);

    arena_rewind(&it.arena, mark);

    cr_assert_eq(it.pool.used_bytes, used_bytes);
    cr_assert(text_equal(kept, TEXT("kept")));
}

Test(arena, a_reset_releases_what_its_holders_hold) {
    Cell *cell = cell_new(&it.pool, TEXT("x"));
    *(Cell **)arena_allocate_holder(&it.arena, sizeof cell, cells_hold) = cell_retain(cell);

    arena_reset(&it.arena);

    cr_assert_eq(cell->holders, 1);
    cell_release(cell);
}
