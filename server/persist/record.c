#include "server/persist/record.h"

#include <xxhash.h>

#include "server/base/check.h"

#define MAGIC                                                                                      \
    "\x89"                                                                                         \
    "ecsd\r\n\x1a"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "headers are written as they lie");

Body body_of(Outbox *outbox) {
    Body body = {.bytes = outbox_bytes(outbox)};
    body.segments = outbox_segments(outbox, &body.count);
    return body;
}

bool file_is_world_file(Text file) {
    return file.size >= strlen(MAGIC) && memcmp(file.data, MAGIC, strlen(MAGIC)) == 0;
}

FileHeader file_header(uint32_t salt) {
    FileHeader header = {.version = FILE_VERSION, .salt = salt};
    memcpy(header.magic, MAGIC, sizeof header.magic);
    return header;
}

static uint64_t hash_header(const RecordHeader *header, uint32_t salt, uint64_t offset) {
    return XXH3_64bits_withSeed(header, offsetof(RecordHeader, header_hash),
                                ((uint64_t)salt << 32) + offset);
}

static uint64_t hash_body(Body body) {
    XXH3_state_t *state = XXH3_createState();
    check_allocated(state != NULL);
    XXH3_64bits_reset(state);
    for (size_t i = 0; i < body.count; i++) {
        XXH3_64bits_update(state, body.segments[i].data, body.segments[i].bytes);
    }
    uint64_t hash = XXH3_64bits_digest(state);
    XXH3_freeState(state);
    return hash;
}

RecordHeader record_header(uint32_t salt, uint64_t offset, uint64_t synced, Body body) {
    RecordHeader header = {body.bytes, synced, hash_body(body), 0};
    header.header_hash = hash_header(&header, salt, offset);
    return header;
}

static bool has_room_for_header(const RecordReader *reader, size_t offset) {
    return reader->file.size - offset >= sizeof(RecordHeader);
}

static RecordHeader header_at(const RecordReader *reader, size_t offset) {
    RecordHeader header;
    memcpy(&header, reader->file.data + offset, sizeof header);
    return header;
}

// Returns what is wrong with the next record, or NULL having moved past it.
static const char *read_record(RecordReader *reader, Text *body) {
    if (!has_room_for_header(reader, reader->offset)) {
        return "is cut short";
    }
    RecordHeader header = header_at(reader, reader->offset);
    size_t start = reader->offset + sizeof header;
    if (header.header_hash != hash_header(&header, reader->salt, reader->offset)) {
        return "has a damaged header";
    }
    if (header.body_bytes > reader->file.size - start) {
        return "is cut short";
    }
    *body = (Text){reader->file.data + start, header.body_bytes};
    if (header.body_hash != XXH3_64bits(body->data, body->size)) {
        return "fails its checksum";
    }
    reader->offset = start + body->size;
    return NULL;
}

bool records_open(RecordReader *reader, Text file, Text *snapshot, Error *err) {
    FileHeader header;
    if (file.size < sizeof header) {
        return FAIL(err, ECSD_STORAGE, "at offset %zu: the file is cut short", file.size);
    }
    memcpy(&header, file.data, sizeof header);
    if (!file_is_world_file(file)) {
        return FAIL(err, ECSD_STORAGE, "at offset 0: this is not an ecsd world file");
    }
    if (header.version != FILE_VERSION) {
        return FAIL(
            err, ECSD_STORAGE,
            "at offset %zu: the file has format version %u, and this ecsd reads version %d%s",
            offsetof(FileHeader, version), header.version, FILE_VERSION,
            header.version > FILE_VERSION ? "; it needs a newer ecsd" : "");
    }
    *reader = (RecordReader){file, header.salt, sizeof header};
    const char *fault = read_record(reader, snapshot);
    return fault == NULL ||
           FAIL(err, ECSD_STORAGE, "at offset %zu: the snapshot %s (the file has %zu bytes)",
                reader->offset, fault, file.size);
}

bool records_next(RecordReader *reader, Text *body) {
    return read_record(reader, body) == NULL;
}

bool records_check_tail(const RecordReader *reader, bool *is_torn, Error *err) {
    const char *tail = reader->file.data + reader->offset;
    size_t tail_bytes = reader->file.size - reader->offset;
    *is_torn = tail_bytes > 0 && (tail[0] != 0 || memcmp(tail, tail + 1, tail_bytes - 1) != 0);
    for (size_t offset = reader->offset; *is_torn && has_room_for_header(reader, offset);
         offset++) {
        RecordHeader header = header_at(reader, offset);
        if (header.synced > reader->offset && header.synced <= offset &&
            header.header_hash == hash_header(&header, reader->salt, offset)) {
            return FAIL(err, ECSD_STORAGE, "at offset %zu: a log record that had been synced %s",
                        reader->offset,
                        read_record(&(RecordReader){reader->file, reader->salt, reader->offset},
                                    &(Text){0}));
        }
    }
    return true;
}
