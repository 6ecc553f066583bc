#include "server/command/parts.h"

#include <inttypes.h>

#include "server/base/limits.h"
#include "server/command/session.h"

#define PART_BYTES MIB

static void hold_download(void *data, size_t bytes, Hold hold) {
    (void)bytes;
    if (hold == RELEASE) {
        outbox_free(((Download *)data)->bytes);
    }
}

Download *download_new(Call *call, Outbox *bytes) {
    Download *download = arena_allocate_holder(call->arena, sizeof *download, hold_download);
    *download = (Download){.bytes = bytes, .total = outbox_bytes(bytes)};
    return download;
}

static void produce_up_to(Download *download, size_t bytes) {
    while (download->produce != NULL && download->done < download->total &&
           outbox_bytes(download->bytes) < bytes) {
        download->produce(download);
    }
}

static void send_data(Call *call, Download *download, size_t bytes, bool as_text) {
    pack_string(&call->outbox->packer, "data");
    (as_text ? msgpack_pack_str : msgpack_pack_bin)(&call->outbox->packer, bytes);
    outbox_move(call->outbox, download->bytes, bytes);
    download->sent_bytes += bytes;
}

static bool is_finished(const Download *download) {
    return download->done == download->total && outbox_bytes(download->bytes) == 0;
}

static bool send_parts(Call *call, void *state, Error *err) {
    (void)err;
    Download *download = state;
    msgpack_packer *packer = &call->outbox->packer;
    // One part a turn, since making it may take milliseconds.
    produce_up_to(download, PART_BYTES);
    size_t bytes = MIN(outbox_bytes(download->bytes), PART_BYTES);
    download->done += download->produce == NULL ? bytes : 0;
    rpc_begin_notification(packer, "part");
    msgpack_pack_map(packer, 4);
    pack_number_entry(packer, "request", call->msgid);
    pack_number_entry(packer, "done", download->done);
    pack_number_entry(packer, "total", download->total);
    send_data(call, download, bytes, false);
    if (is_finished(download)) {
        msgpack_pack_map(call_result(call), 1);
        pack_number_entry(packer, "bytes", download->sent_bytes);
    } else {
        call_continue(call, send_parts, download);
    }
    return true;
}

static bool send_whole(Call *call, void *state, Error *err) {
    Download *download = state;
    produce_up_to(download, outbox_bytes(download->bytes) + PART_BYTES);
    size_t bytes = outbox_bytes(download->bytes);
    if (bytes > LIMIT_FRAME_BYTES - KIB) {
        return FAIL(err, ECSD_LIMIT, "a message has at most %zu bytes; pass 'stream'",
                    LIMIT_FRAME_BYTES);
    }
    if (download->produce != NULL && download->done < download->total) {
        call_continue(call, send_whole, download);
        return pool_admit(&call->host->pool, DEMAND_SCRATCH, PART_BYTES, err);
    }
    msgpack_pack_map(call_result(call), 2);
    pack_number_entry(call_result(call), "bytes", bytes);
    send_data(call, download, bytes, download->is_text);
    return true;
}

bool download_send(Call *call, Download *download, Error *err) {
    return download->is_streamed
               ? call_check_notifiable(call, "'stream'", err) && send_parts(call, download, err)
               : send_whole(call, download, err);
}

bool upload_add(Call *call, Text part, uint64_t offset, bool has_more, Text *whole, Error *err) {
    Upload *upload = &call->session->upload;
    Pool *pool = &call->host->pool;
    *whole = (Text){0};
    if (offset == 0) {
        upload_clear(upload);
    } else if (offset != upload->bytes) {
        return FAIL(err, ECSD_BAD_REQUEST,
                    "this part is for offset %" PRIu64 ", but this connection has sent %zu bytes",
                    offset, upload->bytes);
    }
    if (offset == 0 && !has_more) {
        *whole = part;
        return true;
    }
    size_t bytes = upload->bytes + part.size;
    bool grows = upload->block == NULL || upload->block->bytes < bytes;
    if (grows && !pool_admit(pool, DEMAND_GROWTH, 2 * bytes, err)) {
        upload_clear(upload);
        return false;
    }
    char *data = block_reserve(pool, &upload->block, bytes, NULL);
    memcpy(data + upload->bytes, part.data, part.size);
    upload->bytes = bytes;
    if (!has_more) {
        arena_take(call->arena, block_retain(upload->block));
        *whole = (Text){data, bytes};
        upload_clear(upload);
    }
    return true;
}
