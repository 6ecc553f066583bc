// A world's snapshot, to and from a client.
#include "server/command/commands.h"
#include "server/command/durable.h"
#include "server/command/parts.h"
#include "server/command/recovery.h"
#include "server/command/worlds.h"

typedef struct SaveArgs {
    Text world;
    Truth stream;
} SaveArgs;

static bool save(Call *call, void *arguments, Error *err) {
    const SaveArgs *args = arguments;
    Image image = hosted_image(call->hosted);
    Outbox *snapshot = image_encode(&image, call->arena);
    FileHeader file = file_header(0);
    RecordHeader record = record_header(0, sizeof file, 0, body_of(snapshot));
    Outbox *bytes = outbox_new(call->world->pool);
    outbox_write(bytes, &file, sizeof file);
    outbox_write(bytes, &record, sizeof record);
    outbox_move(bytes, snapshot, outbox_bytes(snapshot));
    outbox_free(snapshot);
    Download *download = download_new(call, bytes);
    download->is_streamed = args->stream.value;
    return download_send(call, download, err);
}

const Command COMMAND_SAVE = {
    .name = COMMAND_NAME("save"),
    .summary = "Take a snapshot of a world, with its settings and checkpoints, while it runs on.",
    .returns = "{bytes, data?}",
    .flags = COMMAND_IN_WORLD,
    .params = PARAMS(WORLD_PARAM, STREAM_PARAM(SaveArgs)),
    .args_bytes = sizeof(SaveArgs),
    .run = save,
};

typedef struct LoadArgs {
    Text world;
    const Message *data;
    Integer offset;
    Truth more;
    Truth replace;
    Text lifetime;
} LoadArgs;

static bool load(Call *call, void *arguments, Error *err) {
    const LoadArgs *args = arguments;
    Placement placement;
    Text part, file;
    if (!message_text(args->data, &part)) {
        return FAIL(err, ECSD_BAD_REQUEST, "'data' must be a bin, got %s",
                    message_summary(args->data).text);
    }
    if (!placement_resolve(call, args->world, args->lifetime, args->replace.value, &placement,
                           err) ||
        !upload_add(call, part, args->offset.value, args->more.value, &file, err)) {
        return false;
    }
    if (args->more.value) {
        return true;
    }
    Image image;
    if (!host_read_saved(call->host, file, &image, err)) {
        err->code = err->code == ECSD_STORAGE ? ECSD_BAD_VALUE : err->code;
        return false;
    }
    if (!placement_put(call, &placement, image, err)) {
        return false;
    }
    call_return_world(call);
    return true;
}

const Command COMMAND_LOAD = {
    .name = COMMAND_NAME("load"),
    .summary = "Make a world from what `save` gave, or from a file of a data directory.",
    .returns = "as describe_world; nil if there is more to come",
    .flags = COMMAND_WRITES | COMMAND_GROWS | COMMAND_ADMIN,
    .params =
        PARAMS(WORLD_PARAM,
               PARAM(LoadArgs, data, PARAM_ANY, REQUIRED, "A bin: the file, or its next part."),
               PARAM(LoadArgs, offset, PARAM_INTEGER, OPTIONAL,
                     "The bytes that this connection's earlier parts had. Default: 0."),
               PARAM(LoadArgs, more, PARAM_BOOL, OPTIONAL, "Whether another part follows."),
               PARAM(LoadArgs, replace, PARAM_BOOL, OPTIONAL, "Replace the world if it exists."),
               PARAM(LoadArgs, lifetime, PARAM_TEXT, OPTIONAL,
                     "As for create_world, if the world is new.")),
    .args_bytes = sizeof(LoadArgs),
    .run = load,
};
