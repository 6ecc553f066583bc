#include "client/cli/arguments.h"

#include <errno.h>
#include <stdio.h>

#include "client/cli/help.h"
#include "client/cli/terminal.h"
#include "proto/rpc.h"
#include "proto/trim.h"

typedef struct Argument {
    const char *key;
    const char *entry; // in key.entry=value; else NULL
    const char *value;
    size_t size;
    char *contents; // of a file, if `value` points into one
} Argument;

// Drops what an editor adds around a file's text: a BOM and the last line end.
static bool read_file(const char *path, Argument *argument) {
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "r");
    JsonText text = {0};
    char block[16 << 10];
    while (file && !feof(file) && !ferror(file)) {
        json_append(&text, block, fread(block, 1, sizeof block, file));
        require_memory(!text.out_of_memory);
    }
    bool ok = (file && !ferror(file)) || complain("cannot read %s: %s", path, strerror(errno));
    if (file && file != stdin) {
        fclose(file);
    }
    size_t size = text.buffer.size;
    const char *start = size > 0 ? text.buffer.data : "";
    trim_bom(&start, &size);
    while (size > 0 && (start[size - 1] == '\n' || start[size - 1] == '\r')) {
        size--;
    }
    *argument = (Argument){argument->key, argument->entry, start, size, text.buffer.data};
    return ok;
}

static bool parse_word(char *word, Argument *argument) {
    char *sign = word + strcspn(word, "=@");
    if (*sign == '\0' || sign == word) {
        return complain("expected key=value, but got '%s'", word);
    }
    bool in_file = *sign == '@';
    *sign = '\0';
    char *entry = word;
    const char *key = strsep(&entry, ".");
    *argument = (Argument){key, entry, sign + 1, strlen(sign + 1), NULL};
    return !in_file || read_file(sign + 1, argument);
}

// Packs the text as JSON if it is JSON, and otherwise packs nothing.
static bool try_json(Kept *out, const char *text, size_t size, JsonError *err) {
    size_t packed_bytes = out->bytes.size;
    msgpack_packer packer = kept_packer(out);
    bool is_json = json_read(text, size, &packer, err);
    out->bytes.size = is_json ? out->bytes.size : packed_bytes;
    return is_json;
}

static void pack_text(Kept *out, const char *text, size_t size) {
    msgpack_packer packer = kept_packer(out);
    msgpack_pack_str_with_body(&packer, text, size);
}

// a,b,c: each item is JSON, or else text.
static void pack_short_list(Kept *out, const char *text, size_t size) {
    size_t count = size > 0;
    for (size_t i = 0; i < size; i++) {
        count += text[i] == ',';
    }
    msgpack_packer packer = kept_packer(out);
    msgpack_pack_array(&packer, count);
    for (const char *end = text + size; count > 0; count--) {
        const char *item = text;
        const char *comma = memchr(item, ',', (size_t)(end - item));
        size_t item_bytes = (size_t)((comma ? comma : end) - item);
        text = comma ? comma + 1 : end;
        trim_space(&item, &item_bytes);
        if (!try_json(out, item, item_bytes, &(JsonError){0})) {
            pack_text(out, item, item_bytes);
        }
    }
}

// `type` is the parameter's, from `describe`; NULL for an entry of a map.
static bool pack_value(Kept *out, const Argument *argument, const EcsdValue *type) {
    const char *text = argument->value;
    size_t size = argument->size;
    trim_space(&text, &size);
    bool is_quoted = size > 0 && *text == '"';
    bool opens = size > 0 && (*text == '[' || *text == '{');
    bool wants_list = ecsd_text_is(type, "list") || ecsd_text_is(type, "entities");
    JsonError err = {0};
    if (wants_list && !opens) {
        pack_short_list(out, text, size);
    } else if ((ecsd_text_is(type, "text") && !is_quoted) || !try_json(out, text, size, &err)) {
        bool wants_map = ecsd_text_is(type, "map") || (opens && ecsd_text_is(type, "match"));
        if (wants_list || wants_map) {
            return complain("%s: bad JSON at line %zu, column %zu: %s", argument->key, err.line,
                            err.column, err.reason);
        }
        pack_text(out, argument->value, argument->size);
    }
    return true;
}

static int compare_arguments(const void *first, const void *second) {
    const Argument *a = first, *b = second;
    int order = strcmp(a->key, b->key);
    return order ? order : strcmp(a->entry ? a->entry : "", b->entry ? b->entry : "");
}

// How many of the sorted arguments share the first one's key.
static size_t group_size(const Argument *arguments, size_t count) {
    size_t size = 1;
    while (size < count && strcmp(arguments[size].key, arguments->key) == 0) {
        size++;
    }
    return size;
}

static bool pack_group(Kept *out, const EcsdValue *method, const Argument *group, size_t size) {
    msgpack_packer packer = kept_packer(out);
    pack_string(&packer, group->key);
    if (size == 1 && !group->entry) {
        const EcsdValue *parameter = help_find(ecsd_get(method, "params"), group->key);
        return pack_value(out, group, ecsd_get(parameter, "type"));
    }
    msgpack_pack_map(&packer, size);
    for (size_t i = 0; i < size; i++) {
        if (!group[i].entry || (i > 0 && compare_arguments(&group[i - 1], &group[i]) == 0)) {
            return complain("%s%s%s is given twice", group->key, group[i].entry ? "." : "",
                            group[i].entry ? group[i].entry : "");
        }
        pack_string(&packer, group[i].entry);
        pack_value(out, &group[i], NULL);
    }
    return true;
}

static bool pack_all(Kept *out, const EcsdValue *method, Argument *arguments, size_t count) {
    qsort(arguments, count, sizeof *arguments, compare_arguments);
    size_t key_count = 0;
    for (size_t i = 0; i < count; i += group_size(arguments + i, count - i)) {
        key_count++;
    }
    msgpack_packer packer = kept_packer(out);
    msgpack_pack_map(&packer, key_count);
    for (size_t i = 0, size; i < count; i += size) {
        size = group_size(arguments + i, count - i);
        if (!pack_group(out, method, arguments + i, size)) {
            return false;
        }
    }
    return true;
}

bool arguments_pack(const EcsdValue *method, char **words, size_t word_count, Kept *parameters) {
    Argument *arguments = calloc(word_count + 1, sizeof *arguments);
    require_memory(arguments != NULL);
    bool ok = true;
    for (size_t i = 0; ok && i < word_count; i++) {
        ok = parse_word(words[i], &arguments[i]);
    }
    ok = ok && pack_all(parameters, method, arguments, word_count);
    for (size_t i = 0; i < word_count; i++) {
        free(arguments[i].contents);
    }
    free(arguments);
    return ok;
}
