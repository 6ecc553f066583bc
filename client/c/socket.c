#include "client/c/socket.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>

#include "client/c/tls.h"

// Longer than most small calls take, and about what a few sleeps and wake-ups would cost.
#define SPIN_NS 100000
#define NS_PER_MS 1000000

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 * NS_PER_MS + now.tv_nsec;
}

int socket_poll(int socket, short events, int wait_ms) {
    struct pollfd watched = {.fd = socket, .events = events};
    int64_t deadline_ns = wait_ms > 0 ? now_ns() + (int64_t)wait_ms * NS_PER_MS : 0;
    while (poll(&watched, 1, wait_ms) < 0) {
        if (errno != EINTR) {
            return -1;
        }
        if (wait_ms > 0) {
            int64_t left_ns = deadline_ns - now_ns();
            wait_ms = left_ns > 0 ? (int)((left_ns + NS_PER_MS - 1) / NS_PER_MS) : 0;
        }
    }
    return watched.revents;
}

static int spin(int socket, short events) {
    int64_t deadline_ns = now_ns() + SPIN_NS;
    int ready;
    while ((ready = socket_poll(socket, events, 0)) == 0 && now_ns() < deadline_ns) {
        // The daemon may be waiting for this very CPU.
        sched_yield();
    }
    return ready;
}

int socket_wait(EcsdClient *client, short events) {
    int ready = client->spins ? spin(client->socket, events) : 0;
    if (ready == 0) {
        ready = socket_poll(client->socket, events, client->timeout_ms ? client->timeout_ms : -1);
    }
    if (ready == 0) {
        client_break(client, "timed out: the daemon was silent for %d ms", client->timeout_ms);
    } else if (ready < 0) {
        client_break(client, "cannot wait for the daemon: %s", strerror(errno));
    }
    return ready < 0 ? 0 : ready;
}

size_t socket_receive(EcsdClient *client, struct iovec *parts, size_t part_count) {
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = part_count};
    do {
        ssize_t received =
            client->tls ? tls_receive(client->tls, &message) : recvmsg(client->socket, &message, 0);
        if (received > 0) {
            return (size_t)received;
        }
        if (received == 0) {
            return client_break(client, "the daemon closed the connection");
        }
        if (errno != EAGAIN && errno != EINTR) {
            return client_break(client, "lost the connection to the daemon: %s", strerror(errno));
        }
    } while (socket_wait(client, POLLIN));
    return 0;
}
