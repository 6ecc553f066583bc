#include "server/base/heap.h"

#include <stdbool.h>
#include <sys/mman.h>

#include "server/base/check.h"
#include "server/base/limits.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, bytes) ((void)(address), (void)(bytes))
#define ASAN_UNPOISON_MEMORY_REGION(address, bytes) ((void)(address), (void)(bytes))
#endif

#define HUGE_PAGE_BYTES (2 * MIB)
#define REGION_BYTES (32 * MIB)
#define MOST_SPARE_REGIONS 3

// A region is cut into extents with no gaps. Two free extents are never neighbours.
struct Extent {
    uint64_t units : 62; // of HEAP_ALIGNMENT bytes
    uint64_t is_free : 1;
    uint64_t is_last : 1;
    uint64_t previous_units; // 0 for the first in its region
    Extent *next_free;       // these two only while free: they overlap the allocation
    Extent *previous_free;
};

_Static_assert(offsetof(Extent, next_free) == HEAP_TAG_BYTES, "the tag precedes the allocation");

static size_t extent_bytes(const Extent *extent) {
    return (size_t)extent->units * HEAP_ALIGNMENT;
}

static Extent *extent_after(Extent *extent) {
    return (Extent *)((char *)extent + extent_bytes(extent));
}

static bool is_whole_region(const Extent *extent) {
    return extent->previous_units == 0 && extent->is_last;
}

static uintptr_t round_up_to_huge_page(uintptr_t value) {
    return (value + HUGE_PAGE_BYTES - 1) & ~(HUGE_PAGE_BYTES - 1);
}

// Eight classes for each power of two.
static unsigned class_of(size_t units) {
    if (units < 8) {
        return (unsigned)units;
    }
    unsigned shift = 60U - (unsigned)__builtin_clzl(units);
    return shift * 8 + (unsigned)(units >> shift);
}

static void list_insert(Heap *heap, Extent *extent) {
    unsigned list = class_of(extent->units);
    ASAN_UNPOISON_MEMORY_REGION(extent, sizeof *extent);
    extent->is_free = true;
    extent->previous_free = NULL;
    extent->next_free = heap->free_lists[list];
    if (extent->next_free != NULL) {
        extent->next_free->previous_free = extent;
    }
    heap->free_lists[list] = extent;
    heap->nonempty_lists[list / 64] |= 1ULL << list % 64;
    heap->spare_regions += is_whole_region(extent);
}

static void list_remove(Heap *heap, Extent *extent) {
    unsigned list = class_of(extent->units);
    extent->is_free = false;
    if (extent->next_free != NULL) {
        extent->next_free->previous_free = extent->previous_free;
    }
    if (extent->previous_free != NULL) {
        extent->previous_free->next_free = extent->next_free;
    } else {
        heap->free_lists[list] = extent->next_free;
        if (extent->next_free == NULL) {
            heap->nonempty_lists[list / 64] &= ~(1ULL << list % 64);
        }
    }
    heap->spare_regions -= is_whole_region(extent);
}

static Extent *find_free(const Heap *heap, size_t units) {
    unsigned list = class_of(units);
    if (list >= HEAP_CLASSES) {
        return NULL;
    }
    if (heap->free_lists[list] != NULL && heap->free_lists[list]->units >= units) {
        return heap->free_lists[list];
    }
    for (list++; list < HEAP_CLASSES; list = (list / 64 + 1) * 64) {
        uint64_t larger = heap->nonempty_lists[list / 64] >> list % 64;
        if (larger != 0) {
            return heap->free_lists[list + (unsigned)__builtin_ctzl(larger)];
        }
    }
    return NULL;
}

static Extent *map_region(size_t bytes) {
    char *mapped = mmap(NULL, bytes + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    check_allocated(mapped != MAP_FAILED && mapped != NULL);
    size_t lead = round_up_to_huge_page((uintptr_t)mapped) - (uintptr_t)mapped;
    munmap(mapped, lead);
    munmap(mapped + lead + bytes, HUGE_PAGE_BYTES - lead);
    madvise(mapped + lead, bytes, MADV_HUGEPAGE);
    Extent *region = (Extent *)(mapped + lead);
    *region = (Extent){.units = bytes / HEAP_ALIGNMENT, .is_last = true};
    return region;
}

static void unmap_region(Extent *region) {
    ASAN_UNPOISON_MEMORY_REGION(region, extent_bytes(region));
    munmap(region, extent_bytes(region));
}

static void set_units(Extent *extent, size_t units, bool is_last) {
    extent->units = units;
    extent->is_last = is_last;
    if (!is_last) {
        ASAN_UNPOISON_MEMORY_REGION(extent_after(extent), HEAP_TAG_BYTES);
        extent_after(extent)->previous_units = units;
    }
}

void *heap_allocate(Heap *heap, size_t bytes) {
    size_t units = heap_footprint(bytes) / HEAP_ALIGNMENT;
    Extent *extent = find_free(heap, units);
    if (extent != NULL) {
        list_remove(heap, extent);
    } else if (units * HEAP_ALIGNMENT > REGION_BYTES / 2) {
        extent = map_region(round_up_to_huge_page(units * HEAP_ALIGNMENT));
        units = extent->units;
    } else {
        extent = map_region(REGION_BYTES);
    }
    if (extent->units > units) {
        size_t rest_units = extent->units - units;
        bool is_last = extent->is_last;
        set_units(extent, units, false);
        set_units(extent_after(extent), rest_units, is_last);
        list_insert(heap, extent_after(extent));
    }
    char *memory = (char *)extent + HEAP_TAG_BYTES;
    ASAN_POISON_MEMORY_REGION(memory, extent_bytes(extent) - HEAP_TAG_BYTES);
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    return memory;
}

void heap_free(Heap *heap, void *memory) {
    Extent *extent = (Extent *)((char *)memory - HEAP_TAG_BYTES);
    CHECK(!extent->is_free);
    ASAN_POISON_MEMORY_REGION(memory, extent_bytes(extent) - HEAP_TAG_BYTES);
    if (!extent->is_last && extent_after(extent)->is_free) {
        Extent *after = extent_after(extent);
        list_remove(heap, after);
        set_units(extent, extent->units + after->units, after->is_last);
    }
    Extent *before = (Extent *)((char *)extent - extent->previous_units * HEAP_ALIGNMENT);
    if (before->is_free) {
        list_remove(heap, before);
        set_units(before, before->units + extent->units, extent->is_last);
        extent = before;
    }
    if (is_whole_region(extent) &&
        (extent_bytes(extent) != REGION_BYTES || heap->spare_regions == MOST_SPARE_REGIONS)) {
        unmap_region(extent);
    } else {
        list_insert(heap, extent);
    }
}

void heap_trim(Heap *heap) {
    for (unsigned list = class_of(HUGE_PAGE_BYTES / HEAP_ALIGNMENT); list < HEAP_CLASSES; list++) {
        Extent *next = NULL;
        for (Extent *extent = heap->free_lists[list]; extent != NULL; extent = next) {
            next = extent->next_free;
            uintptr_t start = round_up_to_huge_page((uintptr_t)(extent + 1));
            uintptr_t end = (uintptr_t)extent_after(extent) & ~(HUGE_PAGE_BYTES - 1);
            if (is_whole_region(extent)) {
                list_remove(heap, extent);
                unmap_region(extent);
            } else if (start < end) {
                madvise((void *)start, end - start, MADV_DONTNEED);
            }
        }
    }
}
