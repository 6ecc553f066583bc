// Mutations that keep an input well formed. Most changes to the bytes of MessagePack or JSON only
// break its syntax, and never reach the code that gives it a meaning.
#ifndef ECSD_TESTS_FUZZ_MUTATE_H
#define ECSD_TESTS_FUZZ_MUTATE_H

#include "tests/fuzz/target.h"

// Packs `input` with one of its values changed, perhaps to one from `donor`. Returns false if they
// are not of this form.
bool mutate_structure(Form form, Text input, Text donor, unsigned seed, Writer *out);

// libFuzzer's own mutation of bytes.
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

#endif
