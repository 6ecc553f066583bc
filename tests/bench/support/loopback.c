#include "tests/bench/support/loopback.h"

#include <math.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/bench/support/measure.h"

#define SPIN_NS 100e3

static struct sockaddr_in loopback(uint16_t port) {
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

static int without_delay(int connection) {
    EXPECT(setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0);
    return connection;
}

static int connect_to_port(uint16_t port) {
    struct sockaddr_in address = loopback(port);
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    EXPECT(connect(connection, (struct sockaddr *)&address, sizeof address) == 0);
    return without_delay(connection);
}

const char *valkey_name(void) {
    const char *name = getenv("BENCH_VALKEY_NAME");
    return name ? name : "Valkey";
}

bool valkey_connect(Valkey *valkey, bool spins) {
    const char *port = getenv("BENCH_VALKEY_PORT");
    if (port) {
        *valkey = (Valkey){connect_to_port((uint16_t)strtol(port, NULL, 10)), .spins = spins};
    }
    return port != NULL;
}

void valkey_close(Valkey *valkey) {
    close(valkey->socket);
}

static char *put_number(char *at, size_t number) {
    if (number >= 10) {
        at = put_number(at, number / 10);
    }
    *at = (char)('0' + number % 10);
    return at + 1;
}

static char *put_argument(char *at, const void *bytes, size_t size) {
    *at++ = '$';
    at = mempcpy(put_number(at, size), "\r\n", 2);
    return mempcpy(mempcpy(at, bytes, size), "\r\n", 2);
}

// Begins a command whose first arguments are a key and a field.
static char *put_command(Valkey *valkey, const char *start, uint32_t key, const char *field) {
    if (valkey->queued_bytes > sizeof valkey->queued / 2) {
        valkey_flush(valkey);
    }
    char name[16] = "e:";
    char *at = stpcpy(valkey->queued + valkey->queued_bytes, start);
    at = put_argument(at, name, (size_t)(put_number(name + 2, key) - name));
    return put_argument(at, field, strlen(field));
}

void valkey_hset(Valkey *valkey, uint32_t key, const char *field, const void *value, size_t size) {
    char *at = put_command(valkey, "*4\r\n$4\r\nHSET\r\n", key, field);
    valkey->queued_bytes = (size_t)(put_argument(at, value, size) - valkey->queued);
    valkey->awaited++;
}

void valkey_flush(Valkey *valkey) {
    ssize_t size = (ssize_t)valkey->queued_bytes;
    EXPECT(size == 0 || write(valkey->socket, valkey->queued, (size_t)size) == size);
    valkey->queued_bytes = 0;
}

static size_t receive(int connection, bool spins, char *bytes, size_t size) {
    ssize_t received = spins ? recv(connection, bytes, size, MSG_DONTWAIT) : -1;
    if (received < 0) {
        struct pollfd watched = {.fd = connection, .events = POLLIN};
        double deadline = spins ? now_ns() + SPIN_NS : 0;
        while (now_ns() < deadline && poll(&watched, 1, 0) == 0) {
            sched_yield();
        }
        received = recv(connection, bytes, size, 0);
    }
    EXPECT(received > 0);
    return (size_t)received;
}

void valkey_wait(Valkey *valkey) {
    valkey_flush(valkey);
    char replies[16 << 10];
    // Each reply is ":0\r\n" or ":1\r\n"; an error starts with '-'.
    for (size_t left = 4 * valkey->awaited; left > 0;) {
        size_t received = receive(valkey->socket, valkey->spins, replies,
                                  left < sizeof replies ? left : sizeof replies);
        EXPECT(memchr(replies, '-', received) == NULL);
        left -= received;
    }
    valkey->awaited = 0;
}

void valkey_sync_always(Valkey *valkey) {
    const char command[] = "CONFIG SET appendfsync always\r\n";
    char reply[sizeof "+OK\r\n" - 1];
    EXPECT(write(valkey->socket, command, sizeof command - 1) == sizeof command - 1);
    EXPECT(recv(valkey->socket, reply, sizeof reply, MSG_WAITALL) == sizeof reply &&
           reply[0] == '+');
}

bool valkey_holds(Valkey *valkey, uint32_t key, const char *field, const void *value, size_t size) {
    valkey->queued_bytes =
        (size_t)(put_command(valkey, "*3\r\n$4\r\nHGET\r\n", key, field) - valkey->queued);
    valkey_flush(valkey);
    char wanted[256], reply[256];
    size_t wanted_bytes = (size_t)(put_argument(wanted, value, size) - wanted);
    return receive(valkey->socket, valkey->spins, reply, sizeof reply) == wanted_bytes &&
           memcmp(reply, wanted, wanted_bytes) == 0;
}

// Left alone, the two ends often share a CPU, which would flatter the comparison.
static void keep_off_cpu(int cpu) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_COUNT(&allowed) > 1) {
        CPU_CLR(cpu, &allowed);
        sched_setaffinity(0, sizeof allowed, &allowed);
    }
}

static void serve_bytes(int listener, size_t size) {
    char *bytes = memset(touched(size), 'x', size);
    int connection = without_delay(accept(listener, NULL, NULL));
    while (read(connection, &(char){0}, 1) == 1) {
        EXPECT(write(connection, bytes, size) == (ssize_t)size);
    }
    _exit(0);
}

static double fetch_ns(int connection, bool spins, size_t size, size_t rounds) {
    char *bytes = touched(size);
    double samples[MAX_ROUNDS];
    for (size_t round = 0; round < rounds; round++) {
        double start = now_ns();
        EXPECT(write(connection, "?", 1) == 1);
        for (size_t received = 0; received < size;) {
            received += receive(connection, spins, bytes + received, size - received);
        }
        samples[round] = now_ns() - start;
    }
    EXPECT(bytes[size - 1] == 'x');
    free(bytes);
    return median(samples, rounds);
}

double plain_socket_ns(size_t size, size_t rounds) {
    struct sockaddr_in address = loopback(0);
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    EXPECT(bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
           listen(listener, 1) == 0 &&
           getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0);
    fflush(stdout);
    int readers_cpu = sched_getcpu();
    pid_t server = fork();
    if (server == 0) {
        keep_off_cpu(readers_cpu);
        serve_bytes(listener, size);
    }
    int connection = connect_to_port(ntohs(address.sin_port));
    double best =
        fmin(fetch_ns(connection, false, size, rounds), fetch_ns(connection, true, size, rounds));
    close(connection);
    close(listener);
    waitpid(server, NULL, 0);
    return best;
}
