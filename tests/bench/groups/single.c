// Commands that carry one entity, beside Valkey.
#include "tests/bench/support/writes.h"

static void row_pipelined(EcsdClient *client) {
    WriteLoad load = {"set_data, 256 pipelined", 1, 256, .turns = 4000, .target = 2.5};
    compare_writes(client, &load, 1);
}

static void row_pipelined_over_tls(EcsdClient *client) {
    WriteLoad load = {"set_data, 256 pipelined; only ours over TLS", 1, 256, .turns = 4000};
    compare_writes(client, &load, 1);
}

static void row_latency(EcsdClient *client) {
    WriteLoad loads[] = {
        {"set_data, one at a time; clients poll", 1, 1, .turns = 20000, .target = 2},
        {"set_data, one at a time; clients sleep", 1, 1, 20000, .sleeps = true, .target = 2},
    };
    compare_writes(client, loads, LENGTH(loads));
}

static void row_many_connections(EcsdClient *client) {
    WriteLoad load = {"set_data, 50 connections, 16 pipelined", 50, 16, 60000, .target = 1.5};
    compare_writes(client, &load, 1);
}

const Row ROWS[] = {
    {"7", row_pipelined, .valkey = ""},
    {"8", row_latency, .valkey = ""},
    {"9", row_many_connections, .valkey = ""},
    {"wide-tls-7", row_pipelined_over_tls, OVER_TLS, .valkey = ""},
    {0},
};
