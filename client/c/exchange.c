#include "client/c/exchange.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "client/c/input.h"
#include "client/c/receive.h"
#include "client/c/socket.h"
#include "client/c/tls.h"

enum {
    // A pipeline sends when this much is queued, so that the daemon works while the caller does.
    SEND_BYTES = 32 << 10,
    // A buffer that one request made larger than this is given back.
    KEPT_BYTES = 4 << 20,
    FIRST_AWAITED = 64,
};

static uint32_t awaited_count(const EcsdClient *client) {
    return client->awaited.next_msgid - client->awaited.oldest_msgid;
}

static bool has_buffered_input(const EcsdClient *client) {
    return client->input.start < client->input.end ||
           (client->tls && tls_has_read_ahead(client->tls));
}

// For a socket that is readable.
static bool has_new_input(const EcsdClient *client) {
    return !client->tls || tls_has_input(client->tls);
}

static bool grow_awaited(Awaited *awaited) {
    uint32_t capacity = awaited->capacity ? 2 * awaited->capacity : FIRST_AWAITED;
    Pending *entries = capacity ? malloc(capacity * sizeof *entries) : NULL;
    if (!entries) {
        return false;
    }
    for (uint32_t msgid = awaited->oldest_msgid; msgid != awaited->next_msgid; msgid++) {
        entries[msgid & (capacity - 1)] = awaited->entries[msgid & (awaited->capacity - 1)];
    }
    free(awaited->entries);
    awaited->entries = entries;
    awaited->capacity = capacity;
    return true;
}

// Handles a message, and then those that were read along with it.
static bool receive_burst(EcsdClient *client) {
    do {
        if (!receive_message(client)) {
            return false;
        }
    } while (has_buffered_input(client));
    return true;
}

// Lays the buffer and the loans out in order, and returns how many parts that makes.
static size_t gather(const EcsdRequest *request, struct iovec *parts) {
    size_t count = 0;
    size_t at = 0;
    for (size_t i = 0; i < request->loan_count; i++) {
        const Loan *loan = &request->loans[i];
        parts[count++] = (struct iovec){request->buffer.data + at, loan->at - at};
        parts[count++] = (struct iovec){(void *)loan->bytes, loan->size};
        at = loan->at;
    }
    if (at < request->whole_bytes) {
        parts[count++] = (struct iovec){request->buffer.data + at, request->whole_bytes - at};
    }
    return count;
}

static void advance(struct msghdr *message, size_t sent) {
    while (message->msg_iovlen > 0 && sent >= message->msg_iov->iov_len) {
        sent -= message->msg_iov->iov_len;
        message->msg_iov++;
        message->msg_iovlen--;
    }
    if (sent > 0) {
        message->msg_iov->iov_base = (char *)message->msg_iov->iov_base + sent;
        message->msg_iov->iov_len -= sent;
    }
}

// The daemon may have said why before it hung up, so what it sent is read first.
static void explain_failed_send(EcsdClient *client, int cause) {
    bool hung_up = cause == EPIPE || cause == ECONNRESET;
    while (hung_up && receive_message(client)) {
    }
    client_break(client, "cannot send to the daemon: %s", strerror(cause));
}

// A daemon whose replies go unread stops reading, so whenever the socket is full this reads too.
static bool send_queued(EcsdClient *client) {
    EcsdRequest *request = &client->request;
    struct iovec parts[2 * MAX_LOANS + 1];
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = gather(request, parts)};
    while (message.msg_iovlen > 0 && client->socket >= 0) {
        ssize_t sent = client->tls ? tls_send(client->tls, &message)
                                   : sendmsg(client->socket, &message, MSG_NOSIGNAL);
        if (sent >= 0) {
            advance(&message, (size_t)sent);
        } else if (errno != EAGAIN && errno != EINTR) {
            explain_failed_send(client, errno);
        } else if ((socket_wait(client, POLLIN | POLLOUT) & POLLIN) && has_new_input(client)) {
            receive_burst(client);
        }
    }
    request->buffer.size = request->whole_bytes = request->loan_count = 0;
    if (request->buffer.alloc > KEPT_BYTES) {
        free(msgpack_sbuffer_release(&request->buffer));
    }
    return client->socket >= 0;
}

static bool receive_arrived(EcsdClient *client, int wait_ms) {
    bool arrived = has_buffered_input(client) ||
                   (socket_poll(client->socket, POLLIN, wait_ms) != 0 && has_new_input(client));
    return !arrived || receive_burst(client);
}

// Sends what is queued, and waits for every reply.
static bool settle(EcsdClient *client) {
    bool connected = send_queued(client);
    while (connected && awaited_count(client) > 0) {
        connected = receive_message(client);
    }
    return connected;
}

static bool enqueue(EcsdRequest *request, Pending pending) {
    EcsdClient *client = request->client;
    Awaited *awaited = &client->awaited;
    if (request->depth > 0 && awaited_count(client) == awaited->capacity &&
        !grow_awaited(awaited)) {
        request_refuse(request, ECSD_LIMIT, "out of memory for the pipeline");
    }
    if (!request_finish(request)) {
        return false;
    }
    pending.place = client->place;
    awaited->entries[awaited->next_msgid++ & (awaited->capacity - 1)] = pending;
    return true;
}

bool exchange_submit(EcsdRequest *request, Pending pending) {
    EcsdClient *client = request->client;
    if (!enqueue(request, pending)) {
        return false;
    }
    if (!client->pipelining) {
        return settle(client) && client->error.code == ECSD_OK;
    }
    if (request->whole_bytes < SEND_BYTES && request->loan_count == 0) {
        return true;
    }
    return send_queued(client) && receive_arrived(client, 0);
}

static bool read_for_caller(EcsdClient *client, const Pending *pending) {
    *(const EcsdValue **)pending->target = &client->result;
    return input_value(client, &client->result);
}

const EcsdValue *ecsd_call(EcsdRequest *request) {
    EcsdClient *client = request->client;
    const EcsdValue *result = NULL;
    bool answered =
        enqueue(request, (Pending){.read = read_for_caller, .target = &result}) && settle(client);
    return answered && (client->pipelining || client->error.code == ECSD_OK) ? result : NULL;
}

const EcsdValue *ecsd_call_json(EcsdClient *client, const char *method, const char *parameters) {
    request_from_json(client, method, parameters ? parameters : "{}");
    return ecsd_call(&client->request);
}

static bool read_for_callback(EcsdClient *client, const Pending *pending) {
    EcsdValue result;
    if (!input_value(client, &result)) {
        return false;
    }
    pending->callback(pending->target, &result, NULL);
    return true;
}

bool ecsd_send(EcsdRequest *request, EcsdOnReply *callback, void *context) {
    return exchange_submit(request, (Pending){.read = callback ? read_for_callback : NULL,
                                              .target = context,
                                              .callback = callback});
}

void ecsd_pipeline_begin(EcsdClient *client) {
    client_begin_call(client);
    client->pipelining = true;
}

// Whether the caller may use the socket now.
static bool take_turn(EcsdClient *client) {
    request_abandon(&client->request);
    return client_allows_call(client);
}

bool ecsd_flush(EcsdClient *client) {
    return take_turn(client) && send_queued(client);
}

bool ecsd_pipeline_end(EcsdClient *client) {
    if (!take_turn(client)) {
        return false;
    }
    client->pipelining = false;
    return settle(client) && client->error.code == ECSD_OK;
}

bool ecsd_poll(EcsdClient *client, int wait_ms) {
    return ecsd_flush(client) && receive_arrived(client, wait_ms);
}
