// A Target is one parser under libFuzzer, with all that lies behind it. An input that breaks a
// promise ends the process: through a sanitizer, a CHECK in the daemon, or a CHECK of the target's.
#ifndef ECSD_TESTS_FUZZ_TARGET_H
#define ECSD_TESTS_FUZZ_TARGET_H

#include "tests/fuzz/rig.h"

// What an input is made of, so that mutations can keep its structure.
typedef enum Form {
    FORM_BYTES,
    FORM_MESSAGES, // MessagePack values, one after another
    FORM_JSON,
} Form;

typedef struct Target {
    const char *name;
    Form form;
    // Calls `plant` with each input that the search starts from.
    void (*sow)(void);
    // The rig is fresh, and its default world is the sample.
    void (*run)(Rig *rig, Text input);
} Target;

extern const Target TARGET_FRAMES, TARGET_HTTP;                // requests.c
extern const Target TARGET_MATCH, TARGET_EXPRESSION;           // texts.c
extern const Target TARGET_SNAPSHOT, TARGET_LOG, TARGET_SCENE; // files.c

void plant(Text seed);

#endif
