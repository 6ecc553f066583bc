#include "server/base/arena.h"

#include "server/base/limits.h"

#define ARENA_PAGE_BYTES (64 * KIB)

struct ArenaLink {
    ArenaLink *older;
    Block *block;
};

static void use_page(Arena *arena, Block *page) {
    arena->next = (char *)(page + 1);
    arena->free_bytes = ARENA_PAGE_BYTES;
}

Block *arena_take(Arena *arena, Block *block) {
    ArenaLink *link = ARENA_NEW(arena, ArenaLink, 1);
    *link = (ArenaLink){arena->held, block};
    arena->held = link;
    return block;
}

void *arena_allocate_slowly(Arena *arena, size_t bytes) {
    if (bytes > ARENA_PAGE_BYTES / 4) {
        return arena_take(arena, block_new(arena->pool, bytes, NULL)) + 1;
    }
    Block *page = block_new(arena->pool, ARENA_PAGE_BYTES, NULL);
    use_page(arena, page);
    if (arena->first_page == NULL) {
        arena->first_page = page;
    } else {
        arena_take(arena, page);
    }
    return arena_allocate(arena, bytes);
}

void *arena_allocate_holder(Arena *arena, size_t bytes, BlockContents *contents) {
    return arena_take(arena, block_new(arena->pool, bytes, contents)) + 1;
}

Text arena_copy_text(Arena *arena, Text text) {
    char *copy = arena_allocate(arena, text.size);
    if (text.size > 0) {
        memcpy(copy, text.data, text.size);
    }
    return (Text){copy, text.size};
}

void arena_rewind(Arena *arena, ArenaMark mark) {
    while (arena->held != mark.held) {
        // A page's link lies in that page.
        ArenaLink link = *arena->held;
        block_release(link.block);
        arena->held = link.older;
    }
    arena->next = mark.next;
    arena->free_bytes = mark.free_bytes;
    if (mark.next == NULL && arena->first_page != NULL) {
        use_page(arena, arena->first_page);
    }
}

void arena_reset(Arena *arena) {
    arena_rewind(arena, (ArenaMark){0});
}

void arena_destroy(Arena *arena) {
    arena_reset(arena);
    block_release(arena->first_page);
    *arena = (Arena){.pool = arena->pool};
}
