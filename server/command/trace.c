// Commands that show a tick step by step.
#include "server/base/limits.h"
#include "server/command/commands.h"
#include "server/sim/admission.h"
#include "server/sim/systems.h"

typedef struct TraceArgs {
    Text world;
    Integer limit, sample;
    Number dt;
    Truth captured;
} TraceArgs;

#define LIMIT_PARAMS                                                                               \
    PARAM(TraceArgs, limit, PARAM_INTEGER, OPTIONAL, "The most steps. Default: 2000."),            \
        PARAM(TraceArgs, sample, PARAM_INTEGER, OPTIONAL,                                          \
              "The most entities listed for each step and table. Default: 64.")

static bool decode_limits(const TraceArgs *args, TraceLimits *limits, Error *err) {
    *limits = (TraceLimits){.steps = 2000, .sample = 64};
    return params_bound("limit", args->limit, LIMIT_TRACE_STEPS, &limits->steps, err) &&
           params_bound("sample", args->sample, LIMIT_SAMPLE, &limits->sample, err);
}

// A tick may write, and so copy, every table. One that has nothing to do copies none.
static size_t rehearsal_bytes(const World *world) {
    size_t bytes = 0;
    bool has_work = world->staged.command_count > 0 || systems_count(world) > 0;
    for (uint32_t i = 0; has_work && i < world->tables.listed; i++) {
        bytes += table_bytes(world, table_listed(world, i)->table);
    }
    return bytes;
}

static bool rehearse(Call *call, const TraceArgs *args, Error *err) {
    TraceLimits limits;
    double dt = args->dt.given ? args->dt.value : DEFAULT_DT;
    if (!decode_limits(args, &limits, err) ||
        !tick_admit_growth(call->host->engine, call->world, call->arena, dt, err) ||
        !call_admit_reply(call, rehearsal_bytes(call->world), err)) {
        return false;
    }
    World copy = world_retain(call->world);
    Tracer *tracer = tracer_start(&copy, &call->host->roster, limits);
    world_tick(call->host->engine, &copy, call->arena, dt, &(Applied){0});
    Cell *packed = tracer_finish(tracer);
    world_release(&copy);
    pack_encoded(call_result(call), cell_text(packed));
    cell_release(packed);
    return true;
}

static bool trace(Call *call, void *arguments, Error *err) {
    const TraceArgs *args = arguments;
    const TickCapture *capture = &call->hosted->inspection.capture;
    if (!args->captured.value) {
        return rehearse(call, args, err);
    }
    if (args->dt.given || args->limit.given || args->sample.given) {
        return FAIL(err, ECSD_BAD_REQUEST, "'captured' goes with no 'dt', 'limit' or 'sample'");
    }
    if (capture->trace != NULL) {
        pack_encoded(call_result(call), cell_text(capture->trace));
    }
    return capture->trace != NULL || capture->is_armed ||
           FAIL(err, ECSD_NOT_FOUND, "no tick is captured; call capture_tick first");
}

const Command COMMAND_TRACE = {
    .name = COMMAND_NAME("trace"),
    .summary = "List the steps that the next tick will take. It runs on a copy of the world.",
    .returns = "{tick, omitted, tables: [{components, count, entities}], steps: [{kind, by, count, "
               "entities, from?, from_rows?, to?, to_rows?, op?, component?, target?}]}",
    .flags = COMMAND_IN_WORLD | COMMAND_BATCHABLE,
    .params = PARAMS(
        WORLD_PARAM,
        PARAM(TraceArgs, dt, PARAM_NUMBER, OPTIONAL, "The seconds in the tick. Default: 1/60."),
        LIMIT_PARAMS,
        PARAM(TraceArgs, captured, PARAM_BOOL, OPTIONAL,
              "Give instead the tick that capture_tick took, or nil while it waits for one.")),
    .args_bytes = sizeof(TraceArgs),
    .run = trace,
};

static bool capture_tick(Call *call, void *arguments, Error *err) {
    TickCapture *capture = &call->hosted->inspection.capture;
    TraceLimits limits;
    if (!decode_limits(arguments, &limits, err)) {
        return false;
    }
    cell_release(capture->trace);
    *capture = (TickCapture){.is_armed = true, .limits = limits};
    return true;
}

const Command COMMAND_CAPTURE_TICK = {
    .name = COMMAND_NAME("capture_tick"),
    .summary = "Trace the next real tick that applies a structural command, whoever runs it.",
    .returns = "nil",
    .flags = COMMAND_IN_WORLD | COMMAND_STEERS,
    .params = PARAMS(WORLD_PARAM, LIMIT_PARAMS),
    .args_bytes = sizeof(TraceArgs),
    .run = capture_tick,
};
