#include "server/base/check.h"

#include <stdio.h>
#include <stdlib.h>

void check_failed(const char *condition, const char *file, int line) {
    fprintf(stderr, "ecsd: %s:%d: check failed: %s\n", file, line, condition);
    abort();
}

void out_of_memory(void) {
    fputs("ecsd: the system is out of memory; start with a lower --max-memory\n", stderr);
    abort();
}
