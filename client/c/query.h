// What ecsd_read and ecsd_scan share. A query's result has `slices` as its last key, so it is read
// as a summary and then one slice at a time, straight off the socket.
#ifndef ECSD_CLIENT_QUERY_H
#define ECSD_CLIENT_QUERY_H

#include "client/c/state.h"

// Consumes `slice_count` slices. False only if the connection failed.
typedef bool ReadSlices(EcsdClient *client, void *target, const EcsdValue *fields,
                        uint64_t slice_count);

EcsdRequest *query_request(EcsdClient *client, const EcsdSelection *selection, size_t offset,
                           size_t limit);

// Reads a result: `found` first, and then the slices through `read_slices`.
bool query_read_result(EcsdClient *client, EcsdFound *found, ReadSlices *read_slices, void *target);

bool query_skip_slices(EcsdClient *client, uint64_t slice_count);

// Fails the call unless `fields` gives the field this dtype and width. `hint` is its likely place.
bool query_check_field(EcsdClient *client, const EcsdValue *fields, size_t hint, const char *name,
                       EcsdDtype dtype, size_t width);

#endif
