// The two languages. A text goes to every kind of command that reads it, and what it compiles to
// is run.
#include "proto/result.h"
#include "server/base/check.h"
#include "tests/fuzz/seeds.h"
#include "tests/fuzz/target.h"

static void sow_matches(void) {
    seeds_each_line("matches.txt", plant);
}

static void run_match(Rig *rig, Text input) {
    const Message *count = rig_call(rig, "count", "{'match': '%'}", input);
    if (count == NULL) {
        return;
    }
    const Message *rows = rig_call(rig, "query", "{'match': '%', 'fields': []}", input);
    rig_expect_no_fault(rig);
    CHECK(rows == NULL || result_find(rows, "count")->via.u64 == count->via.u64);
    rig_call(rig, "query", "{'match': '%', 'entities': [1, 5, 9], 'format': 'rows'}", input);
    rig_call(rig, "subscribe", "{'match': '%'}", input);
    rig_call(rig, "add_breakpoint", "{'name': 'stop', 'match': '%'}", input);
    rig_call(rig, "add_system", "{'name': 'kill', 'match': '%', 'code': 'despawn()'}", input);
    rig_check_world(rig);
}

const Target TARGET_MATCH = {"match", FORM_BYTES, sow_matches, run_match};

static void sow_programs(void) {
    seeds_each_line("programs.txt", plant);
}

#define SUBJECT                                                                                    \
    "'match': '?Position, ?Velocity, ?Health, ?Notes, ?Kinds', "                                   \
    "'params': {'n': 3, 'v': [1.5, 2], 'word': 'none'}"

static void run_expression(Rig *rig, Text input) {
    rig_call(rig, "query", "{" SUBJECT ", 'fields': ['%']}", input);
    rig_call(rig, "query", "{" SUBJECT ", 'fields': [], 'order_by': '%'}", input);
    rig_call(rig, "count", "{'match': {'where': '%'}}", input);
    rig_call(rig, "reduce", "{" SUBJECT ", 'values': {'x': '%'}}", input);
    rig_call(rig, "reduce", "{" SUBJECT ", 'values': {'x': 'count()'}, 'group_by': '%'}", input);
    if (rig_call(rig, "eval", "{" SUBJECT ", 'code': '%'}", input) != NULL) {
        rig_call(rig, "add_system", "{" SUBJECT ", 'name': 'new', 'code': '%'}", input);
        rig_check_world(rig);
    }
}

const Target TARGET_EXPRESSION = {"expression", FORM_BYTES, sow_programs, run_expression};
