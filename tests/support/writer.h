// A Writer builds MessagePack for a test without knowing the sizes of its containers in advance.
#ifndef ECSD_TESTS_WRITER_H
#define ECSD_TESTS_WRITER_H

#include <glib.h>

#include "server/base/message.h"

// The packer appends to a GByteArray.
typedef msgpack_packer Writer;

Writer writer_new(void);
void writer_free(Writer *writer);
Text writer_text(const Writer *writer);

// A map or a list that is still growing.
typedef struct Container {
    Writer *writer;
    size_t offset;
    uint32_t count;
} Container;

Container begin_map(Writer *writer);
Container begin_list(Writer *writer);

// Each returns where to pack the next value.
Writer *next_item(Container *list);
Writer *next_entry(Container *map, const char *key);

#endif
