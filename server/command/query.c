// Reading many entities. A reply is the world at one instant however slowly it is read: what cannot
// be queued at once is written later, from retained blocks.
#include "server/command/commands.h"
#include "server/command/programs.h"
#include "server/command/projection.h"
#include "server/query/order.h"
#include "server/query/run.h"

typedef struct QueryArgs {
    Text world;
    SubjectArgs subject;
    List fields;
    Truth ids;
    Text format;
    Truth stream;
    Text order_by;
    Truth descending;
    InputsArgs inputs;
    Integer offset;
    Integer limit;
} QueryArgs;

typedef enum Delivery {
    AS_SLICES,
    AS_ROWS,
    AS_STREAM,
} Delivery;

static const char *const FORMAT_NAMES[] = {[AS_SLICES] = "columns", [AS_ROWS] = "rows", NULL};

typedef struct Reply {
    Reader reader;
    Delivery delivery;
    uint64_t msgid, tick, epoch;
    bool is_retained;
} Reply;

// Packs the result, up to where its slices or rows start.
static void begin_result(Call *call, const Reply *reply) {
    msgpack_packer *packer = call_result(call);
    const Reader *reader = &reply->reader;
    msgpack_pack_map(packer, reply->delivery == AS_STREAM ? 4 : 5);
    pack_number_entry(packer, "tick", reply->tick);
    pack_number_entry(packer, "epoch", reply->epoch);
    pack_number_entry(packer, "count", reader->selection.count);
    pack_string(packer, "fields");
    reader_pack_fields(reader, packer);
    if (reply->delivery == AS_SLICES) {
        pack_string(packer, "slices");
        msgpack_pack_array(packer, reader_count_slices(reader));
    } else if (reply->delivery == AS_ROWS) {
        pack_string(packer, "rows");
        msgpack_pack_array(packer, reader->selection.count);
    }
}

static void pack_stream_entries(msgpack_packer *packer, const void *context) {
    const Reply *reply = context;
    pack_number_entry(packer, "request", reply->msgid);
    pack_number_entry(packer, "offset", reply->reader.rows_done);
    pack_number_entry(packer, "total", reply->reader.selection.count);
    if (reply->reader.rows_done == 0) {
        pack_string(packer, "fields");
        reader_pack_fields(&reply->reader, packer);
    }
}

static void write_next(Call *call, Reply *reply) {
    if (reply->delivery == AS_ROWS) {
        reader_write_row(&reply->reader, call->outbox);
    } else if (reply->delivery == AS_SLICES) {
        reader_write_slice(&reply->reader, call->outbox, 0, NULL, NULL);
    } else {
        rpc_begin_notification(&call->outbox->packer, "slice");
        reader_write_slice(&reply->reader, call->outbox, reply->reader.rows_done == 0 ? 4 : 3,
                           pack_stream_entries, reply);
    }
}

static bool write_reply(Call *call, void *state, Error *err) {
    Reply *reply = state;
    while (!reader_is_done(&reply->reader)) {
        if (call->is_in_batch) {
            if (!call_admit_reply(call, 0, err)) {
                return false;
            }
        } else if (call_should_yield(call)) {
            if (!reply->is_retained) {
                reader_retain(&reply->reader, call->arena);
                reply->is_retained = true;
            }
            call_continue(call, write_reply, reply);
            return true;
        }
        write_next(call, reply);
    }
    if (reply->delivery == AS_STREAM) {
        begin_result(call, reply);
    }
    return true;
}

static bool choose_delivery(const Call *call, const QueryArgs *args, Delivery *delivery,
                            Error *err) {
    int format = 0;
    if (!params_choose("format", args->format, FORMAT_NAMES, &format, err)) {
        return false;
    }
    if (args->stream.value && (format == AS_ROWS || call->is_in_batch)) {
        return FAIL(err, ECSD_BAD_REQUEST,
                    "'stream' sends slices as notifications, so it is not for %s",
                    call->is_in_batch ? "a batch" : "the format \"rows\"");
    }
    *delivery = args->stream.value ? AS_STREAM : (Delivery)format;
    return !args->stream.value || call_check_notifiable(call, "'stream'", err);
}

// The rows to return, in their order.
static bool choose_page(Call *call, const QueryArgs *args, Selection *page, Error *err) {
    size_t limit = args->limit.given ? MIN(args->limit.value, page->count) : page->count;
    size_t offset = MIN(args->offset.value, page->count);
    if (args->order_by.data == NULL && args->descending.value) {
        return FAIL(err, ECSD_BAD_REQUEST, "'descending' needs 'order_by'");
    }
    if (args->order_by.data != NULL &&
        !order_rows(call->scope, args->order_by, args->descending.value, offset + limit, page,
                    err)) {
        return false;
    }
    *page = selection_window(call->arena, page, offset, limit);
    return true;
}

static bool query(Call *call, void *arguments, Error *err) {
    const QueryArgs *args = arguments;
    Reply *reply = ARENA_NEW(call->arena, Reply, 1);
    *reply = (Reply){.msgid = call->msgid, .tick = call->world->tick, .epoch = call->world->epoch};
    Subject subject;
    if (!choose_delivery(call, args, &reply->delivery, err) ||
        !subject_resolve(call, &args->subject, FOR_DATA, &subject, err) ||
        !subject_open_scope(call, &args->subject, &subject, err) ||
        !subject_decode_inputs(call, &subject, &args->inputs, err)) {
        return false;
    }
    Selection page = subject.selection;
    if (!choose_page(call, args, &page, err) ||
        !projection_open(call, &subject, &page, args->fields, !args->ids.given || args->ids.value,
                         &reply->reader, err)) {
        return false;
    }
    if (reply->delivery != AS_STREAM) {
        begin_result(call, reply);
    }
    return write_reply(call, reply, err);
}

const Command COMMAND_QUERY = {
    .name = COMMAND_NAME("query"),
    .summary = "Read the ids and fields of entities, as they are at one instant.",
    .returns = "{tick, epoch, count, fields: [{name, dtype, shape}], slices: [slice] or rows: "
               "[{entity, data}]}",
    .flags = COMMAND_IN_WORLD | COMMAND_BATCHABLE | COMMAND_READS_PAST,
    .params = PARAMS(
        WORLD_PARAM, SUBJECT_PARAMS(QueryArgs),
        PARAM(QueryArgs, fields, PARAM_LIST, OPTIONAL,
              "The fields or expressions to return. Default: the fields of the with and optional "
              "components."),
        PARAM(QueryArgs, ids, PARAM_BOOL, OPTIONAL, "Whether to return ids. Default: true."),
        PARAM(QueryArgs, format, PARAM_TEXT, OPTIONAL,
              "\"columns\" (the default) returns slices of bins, \"rows\" plain values."),
        PARAM(QueryArgs, stream, PARAM_BOOL, OPTIONAL,
              "Send each slice as a notification, ahead of the response."),
        PARAM(QueryArgs, order_by, PARAM_TEXT, OPTIONAL, "An expression to sort the rows by."),
        PARAM(QueryArgs, descending, PARAM_BOOL, OPTIONAL, "Sort from the greatest down."),
        INPUTS_PARAMS(QueryArgs),
        PARAM(QueryArgs, offset, PARAM_INTEGER, OPTIONAL, "Skip this many rows."),
        PARAM(QueryArgs, limit, PARAM_INTEGER, OPTIONAL, "Return at most this many rows.")),
    .args_bytes = sizeof(QueryArgs),
    .run = query,
};

typedef struct CountArgs {
    Text world;
    SubjectArgs subject;
} CountArgs;

static bool count(Call *call, void *arguments, Error *err) {
    const CountArgs *args = arguments;
    Subject subject;
    if (!subject_resolve(call, &args->subject, FOR_PROGRAM, &subject, err)) {
        return false;
    }
    Run run = {.selected = subject.selection.count};
    Program *filter = NULL;
    if (subject.is_unfiltered) {
        if (!subject_compile(call, &subject, NULL, 0, &filter, err) ||
            !run_open(&run, call->scope, filter, &subject.selection, err)) {
            return false;
        }
        run_tiles(&run, NULL, NULL);
    }
    msgpack_pack_uint64(call_result(call), run.selected);
    return true;
}

const Command COMMAND_COUNT = {
    .name = COMMAND_NAME("count"),
    .summary = "Count entities.",
    .returns = "integer",
    .flags = COMMAND_IN_WORLD | COMMAND_BATCHABLE | COMMAND_READS_PAST,
    .params = PARAMS(WORLD_PARAM, SUBJECT_PARAMS(CountArgs)),
    .args_bytes = sizeof(CountArgs),
    .run = count,
};
