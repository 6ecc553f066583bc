// Each test gets a daemon of its own, and a client in a world with a few components.
#ifndef ECSD_TESTS_CLIENT_FIXTURE_H
#define ECSD_TESTS_CLIENT_FIXTURE_H

#include <criterion/criterion.h>
#include <stdio.h>

#include "ecsd/ecsd.h"

#define SUITE(name) TestSuite(name, .init = fixture_start, .fini = fixture_stop, .timeout = 60)
#define LENGTH(array) (sizeof(array) / sizeof *(array))

typedef struct Fixture {
    int pid;
    char folder[64], socket_path[96], token_path[96];
    char url[128];
} Fixture;

extern Fixture fixture;

// Its world has Position {position: float32[3]}, Health {hp: int32 = 100}, Label {text: str},
// Frozen.
extern EcsdClient *client;

void fixture_start(void);
void fixture_stop(void);

void must(bool succeeded);

// The call must have failed with this code, and with `words` in its message.
void must_fail(bool succeeded, EcsdCode code, const char *words);
void must_be(const EcsdError *err, EcsdCode code, const char *words);

// Spawns entities whose positions count up from 0, 1, 2, and updates.
void spawn_counting(const char *components, size_t count, EcsdEntity *ids);

#endif
