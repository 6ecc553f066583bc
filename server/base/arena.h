// An Arena is one request's scratch memory: allocated piece by piece, freed all at once.
#ifndef ECSD_BASE_ARENA_H
#define ECSD_BASE_ARENA_H

#include "server/base/block.h"
#include "server/base/text.h"

typedef struct ArenaLink ArenaLink;

// Start with `{.pool = pool}`.
typedef struct Arena {
    Pool *pool;
    Block *first_page; // kept from one request to the next
    ArenaLink *held;   // every other block, newest first
    char *next;
    size_t free_bytes;
} Arena;

void *arena_allocate_slowly(Arena *arena, size_t bytes);

// Undefined contents, aligned to 16 bytes; never NULL, even for no bytes.
static inline void *arena_allocate(Arena *arena, size_t bytes) {
    bytes = (bytes + 15) & ~(size_t)15;
    if (__builtin_expect(bytes >= arena->free_bytes, 0)) {
        return arena_allocate_slowly(arena, bytes);
    }
    arena->next += bytes;
    arena->free_bytes -= bytes;
    return arena->next - bytes;
}

#define ARENA_NEW(arena, Type, count) ((Type *)arena_allocate(arena, (count) * sizeof(Type)))
#define ARENA_ZEROED(arena, Type, count)                                                           \
    ((Type *)arena_allocate_zeroed(arena, (count) * sizeof(Type)))

static inline void *arena_allocate_zeroed(Arena *arena, size_t bytes) {
    return memset(arena_allocate(arena, bytes), 0, bytes);
}

// Takes over the caller's hold on a block, until the arena is reset. Returns the block.
Block *arena_take(Arena *arena, Block *block);

// Zeroed memory whose `contents` are released when the arena is reset.
void *arena_allocate_holder(Arena *arena, size_t bytes, BlockContents *contents);

Text arena_copy_text(Arena *arena, Text text);

// Rewinding to a mark frees what was allocated since, so that a loop's scratch does not pile up.
typedef struct ArenaMark {
    ArenaLink *held;
    char *next;
    size_t free_bytes;
} ArenaMark;

static inline ArenaMark arena_mark(const Arena *arena) {
    return (ArenaMark){arena->held, arena->next, arena->free_bytes};
}
void arena_rewind(Arena *arena, ArenaMark mark);

// Frees all that was allocated. The arena can be used again.
void arena_reset(Arena *arena);
void arena_destroy(Arena *arena);

#endif
