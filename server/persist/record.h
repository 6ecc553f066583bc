// The format of a world file: a header, then checksummed records. The first record is a snapshot,
// and the rest are the log of the commands since. `save` sends such a file, with no log.
// docs/storage.md has the layout, byte for byte.
#ifndef ECSD_PERSIST_RECORD_H
#define ECSD_PERSIST_RECORD_H

#include "server/base/outbox.h"
#include "server/base/text.h"

#define FILE_VERSION 1

typedef struct FileHeader {
    char magic[8];
    uint32_t version;
    uint32_t salt; // so that no record of another file passes for one of this
} FileHeader;

typedef struct RecordHeader {
    uint64_t body_bytes;
    uint64_t synced; // the file was on the disk up to this offset when the record was written
    uint64_t body_hash;
    uint64_t header_hash; // of the three above, seeded with the salt and the record's offset
} RecordHeader;

#define SNAPSHOT_BODY_OFFSET (sizeof(FileHeader) + sizeof(RecordHeader))

// Bytes to be written, in order. Borrowed; any thread may read them.
typedef struct Body {
    const Segment *segments;
    size_t count;
    size_t bytes;
} Body;

// Dies with the next change to the outbox.
Body body_of(Outbox *outbox);

// Whether it starts as a world file does.
bool file_is_world_file(Text file);

FileHeader file_header(uint32_t salt);
RecordHeader record_header(uint32_t salt, uint64_t offset, uint64_t synced, Body body);

// Reads the records of a file that is in memory. Errors are `storage`, and start with the offset.
typedef struct RecordReader {
    Text file;
    uint32_t salt;
    size_t offset; // where the sound records read so far end
} RecordReader;

// Checks the header and the snapshot, and returns the snapshot's body.
bool records_open(RecordReader *reader, Text file, Text *snapshot, Error *err);

// Returns the next record's body, or false if no sound record follows.
bool records_next(RecordReader *reader, Text *body);

// Judges what follows the last sound record. Unsynced pages reach the disk in any order, so it is
// only a torn tail unless a later record says that it had been synced. *is_torn is false if it is
// just the zeros of reserved space.
bool records_check_tail(const RecordReader *reader, bool *is_torn, Error *err);

#endif
