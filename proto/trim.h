// Drops what editors and shells leave around text, by narrowing a run of bytes.
#ifndef ECSD_PROTO_TRIM_H
#define ECSD_PROTO_TRIM_H

#include <ctype.h>
#include <string.h>

static inline void trim_bom(const char **text, size_t *size) {
    static const char BOM[] = {'\xef', '\xbb', '\xbf'};
    if (*size >= sizeof BOM && memcmp(*text, BOM, sizeof BOM) == 0) {
        *text += sizeof BOM;
        *size -= sizeof BOM;
    }
}

static inline void trim_space(const char **text, size_t *size) {
    for (; *size > 0 && isspace((unsigned char)**text); --*size) {
        ++*text;
    }
    while (*size > 0 && isspace((unsigned char)(*text)[*size - 1])) {
        --*size;
    }
}

#endif
