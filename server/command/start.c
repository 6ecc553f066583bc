#include "server/command/start.h"

#include "server/base/limits.h"
#include "server/base/message_edit.h"
#include "server/command/durable.h"
#include "server/command/session.h"

static bool put_file(Host *host, Text file, Error *err) {
    bool is_saved = file_is_world_file(file);
    Message method = message_of_text(is_saved ? TEXT("load") : TEXT("import"));
    msgpack_object_kv param = {message_of_text(is_saved ? TEXT("data") : TEXT("scene")),
                               message_of_bin(file.data, file.size)};
    Session session;
    session_open(&session, host, true);
    Call call = {host, &session, &session.outbox, .arena = host->arena};
    bool succeeded = call_dispatch(&call, &method, (Map){&param, 1}, err);
    arena_reset(host->arena);
    session_close(&session);
    return succeeded;
}

bool host_start_from(Host *host, const char *path, Error *err) {
    g_autofree char *contents = NULL;
    g_autoptr(GError) problem = NULL;
    gsize bytes = 0;
    if (!g_file_get_contents(path, &contents, &bytes, &problem)) {
        return FAIL(err, ECSD_BAD_VALUE, "--load: %s", problem->message);
    }
    if (bytes > LIMIT_FRAME_BYTES) {
        return FAIL(err, ECSD_LIMIT, "--load takes up to %zu bytes; use `ecsctl load`",
                    LIMIT_FRAME_BYTES);
    }
    if (host_default_is_used(host)) {
        error_set(
            err, ECSD_ALREADY_EXISTS,
            "%s is not loaded, because the data directory has a world 'default'; replace it with "
            "ecsctl, or start with --memory",
            path);
        data_dir_warn(&host->data_dir, err);
        return true;
    }
    if (!put_file(host, (Text){contents, bytes}, err)) {
        error_prepend(err, "%s: ", path);
        return false;
    }
    host_finish_storing(host);
    return true;
}
