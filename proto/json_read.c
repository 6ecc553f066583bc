// cJSON checks the structure and decodes the strings, but it rounds integers to doubles and does
// not say how long a string with a NUL is. Its tree is in document order, so a cursor walks the
// text beside it and takes those two facts from each token.
#include "proto/json.h"

#include <cJSON.h>
#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <locale.h>
#include <math.h>
#include <string.h>

#include "proto/frame.h"
#include "proto/trim.h"

typedef struct Reader {
    const char *at; // in a terminated copy of the text; after a failure, where it is
    msgpack_packer *packer;
    const char *reason;
} Reader;

static bool refuse(Reader *reader, const char *reason) {
    reader->reason = reason;
    return false;
}

static bool packed(Reader *reader, int status) {
    return status == 0 || refuse(reader, "out of memory");
}

static bool pack_text(Reader *reader, const char *decoded) {
    size_t size = strlen(decoded);
    for (reader->at = strchr(reader->at, '"') + 1; *reader->at != '"'; reader->at++) {
        if (*reader->at != '\\' || *++reader->at != 'u') {
            continue;
        }
        // cJSON would read bad digits as a NUL.
        for (int digit = 1; digit <= 4; digit++) {
            if (!isxdigit((unsigned char)reader->at[digit])) {
                return refuse(reader, "\\u needs four hexadecimal digits");
            }
        }
        if (strncmp(reader->at, "u0000", 5) == 0) {
            size += 1 + strlen(decoded + size + 1);
        }
    }
    reader->at++;
    return packed(reader, msgpack_pack_str_with_body(reader->packer, decoded, size));
}

static bool pack_number(Reader *reader, double rounded) {
    const char *token = reader->at = strpbrk(reader->at, "-0123456789");
    if (isinf(rounded)) {
        return refuse(reader, "the number is too large for a float64");
    }
    size_t size = strspn(token, "+-.0123456789Ee");
    reader->at += size;
    if (strspn(token, "-0123456789") == size) {
        errno = 0;
        int64_t negative = *token == '-' ? strtoll(token, NULL, 10) : 0;
        uint64_t positive = *token == '-' ? 0 : strtoull(token, NULL, 10);
        if (errno == 0) {
            return packed(reader, negative ? msgpack_pack_int64(reader->packer, negative)
                                           : msgpack_pack_uint64(reader->packer, positive));
        }
    }
    return packed(reader, msgpack_pack_double(reader->packer, rounded));
}

static bool pack_item(Reader *reader, const cJSON *item, int depth);

static bool pack_container(Reader *reader, const cJSON *container, int depth) {
    bool is_map = cJSON_IsObject(container);
    reader->at = strpbrk(reader->at, "[{");
    if (depth == FRAME_MAX_DEPTH) {
        return refuse(reader, "lists and maps are nested more than 32 deep");
    }
    reader->at++;
    size_t size = (size_t)cJSON_GetArraySize(container);
    bool ok = packed(reader, is_map ? msgpack_pack_map(reader->packer, size)
                                    : msgpack_pack_array(reader->packer, size));
    for (const cJSON *item = container->child; ok && item; item = item->next) {
        ok = (!is_map || pack_text(reader, item->string)) && pack_item(reader, item, depth + 1);
    }
    return ok;
}

static bool pack_item(Reader *reader, const cJSON *item, int depth) {
    switch (item->type) {
    case cJSON_NULL:
        return packed(reader, msgpack_pack_nil(reader->packer));
    case cJSON_False:
        return packed(reader, msgpack_pack_false(reader->packer));
    case cJSON_True:
        return packed(reader, msgpack_pack_true(reader->packer));
    case cJSON_Number:
        return pack_number(reader, item->valuedouble);
    case cJSON_String:
        return pack_text(reader, item->valuestring);
    default:
        return pack_container(reader, item, depth);
    }
}

static bool check_encoding(Reader *reader, char *text, size_t size) {
    if (strlen(text) < size) {
        reader->at += strlen(text);
        return refuse(reader, "a NUL byte; JSON must be UTF-8, not UTF-16");
    }
    iconv_t decoder = iconv_open("UTF-32LE", "UTF-8");
    if (decoder == (iconv_t)-1) {
        return refuse(reader, "the C library cannot decode UTF-8");
    }
    char characters[4096];
    char *out;
    size_t room;
    do {
        out = characters;
        room = sizeof characters;
    } while (iconv(decoder, &text, &size, &out, &room) == (size_t)-1 && errno == E2BIG);
    iconv_close(decoder);
    if (size > 0) {
        reader->at = text;
        return refuse(reader, "the text is not UTF-8");
    }
    return true;
}

static bool pack_document(Reader *reader) {
    const char *end = reader->at;
    cJSON *root = cJSON_ParseWithOpts(reader->at, &end, false);
    end += strspn(end, " \t\r\n");
    bool ok;
    if (root && *end == '\0') {
        ok = pack_item(reader, root, 0);
    } else {
        reader->at = end;
        ok = refuse(reader, root   ? "more text follows the value"
                            : *end ? "unexpected text"
                                   : "the text ends too soon");
    }
    cJSON_Delete(root);
    return ok;
}

JsonError json_locate(const char *text, const char *place) {
    JsonError err = {NULL, 1, 1};
    for (; text < place; text++) {
        bool continues_character = (*text & 0xc0) == 0x80;
        err.line += *text == '\n';
        err.column = *text == '\n' ? 1 : err.column + !continues_character;
    }
    return err;
}

bool json_read(const char *text, size_t size, msgpack_packer *packer, JsonError *err) {
    trim_bom(&text, &size);
    char *copy = malloc(size + 1);
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    bool ok = copy && plain;
    *err = (JsonError){"out of memory", 1, 1};
    if (ok) {
        memcpy(copy, text, size);
        copy[size] = '\0';
        Reader reader = {.at = copy, .packer = packer};
        locale_t previous = uselocale(plain);
        ok = check_encoding(&reader, copy, size) && pack_document(&reader);
        uselocale(previous);
        if (!ok) {
            *err = json_locate(copy, reader.at);
            err->reason = reader.reason;
        }
    }
    if (plain) {
        freelocale(plain);
    }
    free(copy);
    return ok;
}
