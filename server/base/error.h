// An Error says why a command was refused. A function that can fail returns false and fills one in;
// only the dispatcher reports it.
#ifndef ECSD_BASE_ERROR_H
#define ECSD_BASE_ERROR_H

#include "ecsd/types.h"

typedef struct Error {
    EcsdCode code;
    uint32_t line, column; // a place in a program or a match, from 1; 0 when there is none
    char message[512];     // always UTF-8 with no control characters, whatever was formatted in
} Error;

// Fills in the error and is false: `return FAIL(err, ECSD_LIMIT, "...")`.
#define FAIL(err, code, ...) (error_set(err, code, __VA_ARGS__), false)

void error_set(Error *err, EcsdCode code, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));

// Add to the end, or to the start, of a message that is already set.
void error_append(Error *err, const char *format, ...) __attribute__((format(printf, 2, 3), cold));
void error_prepend(Error *err, const char *format, ...) __attribute__((format(printf, 2, 3), cold));

#endif
