// Calls any method. Begin a request, put its parameters, then call or send it:
//
//     EcsdRequest *request = ecsd_request(client, "count");
//     ecsd_put_text(request, "match", "Position");
//     const EcsdValue *count = ecsd_call(request);
//
// A client builds one request at a time, and any other call on it abandons that request. A mistake
// in building is reported when the request is called or sent.
#ifndef ECSD_REQUEST_H
#define ECSD_REQUEST_H

#include "ecsd/client.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct EcsdRequest EcsdRequest;

// Never NULL. The request belongs to the client.
EcsdRequest *ecsd_request(EcsdClient *client, const char *method);

// Each adds an entry to the innermost open map or, with a NULL key, an item to the open list.
void ecsd_put_nil(EcsdRequest *request, const char *key);
void ecsd_put_bool(EcsdRequest *request, const char *key, bool value);
void ecsd_put_int(EcsdRequest *request, const char *key, int64_t value);
void ecsd_put_uint(EcsdRequest *request, const char *key, uint64_t value);
void ecsd_put_float(EcsdRequest *request, const char *key, double value);
void ecsd_put_text(EcsdRequest *request, const char *key, const char *text);
void ecsd_put_sized_text(EcsdRequest *request, const char *key, const char *text, size_t size);
void ecsd_put_json(EcsdRequest *request, const char *key, const char *json);
void ecsd_put_value(EcsdRequest *request, const char *key, const EcsdValue *value);

// A bin, such as a column or ids. A large one is sent from where it lies, so it must stay as it is
// until ecsd_call or ecsd_send returns.
void ecsd_put_bytes(EcsdRequest *request, const char *key, const void *bytes, size_t size);

// What is put between a begin and its ecsd_end goes inside.
void ecsd_begin_map(EcsdRequest *request, const char *key);
void ecsd_begin_list(EcsdRequest *request, const char *key);
void ecsd_end(EcsdRequest *request);

// Sends the request and waits for its result, even in a pipeline. NULL if it failed; a nil result
// is a value of ECSD_KIND_NIL.
const EcsdValue *ecsd_call(EcsdRequest *request);

// One of `result` and `err` is NULL.
typedef void EcsdOnReply(void *context, const EcsdValue *result, const EcsdError *err);

// Sends the request, and waits unless a pipeline is open. `callback`, if not NULL, is called once
// with the reply; it is not called if the request was never sent or the connection fails first.
bool ecsd_send(EcsdRequest *request, EcsdOnReply *callback, void *context);

// ecsd_call with the parameters as a JSON object, or NULL for none.
const EcsdValue *ecsd_call_json(EcsdClient *client, const char *method, const char *parameters);

#ifdef __cplusplus
}
#endif

#endif
