// What most unit tests start from: a pool, an arena and an empty world. Criterion runs each test in
// a process of its own, so they are globals. Closing fails the test if a block or a cell leaked.
#ifndef ECSD_TESTS_FIXTURE_H
#define ECSD_TESTS_FIXTURE_H

#include <criterion/criterion.h>

#include "server/base/limits.h"
#include "server/store/stage.h"
#include "tests/support/writer.h"

typedef struct Fixture {
    Pool pool;
    Arena arena;
    World world;
    Error err;
} Fixture;

extern Fixture it;

void fixture_open(void);
void fixture_close(void);

#define FIXTURE_SUITE(name) TestSuite(name, .init = fixture_open, .fini = fixture_close)

// Whether a call failed with this code, and with these words in `it.err`.
bool is_refused(bool succeeded, EcsdCode code, const char *words);

// JSON, with ' in place of ", as MessagePack. Both last as long as the fixture.
Text encoded(const char *json);
const Message *parsed(const char *json);

// Registers a list of definitions.
void define(const char *json);

ComponentId component_named(const char *name);
const Field *field_named(const char *name);

// Stages entities with default values for the components, which are names between spaces. The ids
// last as long as the fixture.
const Entity *spawn(const char *components, size_t count);

Selection select_ids(const Entity *ids, size_t count);

// Applies what is staged and advances the tick.
void tick(void);

#endif
