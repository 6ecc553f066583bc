// Ticking a world.
#include <inttypes.h>

#include "server/base/limits.h"
#include "server/command/commands.h"
#include "server/command/pace.h"

typedef struct UpdateArgs {
    Text world;
    Number dt;
    Integer steps;
} UpdateArgs;

typedef struct Steps {
    uint64_t left;
    double dt;
    Applied counts;
} Steps;

static bool run_steps(Call *call, void *state, Error *err) {
    Steps *steps = state;
    if (!call_check_world(call, err)) {
        return false;
    }
    uint64_t (*clock_ns)(void) = call->host->options.clock_ns;
    uint64_t deadline_ns = steps->left > 1 ? clock_ns() + TURN_NS : 0;
    do {
        if (!host_tick(call->host, call->hosted, call->arena, steps->dt, &steps->counts, err)) {
            error_prepend(err, "at tick %" PRIu64 ": ", call->world->tick);
            return false;
        }
    } while (--steps->left > 0 && clock_ns() < deadline_ns);
    if (steps->left > 0) {
        call_continue(call, run_steps, steps);
        return true;
    }
    msgpack_packer *packer = call_result(call);
    msgpack_pack_map(packer, 4);
    pack_number_entry(packer, "tick", call->world->tick);
    pack_number_entry(packer, "epoch", call->world->epoch);
    pack_number_entry(packer, "applied", steps->counts.applied);
    pack_number_entry(packer, "skipped", steps->counts.skipped);
    return true;
}

static bool update(Call *call, void *arguments, Error *err) {
    const UpdateArgs *args = arguments;
    Steps *steps = ARENA_NEW(call->arena, Steps, 1);
    *steps = (Steps){.left = args->steps.given ? args->steps.value : 1,
                     .dt = args->dt.given ? args->dt.value : DEFAULT_DT};
    if (steps->left > LIMIT_STEPS) {
        return FAIL(err, ECSD_LIMIT, "'steps' is at most %d", LIMIT_STEPS);
    }
    if (steps->left == 0 || (steps->left > 1 && call->is_in_batch)) {
        return FAIL(err, ECSD_BAD_REQUEST, "'steps' is at least 1, and in a batch exactly 1");
    }
    return run_steps(call, steps, err);
}

const Command COMMAND_UPDATE = {
    .name = COMMAND_NAME("update"),

    .summary = "Tick the world: apply what is staged, run the systems, apply what they staged.",
    .returns = "{tick, epoch, applied, skipped}",
    .flags =
        COMMAND_IN_WORLD | COMMAND_WRITES | COMMAND_TICKS | COMMAND_LOGS_ITSELF | COMMAND_BATCHABLE,
    .params = PARAMS(
        WORLD_PARAM,
        PARAM(UpdateArgs, dt, PARAM_NUMBER, OPTIONAL, "The seconds in a tick. Default: 1/60."),
        PARAM(UpdateArgs, steps, PARAM_INTEGER, OPTIONAL,
              "How many ticks. Other clients are served between them. Default: 1.")),
    .args_bytes = sizeof(UpdateArgs),
    .run = update,
};

typedef struct RunArgs {
    Text world;
    Number hz;
} RunArgs;

static bool run_world(Call *call, void *arguments, Error *err) {
    const RunArgs *args = arguments;
    if (args->hz.value < LIMIT_LEAST_HZ || args->hz.value > LIMIT_HZ) {
        return FAIL(err, args->hz.value > LIMIT_HZ ? ECSD_LIMIT : ECSD_BAD_REQUEST,
                    "'hz' is from %g to %d, got %g", LIMIT_LEAST_HZ, LIMIT_HZ, args->hz.value);
    }
    pace_set(call->host, call->hosted, args->hz.value);
    return true;
}

const Command COMMAND_RUN = {
    .name = COMMAND_NAME("run"),
    .summary = "Make the world tick by itself, at a fixed rate.",
    .returns = "nil",
    .flags = COMMAND_IN_WORLD | COMMAND_WRITES,
    .params = PARAMS(WORLD_PARAM, PARAM(RunArgs, hz, PARAM_NUMBER, REQUIRED,
                                        "Ticks in a second. Each has a dt of 1 / hz.")),
    .args_bytes = sizeof(RunArgs),
    .run = run_world,
};

static bool pause_world(Call *call, void *arguments, Error *err) {
    (void)arguments;
    (void)err;
    pace_set(call->host, call->hosted, 0);
    return true;
}

const Command COMMAND_PAUSE = {
    .name = COMMAND_NAME("pause"),
    .summary = "Stop the world from ticking by itself.",
    .returns = "nil",
    .flags = COMMAND_IN_WORLD | COMMAND_WRITES,
    .params = PARAMS(WORLD_PARAM),
    .args_bytes = sizeof(WorldArgs),
    .run = pause_world,
};
