// The files in tests/fuzz/seeds, which have one item a line. A line that starts with a space
// continues the one before, and one that starts with `#` is a comment.
#ifndef ECSD_TESTS_FUZZ_SEEDS_H
#define ECSD_TESTS_FUZZ_SEEDS_H

#include "server/base/message.h"

// The item dies when `visit` returns.
void seeds_each_line(const char *file, void (*visit)(Text line));

// For a file in which each item is a JSON list of calls, `[method, {parameters}]`.
void seeds_each_script(const char *file, void (*visit)(List calls));

#endif
