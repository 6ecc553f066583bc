// The heap hands out memory from large regions for which huge pages are advised, because the first
// touch of a huge page costs a fourteenth as much for each byte. Freed memory merges with its free
// neighbours, so any size can reuse it, and goes back to the system.
#ifndef ECSD_BASE_HEAP_H
#define ECSD_BASE_HEAP_H

#include <stddef.h>
#include <stdint.h>

#define HEAP_ALIGNMENT 64
// An allocation starts this far past an aligned address, so a header of
// HEAP_ALIGNMENT - HEAP_TAG_BYTES leaves what follows it aligned.
#define HEAP_TAG_BYTES 16
#define HEAP_CLASSES 192

typedef struct Extent Extent;

// Zeroed memory is an empty heap.
typedef struct Heap {
    Extent *free_lists[HEAP_CLASSES];
    uint64_t nonempty_lists[HEAP_CLASSES / 64];
    uint32_t spare_regions; // wholly free, and kept for the next allocation
} Heap;

// Aborts if the system has no memory. The contents are undefined.
void *heap_allocate(Heap *heap, size_t bytes);
void heap_free(Heap *heap, void *memory);

// What an allocation of `bytes` takes, with its tag and padding.
static inline size_t heap_footprint(size_t bytes) {
    return (bytes + HEAP_TAG_BYTES + HEAP_ALIGNMENT - 1) & ~(size_t)(HEAP_ALIGNMENT - 1);
}

// Returns every whole free huge page to the system.
void heap_trim(Heap *heap);

#endif
