#include "tests/fuzz/mutate.h"

#include <math.h>

#include "proto/frame.h"
#include "proto/json.h"
#include "server/base/check.h"
#include "server/base/message_edit.h"
#include "server/command/commands.h"

#define MOST_GROWTH_BYTES 32

typedef struct Mutation {
    GRand *random;
    msgpack_zone zone;
    GPtrArray *values; // of Message: all in the input, at any depth
    GPtrArray *spares; // likewise in the donor
} Mutation;

static size_t pick(Mutation *mutation, size_t count) {
    return g_rand_int(mutation->random) % count;
}

#define PICK(mutation, array) ((array)[pick(mutation, G_N_ELEMENTS(array))])

static void *allocate(Mutation *mutation, size_t bytes) {
    void *memory = msgpack_zone_malloc(&mutation->zone, bytes + 1);
    check_allocated(memory != NULL);
    return memory;
}

// A map's keys and values are its children in turn.
static Message *children(const Message *value, size_t *count) {
    *count = value->type == MSGPACK_OBJECT_ARRAY ? value->via.array.size
             : value->type == MSGPACK_OBJECT_MAP ? 2 * (size_t)value->via.map.size
                                                 : 0;
    return value->via.array.ptr;
}

static void collect(Message *value, GPtrArray *values) {
    g_ptr_array_add(values, value);
    size_t count = 0;
    Message *items = children(value, &count);
    for (size_t i = 0; i < count; i++) {
        collect(&items[i], values);
    }
}

// Unpacks an input as a list of its values.
static Message *unpack(Mutation *mutation, Form form, Text input) {
    Writer packed = writer_new();
    bool sound = true;
    if (form == FORM_JSON) {
        sound = json_read(input.data, input.size, &packed, &(JsonError){0});
    } else {
        pack_encoded(&packed, input);
    }
    size_t size = writer_text(&packed).size;
    sound = sound && size > 0;
    char *data = sound ? memcpy(allocate(mutation, size), writer_text(&packed).data, size) : NULL;
    writer_free(&packed);
    Message *items = allocate(mutation, (size + 1) * sizeof(Message));
    size_t count = 0;
    for (size_t offset = 0; sound && offset < size; count++) {
        FrameScanner scanner;
        frame_scanner_reset(&scanner);
        sound = frame_scan_value(&scanner, data + offset, size - offset,
                                 &(FrameLimits){size, size}) == FRAME_COMPLETE &&
                msgpack_unpack(data, size, &offset, &mutation->zone, &items[count]) > 0;
    }
    items[count] = message_of_list(items, count);
    return sound ? &items[count] : NULL;
}

// A copy that shares no container with the original, so that no value comes to contain itself.
static Message copy(Mutation *mutation, const Message *value) {
    Message result = *value;
    size_t count = 0;
    const Message *items = children(value, &count);
    if (count > 0) {
        result.via.array.ptr = allocate(mutation, count * sizeof(Message));
    }
    for (size_t i = 0; i < count; i++) {
        result.via.array.ptr[i] = copy(mutation, &items[i]);
    }
    return result;
}

static Message any_spare(Mutation *mutation) {
    return copy(mutation, mutation->spares->pdata[pick(mutation, mutation->spares->len)]);
}

static Message edge_value(Mutation *mutation) {
    static const uint64_t SIZES[] = {255,
                                     256,
                                     4095,
                                     4096,
                                     4097,
                                     65536,
                                     INT32_MAX,
                                     UINT32_MAX,
                                     (uint64_t)1 << 32,
                                     (uint64_t)1 << 53,
                                     INT64_MAX,
                                     UINT64_MAX};
    static const int64_t NEGATIVES[] = {-1, -129, INT32_MIN, INT64_MIN};
    static const double FLOATS[] = {-0.0, 0.5, 1e-320, 1e39, -1e308, 0x1p63, INFINITY, NAN};
    const Message values[] = {
        {.type = MSGPACK_OBJECT_NIL},
        {MSGPACK_OBJECT_BOOLEAN, {.boolean = pick(mutation, 2)}},
        {MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = pick(mutation, 3)}},
        {MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = pick(mutation, 24)}},
        {MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = PICK(mutation, SIZES)}},
        {MSGPACK_OBJECT_NEGATIVE_INTEGER, {.i64 = PICK(mutation, NEGATIVES)}},
        {MSGPACK_OBJECT_FLOAT64, {.f64 = PICK(mutation, FLOATS)}},
        {MSGPACK_OBJECT_BIN, {.bin = {8 * pick(mutation, 3), "\1\0\0\0\0\0\0\0\2\0\0\0\0\0\0"}}},
        {.type = pick(mutation, 2) ? MSGPACK_OBJECT_ARRAY : MSGPACK_OBJECT_MAP},
    };
    return PICK(mutation, values);
}

// The name of a method or a parameter.
static Message any_word(Mutation *mutation) {
    size_t count = 1;
    while (COMMANDS[count] != NULL) {
        count++;
    }
    const Command *command = COMMANDS[pick(mutation, count)];
    size_t index = pick(mutation, command->params.count + 1);
    return message_of_text(index < command->params.count ? command->params.items[index].name
                                                         : command->name);
}

static void change_text(Mutation *mutation, Message *value, Text text) {
    size_t room = text.size + MOST_GROWTH_BYTES;
    uint8_t *bytes = memcpy(allocate(mutation, room), text.data, text.size);
    value->via.str = (msgpack_object_str){LLVMFuzzerMutate(bytes, text.size, room), (char *)bytes};
}

// Drops an item or an entry, or inserts one from a container of the same kind.
static void change_container(Mutation *mutation, Message *value) {
    size_t width = value->type == MSGPACK_OBJECT_MAP ? 2 : 1;
    size_t count = 0, spare_count = 0;
    Message *items = children(value, &count);
    size_t at = width * pick(mutation, count / width + 1);
    if (at < count && pick(mutation, 3) == 0) {
        memmove(&items[at], &items[at + width], (count - at - width) * sizeof *items);
        value->via.array.size--;
        return;
    }
    Message spare = any_spare(mutation);
    for (int tries = 0; tries < 8 && spare.type != value->type; tries++) {
        spare = any_spare(mutation);
    }
    const Message *spares = children(&spare, &spare_count);
    const Message invented[] = {any_word(mutation), edge_value(mutation)};
    const Message *added = spare.type == value->type && spare_count > 0
                               ? &spares[width * pick(mutation, spare_count / width)]
                               : &invented[2 - width];
    Message *grown = allocate(mutation, (count + width) * sizeof *grown);
    for (size_t i = 0; i < count + width; i++) {
        grown[i] = i < at ? items[i] : i < at + width ? added[i - at] : items[i - width];
    }
    value->via.array = (msgpack_object_array){value->via.array.size + 1, grown};
}

static void change_value(Mutation *mutation, Message *value, bool is_root) {
    Text text;
    bool is_text = message_text(value, &text);
    bool is_container = value->type == MSGPACK_OBJECT_ARRAY || value->type == MSGPACK_OBJECT_MAP;
    size_t choice = pick(mutation, 8);
    if (is_root || (is_container && choice < 6)) {
        change_container(mutation, value);
    } else if (is_text && choice < 2) {
        change_text(mutation, value, text);
    } else if (is_text && choice == 2) {
        *value = any_word(mutation);
    } else {
        *value = (is_text ? choice < 7 : choice == 7) ? any_spare(mutation) : edge_value(mutation);
    }
}

static void pack(Form form, const Message *root, Writer *out) {
    for (size_t i = 0; form == FORM_MESSAGES && i < root->via.array.size; i++) {
        msgpack_pack_object(out, root->via.array.ptr[i]);
    }
    if (form == FORM_JSON && root->via.array.size > 0) {
        JsonText json = {0};
        json_write_value(&json, root->via.array.ptr);
        pack_encoded(out, (Text){json.buffer.data, json.buffer.size});
        msgpack_sbuffer_destroy(&json.buffer);
    }
}

bool mutate_structure(Form form, Text input, Text donor, unsigned seed, Writer *out) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    g_autoptr(GPtrArray) spares = g_ptr_array_new();
    Mutation mutation = {random, .values = values, .spares = spares};
    check_allocated(msgpack_zone_init(&mutation.zone, MSGPACK_ZONE_CHUNK_SIZE));
    Message *root = unpack(&mutation, form, input);
    Message *donor_root = unpack(&mutation, form, donor);
    bool sound = root != NULL && donor_root != NULL;
    if (sound) {
        collect(root, values);
        collect(donor_root, spares);
        Message *value = values->pdata[pick(&mutation, values->len)];
        // Whole calls in a new order are what makes new histories.
        if (form == FORM_MESSAGES && pick(&mutation, 4) == 0) {
            value = root;
            g_ptr_array_set_size(spares, 1);
        }
        change_value(&mutation, value, value == root);
        pack(form, root, out);
    }
    msgpack_zone_destroy(&mutation.zone);
    return sound;
}
