#include "tests/support/writer.h"

static int append(void *bytes, const char *data, size_t size) {
    g_byte_array_append(bytes, (const guint8 *)data, (guint)size);
    return 0;
}

Writer writer_new(void) {
    return (Writer){g_byte_array_new(), append};
}

void writer_free(Writer *writer) {
    g_byte_array_unref(writer->data);
}

Text writer_text(const Writer *writer) {
    const GByteArray *bytes = writer->data;
    return (Text){(const char *)bytes->data, bytes->len};
}

// These forms have a 32-bit count, which is raised in place.
static Container begin(Writer *writer, uint8_t marker) {
    Container container = {writer, writer_text(writer).size + 1, 0};
    append(writer->data, (const char *)(uint8_t[]){marker, 0, 0, 0, 0}, 5);
    return container;
}

Container begin_map(Writer *writer) {
    return begin(writer, 0xdf);
}

Container begin_list(Writer *writer) {
    return begin(writer, 0xdd);
}

Writer *next_item(Container *list) {
    list->count++;
    uint32_t count = GUINT32_TO_BE(list->count);
    memcpy(((GByteArray *)list->writer->data)->data + list->offset, &count, sizeof count);
    return list->writer;
}

Writer *next_entry(Container *map, const char *key) {
    pack_string(next_item(map), key);
    return map->writer;
}
