// The trail is the last few things that the model did. A broken promise prints it.
#ifndef ECSD_MODEL_TRAIL_H
#define ECSD_MODEL_TRAIL_H

#include <inttypes.h>

void trail_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

_Noreturn void trail_fail(const char *condition, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// Fails the test unless the condition holds. It is cheap enough to use for every value.
#define PROMISE(condition, ...) ((condition) ? (void)0 : trail_fail(#condition, __VA_ARGS__))

#endif
