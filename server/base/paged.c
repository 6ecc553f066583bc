#include "server/base/paged.h"

#include <string.h>

const uint64_t ZERO_PAGE[PAGE_BYTES / sizeof(uint64_t)] = {0};

void paged_add_page(Pool *pool, Paged *paged, size_t page, size_t bytes, BlockContents *contents) {
    Block **pages = block_reserve(pool, &paged->pages, (page + 1) * sizeof *pages, blocks_hold);
    pages[page] = block_new(pool, bytes, contents);
    if (contents == NULL) {
        memset(block_writable(&pages[page]), 0, bytes);
    }
}
