// Files travel over a connection, so that no client names one on the server. A download is the
// result's `data`, or with `stream` a series of `part` notifications ahead of it. An upload is one
// request's `data`, or several in a row.
#ifndef ECSD_COMMAND_PARTS_H
#define ECSD_COMMAND_PARTS_H

#include "server/command/call.h"

#define STREAM_PARAM(Args)                                                                         \
    PARAM(Args, stream, PARAM_BOOL, OPTIONAL,                                                      \
          "Send the data ahead of the response, as `part` notifications: {request, done, total, "  \
          "data}.")

typedef struct Download Download;

struct Download {
    Outbox *bytes; // made and not yet sent
    // Adds more to `bytes`, and to `done`. NULL if all of them are there from the start.
    void (*produce)(Download *download);
    void *state;
    uint64_t done, total; // in the producer's own units; without one, in bytes
    bool is_text, is_streamed;
    uint64_t sent_bytes;
};

// A download that lives as long as the call, and takes over the outbox.
Download *download_new(Call *call, Outbox *bytes);

// Sends it, at the client's pace if it is streamed, and returns `{bytes, data?}`.
bool download_send(Call *call, Download *download, Error *err);

// Adds a part at `offset` to the session's upload. If it was the last, *whole is all of it, until
// the call ends; otherwise its `data` is NULL.
bool upload_add(Call *call, Text part, uint64_t offset, bool has_more, Text *whole, Error *err);

#endif
