// The bytes that are waiting to be sent: whole requests, then the one that is being built.
#ifndef ECSD_CLIENT_REQUEST_H
#define ECSD_CLIENT_REQUEST_H

#include <msgpack.h>

#include "ecsd/request.h"
#include "proto/frame.h"

#define MAX_LOANS 128

// msgpack-c writes through a function pointer. A packer that is a constant, in a function that
// inlines all that it calls, compiles to plain stores.
#define INLINES_PACKER __attribute__((flatten))

// A large bin that is sent from the caller's memory, as if it stood at offset `at` in the buffer.
// A request with loans is sent before its call returns, so only the last request has any.
typedef struct Loan {
    size_t at;
    const void *bytes;
    size_t size;
} Loan;

// A map or list that is still open. One byte is kept for its header, which is written at its end.
typedef struct Container {
    size_t at;
    uint32_t count;
    bool is_map;
} Container;

struct EcsdRequest {
    EcsdClient *client;
    msgpack_sbuffer buffer;
    size_t whole_bytes; // of the buffer, those that belong to finished requests
    uint32_t depth;     // 0 when no request is being built, or building it has failed
    Container open[FRAME_MAX_DEPTH - 2]; // the envelope takes two levels
    size_t loan_count;
    Loan loans[MAX_LOANS];
};

// Puts a list of texts, or nothing if `names` is NULL.
void request_put_names(EcsdRequest *request, const char *key, const char *const *names,
                       size_t count);

// Closes the request. False, with the client's error set, if it is not fit to send.
bool request_finish(EcsdRequest *request);

// Drops the request that is being built, if there is one.
void request_abandon(EcsdRequest *request);

// Drops it, and records why.
void request_refuse(EcsdRequest *request, EcsdCode code, const char *reason) __attribute__((cold));

// Begins a request whose parameters are the whole of a JSON object.
void request_from_json(EcsdClient *client, const char *method, const char *json);

#endif
