#include "client/cli/kept.h"

#include <glib.h>

#include "client/cli/terminal.h"

static int append(void *bytes, const char *more, size_t size) {
    require_memory(msgpack_sbuffer_write(bytes, more, size) == 0);
    return 0;
}

msgpack_packer kept_packer(Kept *kept) {
    return (msgpack_packer){&kept->bytes, append};
}

const msgpack_object *kept_value(Kept *kept) {
    require_memory(msgpack_unpack_next(&kept->unpacked, kept->bytes.data, kept->bytes.size, NULL) ==
                   MSGPACK_UNPACK_SUCCESS);
    return &kept->unpacked.data;
}

const msgpack_object *kept_copy(Kept *kept, const msgpack_object *value) {
    if (!value) {
        return NULL;
    }
    msgpack_packer packer = kept_packer(kept);
    msgpack_pack_object(&packer, *value);
    return kept_value(kept);
}

char *kept_string(const msgpack_object *text) {
    return g_strndup(result_text(text).size > 0 ? result_text(text).ptr : "",
                     result_text(text).size);
}

void kept_free(Kept *kept) {
    msgpack_unpacked_destroy(&kept->unpacked);
    msgpack_sbuffer_destroy(&kept->bytes);
    *kept = (Kept){0};
}
