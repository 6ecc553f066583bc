// A scene's text as messages, and a message's place in that text.
#include "server/persist/scene.h"

#include <inttypes.h>

#include "proto/frame.h"
#include "proto/json.h"
#include "proto/trim.h"
#include "server/base/limits.h"

// What parsing takes for each value, at its peak.
#define BYTES_PER_VALUE 112

static const Params SCENE_PARAMS = PARAMS(
    PARAM_AT("scene", offsetof(Scene, version), PARAM_ANY, OPTIONAL, ""),
    PARAM(Scene, tick, PARAM_INTEGER, OPTIONAL, ""),
    PARAM(Scene, seed, PARAM_INTEGER, OPTIONAL, ""),
    PARAM(Scene, id_range, PARAM_ANY, OPTIONAL, ""),
    PARAM(Scene, components, PARAM_ANY, OPTIONAL, ""),
    PARAM(Scene, indexes, PARAM_ANY, OPTIONAL, ""), PARAM(Scene, globals, PARAM_ANY, OPTIONAL, ""),
    PARAM(Scene, systems, PARAM_ANY, OPTIONAL, ""),
    PARAM(Scene, entities, PARAM_ANY, OPTIONAL, ""));

static bool parse_json(Scene *scene, Pool *pool, Error *err) {
    Text json = scene->json;
    size_t values = 1;
    for (size_t i = 0; i < json.size; i++) {
        values += json.data[i] == ',' || json.data[i] == '[' || json.data[i] == '{';
    }
    JsonError fault;
    if (!pool_admit(pool, DEMAND_SCRATCH, values * BYTES_PER_VALUE + 3 * json.size, err)) {
        return false;
    }
    if (!json_read(json.data, json.size, packed_packer(&scene->packed), &fault)) {
        error_set(err, ECSD_BAD_VALUE, "the scene is not JSON: line %zu, column %zu: %s",
                  fault.line, fault.column, fault.reason);
        err->line = (uint32_t)fault.line;
        err->column = (uint32_t)fault.column;
        return false;
    }
    scene->root = packed_message(&scene->packed);
    return true;
}

static bool check_version(Scene *scene, Error *err) {
    const Message *version = result_find(&scene->root, "scene");
    uint64_t number = 0;
    if (version == NULL || (message_unsigned(version, &number) && number == SCENE_VERSION)) {
        return true;
    }
    error_set(err, ECSD_BAD_VALUE, "this ecsd reads scenes of version %d, got %s%s", SCENE_VERSION,
              message_summary(version).text,
              number > SCENE_VERSION ? "; it needs a newer ecsd" : "");
    return scene_blame(scene, version);
}

bool scene_parse(Scene *scene, Pool *pool, const Message *source, Error *err) {
    scene->root = *source;
    if (message_text(source, &scene->json) && !parse_json(scene, pool, err)) {
        return false;
    }
    return check_version(scene, err) &&
           (params_decode_message(&SCENE_PARAMS, &scene->root, "a scene", scene, err) ||
            scene_blame(scene, &scene->root)) &&
           (scene->tick.value <= LIMIT_TICK ||
            FAIL(err, ECSD_LIMIT, "a scene's 'tick' is at most %" PRIu64, LIMIT_TICK));
}

bool scene_list(Scene *scene, const Message *value, List *list, Error *err) {
    *list = (List){0};
    if (value == NULL || value->type == MSGPACK_OBJECT_NIL || message_list(value, list)) {
        return true;
    }
    error_set(err, ECSD_BAD_VALUE, "expected a list, got %s", message_summary(value).text);
    return scene_blame(scene, value);
}

static bool read_escape(Scene *scene, Arena *arena, const Message *base64, Message *plain,
                        Error *err) {
    Text text = {0};
    message_text(base64, &text);
    guchar *bytes = arena_allocate(arena, text.size + 3);
    size_t size = g_base64_decode_step(text.data, text.size, bytes, &(gint){0}, &(guint){0});
    FrameScanner scanner;
    frame_scanner_reset(&scanner);
    if (frame_scan_value(&scanner, bytes, size, &(FrameLimits){size, size}) != FRAME_COMPLETE ||
        scanner.bytes != size) {
        error_set(err, ECSD_BAD_VALUE, "expected one MessagePack value, in base64");
        return scene_blame(scene, base64);
    }
    *plain = packed_unpack(&scene->packed, (Text){(const char *)bytes, size});
    return true;
}

bool scene_unescape(Scene *scene, Arena *arena, const Message *value, Message *plain, Error *err) {
    bool sound = true;
    *plain = *value;
    if (value->type == MSGPACK_OBJECT_ARRAY) {
        plain->via.array.ptr = ARENA_NEW(arena, Message, value->via.array.size);
        for (size_t i = 0; sound && i < value->via.array.size; i++) {
            sound = scene_unescape(scene, arena, &value->via.array.ptr[i], &plain->via.array.ptr[i],
                                   err);
        }
    } else if (value->type == MSGPACK_OBJECT_MAP) {
        const msgpack_object_kv *entries = value->via.map.ptr;
        if (value->via.map.size == 1 && result_text_is(&entries->key, SCENE_ESCAPE)) {
            return read_escape(scene, arena, &entries->val, plain, err);
        }
        plain->via.map.ptr = ARENA_NEW(arena, msgpack_object_kv, value->via.map.size);
        for (size_t i = 0; sound && i < value->via.map.size; i++) {
            plain->via.map.ptr[i].key = entries[i].key;
            sound = scene_unescape(scene, arena, &entries[i].val, &plain->via.map.ptr[i].val, err);
        }
    }
    return sound;
}

// A walk in the order of the text, to the culprit.
typedef struct Search {
    const Message *culprit;
    size_t passed; // keys and values
    GString *path; // built backwards, once it is found
} Search;

static bool search_in(Search *search, const Message *value) {
    if (value == search->culprit) {
        return true;
    }
    search->passed++;
    for (size_t i = 0; value->type == MSGPACK_OBJECT_ARRAY && i < value->via.array.size; i++) {
        if (search_in(search, &value->via.array.ptr[i])) {
            g_autofree char *step = g_strdup_printf("[%zu]", i);
            g_string_prepend(search->path, step);
            return true;
        }
    }
    for (size_t i = 0; value->type == MSGPACK_OBJECT_MAP && i < value->via.map.size; i++) {
        Text key = TEXT("?");
        search->passed++;
        if (search_in(search, &value->via.map.ptr[i].val)) {
            message_text(&value->via.map.ptr[i].key, &key);
            g_autofree char *step = g_strdup_printf(".%.*s", TEXT_ARGS(key));
            g_string_prepend(search->path, step);
            return true;
        }
    }
    return false;
}

static bool is_among(char byte, const char *bytes) {
    return strchr(bytes, byte) != NULL;
}

// Where the key or value starts that has `passed` others before it. The text is valid JSON.
static const char *find_token(Text json, size_t passed) {
    static const char BETWEEN[] = " \t\r\n,:]}";
    for (const char *at = json.data;; passed--) {
        while (is_among(*at, BETWEEN)) {
            at++;
        }
        if (passed == 0) {
            return at;
        }
        if (*at == '"') {
            for (at++; *at != '"'; at++) {
                at += *at == '\\';
            }
        } else if (!is_among(*at, "[{")) {
            while (!is_among(at[1], BETWEEN)) {
                at++;
            }
        }
        at++;
    }
}

void scene_locate(const Scene *scene, Error *err) {
    g_autoptr(GString) path = g_string_new(NULL);
    Search search = {scene->culprit, 0, path};
    if (scene->culprit == NULL || !search_in(&search, &scene->root)) {
        return;
    }
    const char *shown = path->len > 0 ? path->str + (path->str[0] == '.') : "the scene";
    if (scene->json.data == NULL) {
        error_prepend(err, "%s: ", shown);
        return;
    }
    Text json = scene->json;
    trim_bom(&json.data, &json.size);
    JsonError place = json_locate(json.data, find_token(json, search.passed));
    err->line = (uint32_t)place.line;
    err->column = (uint32_t)place.column;
    error_prepend(err, "%s, on line %zu: ", shown, place.line);
}

void scene_clear(Scene *scene) {
    packed_clear(&scene->packed);
    g_clear_pointer(&scene->by_id, g_hash_table_destroy);
    g_clear_pointer(&scene->by_name, g_hash_table_destroy);
}
