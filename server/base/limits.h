// Every limit on what a client may ask for. `hello` reports them and docs/limits.md explains them.
#ifndef ECSD_BASE_LIMITS_H
#define ECSD_BASE_LIMITS_H

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

#define LIMIT_FRAME_BYTES GIB
#define LIMIT_FRAME_VALUES ((size_t)1 << 26)
#define LIMIT_GUEST_FRAME_BYTES (4 * KIB) // before `hello`
#define LIMIT_GUEST_FRAME_VALUES 64
#define LIMIT_GUEST_MS 10000
#define LIMIT_TOKEN_BYTES 1024
#define LIMIT_CONNECTIONS 10000
#define LIMIT_HTTP_HEADER_BYTES (16 * KIB)
#define LIMIT_JSON_BYTES (64 * MIB) // of a request, and of its results before they become text
#define LIMIT_JSON_CALLS 65536

// A reply wraps an object in up to eight containers, and msgpack-c reads 32.
#define LIMIT_OBJECT_DEPTH 24
#define LIMIT_NAME_BYTES 255
#define LIMIT_VALUE_BYTES (16 * MIB)      // one field of one entity
#define LIMIT_PAIR_VALUE_BYTES (16 * KIB) // one field of one pair
#define LIMIT_META_BYTES (16 * KIB)
#define LIMIT_FIELDS 1024 // in a component
#define LIMIT_COMMAND_FIELDS 4096
#define LIMIT_PINS 65536 // of one connection
#define LIMIT_MATCH_TERMS 1024
#define LIMIT_COMPONENTS 65536
#define LIMIT_TABLES 262144
#define LIMIT_ENTITIES ((uint32_t)1 << 30)
#define LIMIT_SPAWN_COUNT (LIMIT_FRAME_BYTES / 8) // so that the ids fit in one frame
#define LIMIT_LISTED_PAIRS ((size_t)1 << 26)
#define LIMIT_OUTLINE_ROWS 10000
#define LIMIT_NEIGHBORS ((size_t)1 << 26)
#define LIMIT_SUBSCRIPTIONS 4096         // of one connection, with its observers
#define LIMIT_OBSERVER_BYTES (256 * MIB) // of unread events; at most an eighth of the budget
#define LIMIT_WORLDS 100000
#define LIMIT_TICK                                                                                 \
    ((uint64_t)1 << 46) // that a file may start from; change stamps have room for twice this
#define LIMIT_CHECKPOINTS 1024
#define LIMIT_HISTORY_TICKS 100000
#define LIMIT_STEPS 1000000000
#define LIMIT_BATCH_MS 5000
#define LIMIT_PROGRAM_WORK ((uint64_t)1 << 36) // its `row_cost` times its rows: a few seconds
#define LIMIT_LEAST_HZ 0.001
#define LIMIT_HZ 100000
#define LIMIT_SYSTEMS 1024
#define LIMIT_EFFECT_BYTES GIB // the values that one run of a program stages
#define LIMIT_ARGUMENTS 1024   // in one map of parameters, inputs, globals or reductions

#define LIMIT_INSPECTED_ITEMS 10000 // in a reply of `list_staged` or `journal`
#define LIMIT_SAMPLE 4096           // entities listed for one of them, or for a step of a trace
#define LIMIT_TRACE_STEPS 100000
#define LIMIT_TRACE_BYTES (16 * MIB)
#define LIMIT_JOURNAL_BYTES GIB
#define LIMIT_BREAKPOINTS 64
#define LIMIT_BREAKPOINT_BYTES (64 * KIB)
#define LIMIT_DEPARTED_NAMES 1024
#define LIMIT_TICKETS 16
#define LIMIT_TICKET_MS 60000

#endif
