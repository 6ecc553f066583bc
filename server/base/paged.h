// A Paged is a sparse copy-on-write array: a directory block of page blocks. An element that was
// never written reads as zero bytes. Zeroed memory is an empty array.
//
// Every call on one array must pass the same element size and contents. They are arguments, not
// members, so that the index arithmetic folds into constants.
#ifndef ECSD_BASE_PAGED_H
#define ECSD_BASE_PAGED_H

#include "server/base/block.h"

#define PAGE_BYTES 16384

typedef struct Paged {
    Block *pages;
} Paged;

extern const uint64_t ZERO_PAGE[PAGE_BYTES / sizeof(uint64_t)];

static ALWAYS_INLINE size_t paged_page_count(const Paged *paged) {
    return paged->pages == NULL ? 0 : paged->pages->bytes / sizeof(Block *);
}

// NULL if nothing in that page was ever written.
static ALWAYS_INLINE const Block *paged_find_page(const Paged *paged, size_t page) {
    return page < paged_page_count(paged) ? ((Block *const *)block_data(paged->pages))[page] : NULL;
}

// The pointer dies with the next write to the array.
static ALWAYS_INLINE const void *paged_read(const Paged *paged, size_t index,
                                            size_t element_bytes) {
    size_t per_page = PAGE_BYTES / element_bytes;
    const Block *page = paged_find_page(paged, index / per_page);
    const char *data = page != NULL ? block_data(page) : (const void *)ZERO_PAGE;
    return data + index % per_page * element_bytes;
}

// Makes a page exist, and be the caller's alone. Returns its data.
void *paged_own_page(Pool *pool, Paged *paged, size_t page, size_t bytes, BlockContents *contents);

// The pointer lives until the array is next retained. A page that is written in place keeps its
// version, but the directory's changes with every write: subscriptions tell by it.
static ALWAYS_INLINE void *paged_write(Pool *pool, Paged *paged, size_t index, size_t element_bytes,
                                       BlockContents *contents) {
    size_t per_page = PAGE_BYTES / element_bytes;
    const Block *page = paged_find_page(paged, index / per_page);
    char *data =
        __builtin_expect(page != NULL && (page->holders | paged->pages->holders) == 1, 1)
            ? (char *)(page + 1)
            : paged_own_page(pool, paged, index / per_page, per_page * element_bytes, contents);
    paged->pages->version = ++pool->last_version;
    return data + index % per_page * element_bytes;
}

#define PAGED_READ(Type, paged, index) ((Type const *)paged_read(paged, index, sizeof(Type)))
#define PAGED_WRITE(Type, pool, paged, index, contents)                                            \
    ((Type *)paged_write(pool, paged, index, sizeof(Type), contents))

static inline void paged_hold(const Paged *paged, Hold hold) {
    block_hold(paged->pages, hold);
}

// Saves memory by taking the other array's page wherever the two have equal ones, of plain bytes.
void paged_share_equal(Paged *paged, const Paged *other);

static inline void paged_clear(Paged *paged) {
    block_release(paged->pages);
    paged->pages = NULL;
}

// A stack of small numbers, such as the ids that are free for reuse.
typedef struct Stack {
    Paged items;
    uint32_t count;
} Stack;

static ALWAYS_INLINE uint32_t stack_at(const Stack *stack, uint32_t index) {
    return *PAGED_READ(uint32_t, &stack->items, index);
}

static ALWAYS_INLINE void stack_push(Pool *pool, Stack *stack, uint32_t item) {
    *PAGED_WRITE(uint32_t, pool, &stack->items, stack->count++, NULL) = item;
}

void stack_push_all(Pool *pool, Stack *stack, const uint32_t *items, uint32_t count);

static inline uint32_t stack_pop(Stack *stack) {
    return stack_at(stack, --stack->count);
}

// Issues small numbers from 0, reusing released ones first.
typedef struct Numbers {
    Stack released;
    uint32_t bound; // no number in use reaches this
} Numbers;

static inline uint32_t numbers_issue(Numbers *numbers) {
    return numbers->released.count > 0 ? stack_pop(&numbers->released) : numbers->bound++;
}

static inline uint32_t numbers_in_use(const Numbers *numbers) {
    return numbers->bound - numbers->released.count;
}

#endif
