// Two ways to read columns: ecsd_read fills the caller's arrays straight from the socket, and
// ecsd_scan visits one slice at a time, in about 1 MiB of memory. Either sees the world at one
// instant. In a pipeline, the EcsdRead or EcsdScan and what it points to must last until the end.
#ifndef ECSD_QUERY_H
#define ECSD_QUERY_H

#include "ecsd/world.h"

#ifdef __cplusplus
extern "C" {
#endif

// Where one field's column goes. The dtype and the width are checked against the field's.
typedef struct EcsdArray {
    const char *field;
    EcsdDtype dtype; // not ECSD_STR or ECSD_OBJECT: scan those
    size_t width;    // elements for each entity: 3 for shape [3], 1 for a scalar
    void *elements;
    bool *present; // if not NULL, whether each row has this optional field; one without gets zeros
} EcsdArray;

// What a query found.
typedef struct EcsdFound {
    size_t count;
    uint64_t tick, epoch;
} EcsdFound;

typedef struct EcsdRead {
    EcsdArray *arrays;
    size_t array_count;
    EcsdEntity *ids;      // NULL leaves them out
    size_t capacity;      // rows that `ids` and each array have room for
    size_t offset, limit; // a limit of 0 is none
    EcsdFound found;      // set by the call
} EcsdRead;

// If the rows do not fit, it fails with ECSD_LIMIT, writes nothing, and sets `found.count`.
bool ecsd_read(EcsdClient *client, EcsdSelection selection, EcsdRead *read);

// Aligned rows of a result. It lasts as long as an EcsdValue does.
typedef struct EcsdSlice {
    size_t count;
    const EcsdEntity *ids; // NULL if they were left out
    // The rest is the library's.
    EcsdClient *client;
    const EcsdValue *columns, *fields;
} EcsdSlice;

// Returns false to pass over the remaining slices.
typedef bool EcsdOnSlice(void *context, const EcsdSlice *slice);

typedef struct EcsdScan {
    const char *const *fields; // NULL: those of the match's components, named Component.field
    size_t field_count;
    size_t offset, limit; // a limit of 0 is none
    EcsdOnSlice *callback;
    void *context;
    EcsdFound found; // set before the first slice
} EcsdScan;

bool ecsd_scan(EcsdClient *client, EcsdSelection selection, EcsdScan *scan);

// A slice's `count * width` elements of a field, aligned. NULL if the slice lacks the field; also
// if the dtype or width is not the field's, and then the call that gave the slice fails.
const void *ecsd_slice_column(const EcsdSlice *slice, const char *field, EcsdDtype dtype,
                              size_t width);

// The list of a str or object field, or NULL if the slice lacks it.
const EcsdValue *ecsd_slice_list(const EcsdSlice *slice, const char *field);

// Views a slice within a result or a notification. With no `fields` list from the query (NULL), a
// column's size is checked but not its dtype.
bool ecsd_slice_view(EcsdClient *client, const EcsdValue *value, const EcsdValue *fields,
                     EcsdSlice *slice);

#ifdef __cplusplus
}
#endif

#endif
