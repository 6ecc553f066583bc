// CHECK guards against our own bugs. It stays on in release builds, and no input may reach it.
#ifndef ECSD_BASE_CHECK_H
#define ECSD_BASE_CHECK_H

#include <stdbool.h>

#define CHECK(condition)                                                                           \
    (__builtin_expect(!!(condition), 1) ? (void)0 : check_failed(#condition, __FILE__, __LINE__))

_Noreturn void check_failed(const char *condition, const char *file, int line);

// The memory budget refuses growth first. If the system still has no memory, the daemon aborts
// here.
_Noreturn void out_of_memory(void);

static inline void check_allocated(bool allocated) {
    if (!allocated) {
        out_of_memory();
    }
}

#endif
