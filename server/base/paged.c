#include "server/base/paged.h"

#include <string.h>

const uint64_t ZERO_PAGE[PAGE_BYTES / sizeof(uint64_t)] = {0};

void *paged_own_page(Pool *pool, Paged *paged, size_t page, size_t bytes, BlockContents *contents) {
    Block **pages = block_reserve(pool, &paged->pages, (page + 1) * sizeof *pages, blocks_hold);
    if (pages[page] == NULL) {
        pages[page] = block_new(pool, bytes, contents);
        if (contents == NULL) {
            memset(pages[page] + 1, 0, bytes);
        }
    }
    return block_writable(&pages[page]);
}

void paged_share_equal(Paged *paged, const Paged *other) {
    for (size_t page = 0; page < paged_page_count(paged); page++) {
        const Block *own = paged_find_page(paged, page);
        Block *theirs = (Block *)paged_find_page(other, page);
        if (own != NULL && theirs != NULL &&
            memcmp(block_data(own), block_data(theirs), own->bytes) == 0) {
            Block **holder = (Block **)block_writable(&paged->pages) + page;
            block_retain(theirs);
            block_release(*holder);
            *holder = theirs;
        }
    }
}

void stack_push_all(Pool *pool, Stack *stack, const uint32_t *items, uint32_t count) {
    const uint32_t per_page = PAGE_BYTES / sizeof *items;
    while (count > 0) {
        uint32_t room = per_page - stack->count % per_page;
        uint32_t run = count < room ? count : room;
        memcpy(PAGED_WRITE(uint32_t, pool, &stack->items, stack->count, NULL), items,
               run * sizeof *items);
        stack->count += run;
        items += run;
        count -= run;
    }
}
