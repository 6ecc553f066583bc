#include "tests/model/catalog.h"

#include "tests/model/trail.h"

#define LONGEST_FIELD 30000

const char *const KIND_NAMES[KIND_COUNT] = {
    [KIND_DISABLED] = "Disabled", [KIND_PREFAB] = "Prefab",   [KIND_POSITION] = "Position",
    [KIND_HEALTH] = "Health",     [KIND_LABEL] = "Label",     [KIND_MIXED] = "Mixed",
    [KIND_FROZEN] = "Frozen",     [KIND_BURNING] = "Burning", [KIND_IMAGE] = "Image",
    [KIND_VOLUME] = "Volume",     [KIND_STUNNED] = "Stunned",
};

const CatalogRelation RELATIONS[RELATION_COUNT + 1] = {
    [RELATION_CHILD_OF] = {"ChildOf", true, true, true},
    [RELATION_TAGGED_WITH] = {"TaggedWith", false, false, false},
    [RELATION_LIKES] = {"Likes", false, false, false},
    [RELATION_DOCKED] = {"Docked", true, true, false},
    [RELATION_NEEDS] = {"Needs", false, false, true},
    [EVERY_RELATION] = {"*", false, false, false},
};

const char *const TRACKED_NAMES[TRACKED_COUNT] = {"Health", "Stunned", "Likes"};
const char *const ENTITY_NAMES[NAME_COUNT] = {NULL,   "ash",      "beech", "cedar",
                                              "élan", "fir tree", "g"};

const CatalogField FIELDS[FIELD_COUNT] = {
    {"Position.position", KIND_POSITION, ECSD_FLOAT32, 3, false},
    {"Health.hp", KIND_HEALTH, ECSD_INT32, 0, true},
    {"Health.armor", KIND_HEALTH, ECSD_UINT16, 0, true},
    {"Label.text", KIND_LABEL, ECSD_STR, 0, true},
    {"Label.notes", KIND_LABEL, ECSD_OBJECT, 0, true},
    {"Mixed.awake", KIND_MIXED, ECSD_BOOL, 0, true},
    {"Mixed.steps", KIND_MIXED, ECSD_INT8, 5, false},
    {"Mixed.serial", KIND_MIXED, ECSD_INT64, 0, true},
    {"Mixed.leader", KIND_MIXED, ECSD_ENTITY, 0, true},
    {"Image.pixels", KIND_IMAGE, ECSD_UINT8, LONGEST_FIELD, false},
    {"Volume.density", KIND_VOLUME, ECSD_FLOAT64, 8000, false},
};

FieldSet catalog_fields(KindSet kinds) {
    FieldSet fields = 0;
    for (int field = 0; field < FIELD_COUNT; field++) {
        fields |= kinds & BIT(FIELDS[field].kind) ? BIT(field) : 0;
    }
    return fields;
}

KindSet catalog_kinds(FieldSet fields) {
    KindSet kinds = 0;
    FOR_EACH_BIT (field, fields) {
        kinds |= BIT(FIELDS[field].kind);
    }
    return kinds;
}

Kind catalog_kind_named(Text name) {
    Kind kind = 0;
    while (!text_equal(name, text_from(KIND_NAMES[kind]))) {
        PROMISE(++kind < KIND_COUNT, "no component is called '%.*s'", TEXT_ARGS(name));
    }
    return kind;
}

Relation catalog_relation_named(Text name) {
    Relation relation = RELATION_COUNT - 1;
    while (relation != NO_RELATION && !text_equal(name, text_from(RELATIONS[relation].name))) {
        relation--;
    }
    return relation;
}

const char *catalog_bare_name(int field) {
    return strchr(FIELDS[field].name, '.') + 1;
}

static void pack_field(Writer *writer, int field, const char *name) {
    Container map = begin_map(writer);
    pack_string(next_entry(&map, "name"), name);
    pack_string(next_entry(&map, "dtype"), ecsd_dtype_name(FIELDS[field].dtype));
    if (FIELDS[field].length > 0) {
        msgpack_pack_array(next_entry(&map, "shape"), 1);
        msgpack_pack_uint32(writer, FIELDS[field].length);
    }
    if (FIELDS[field].has_default) {
        value_pack_plain(next_entry(&map, "default"), field, DEFAULT_VALUE);
    }
}

static void pack_kind(Writer *writer, Kind kind, bool tracks) {
    Container definition = begin_map(writer);
    pack_string(next_entry(&definition, "name"), KIND_NAMES[kind]);
    pack_string(next_entry(&definition, "storage"), BIT(kind) & FLAG_KINDS ? "flag" : "table");
    pack_bool(next_entry(&definition, "track"),
              tracks && (kind == KIND_HEALTH || kind == KIND_STUNNED));
    Container fields = begin_list(next_entry(&definition, "fields"));
    FOR_EACH_BIT (field, catalog_fields(BIT(kind))) {
        pack_field(next_item(&fields), field, catalog_bare_name(field));
    }
}

static void pack_relation(Writer *writer, Relation relation, bool tracks) {
    const CatalogRelation *traits = &RELATIONS[relation];
    Container definition = begin_map(writer);
    pack_string(next_entry(&definition, "name"), traits->name);
    msgpack_pack_map(next_entry(&definition, "relation"), 3);
    pack_bool_entry(writer, "exclusive", traits->is_exclusive);
    pack_bool_entry(writer, "acyclic", traits->is_acyclic);
    pack_text_entry(writer, "on_target_despawn",
                    text_from(traits->despawns_sources ? "despawn" : "remove"));
    if (relation == RELATION_LIKES) {
        pack_bool(next_entry(&definition, "track"), tracks);
        msgpack_pack_array(next_entry(&definition, "fields"), 1);
        pack_field(writer, PAIR_VALUES, "reason");
    }
}

void catalog_pack(Writer *writer, bool tracks) {
    Container components = begin_list(writer);
    FOR_EACH_BIT (kind, ALL_KINDS & ~HIDING_KINDS) {
        pack_kind(next_item(&components), kind, tracks);
    }
    for (Relation relation = RELATION_LIKES; relation < RELATION_COUNT; relation++) {
        pack_relation(next_item(&components), relation, tracks);
    }
}

// Each dtype has one endless sequence of elements, and value n is the run that starts at the nth.
static Message element_at(EcsdDtype dtype, size_t index) {
    uint64_t noise = (index + 1) * 0x9e3779b97f4a7c15ULL;
    noise = (noise ^ noise >> 29) * 0xbf58476d1ce4e5b9ULL;
    unsigned unused_bits = dtype == ECSD_ENTITY ? 15 : 64 - 8 * (unsigned)ecsd_dtype_bytes(dtype);
    if (dtype == ECSD_BOOL) {
        return (Message){MSGPACK_OBJECT_BOOLEAN, {.boolean = noise >> 63}};
    }
    if (dtype == ECSD_FLOAT32 || dtype == ECSD_FLOAT64) {
        return (Message){MSGPACK_OBJECT_FLOAT64, {.f64 = (double)(noise >> 54) / 8 - 64}};
    }
    if (dtype <= ECSD_INT64 && (int64_t)noise < 0) {
        return (Message){MSGPACK_OBJECT_NEGATIVE_INTEGER, {.i64 = (int64_t)noise >> unused_bits}};
    }
    return (Message){MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = noise >> unused_bits}};
}

static const char *elements_in_memory(EcsdDtype dtype) {
    static char *sequences[ECSD_DTYPE_COUNT];
    if (sequences[dtype] == NULL) {
        size_t bytes = ecsd_dtype_bytes(dtype);
        sequences[dtype] = g_malloc((VALUE_COUNT + LONGEST_FIELD) * bytes);
        for (size_t i = 0; i < VALUE_COUNT + LONGEST_FIELD; i++) {
            Message element = element_at(dtype, i);
            float narrow = dtype == ECSD_FLOAT32 ? (float)element.via.f64 : 0;
            memcpy(sequences[dtype] + i * bytes,
                   dtype == ECSD_FLOAT32 ? (void *)&narrow : &element.via, bytes);
        }
    }
    return sequences[dtype];
}

// An object is a str in MessagePack.
static Text cell_bytes(EcsdDtype dtype, Value value) {
    static char encodings[VALUE_COUNT][32];
    char *encoding = encodings[value];
    if (encoding[0] == '\0') {
        int size =
            g_snprintf(encoding + 1, 31, "%.*s é%u", value % 20, "a name of any length", value);
        encoding[0] = (char)(0xa0 | size);
    }
    return text_from(encoding + (dtype == ECSD_STR));
}

Text value_bytes(int field, Value value) {
    EcsdDtype dtype = FIELDS[field].dtype;
    size_t bytes = ecsd_dtype_bytes(dtype);
    return bytes == 0 ? cell_bytes(dtype, value)
                      : (Text){elements_in_memory(dtype) + value * bytes,
                               MAX(FIELDS[field].length, 1) * bytes};
}

void value_pack_plain(Writer *writer, int field, Value value) {
    if (!catalog_is_binary(field)) {
        pack_encoded(writer, cell_bytes(ECSD_OBJECT, value));
        return;
    }
    if (FIELDS[field].length > 0) {
        msgpack_pack_array(writer, FIELDS[field].length);
    }
    for (size_t i = 0; i < MAX(FIELDS[field].length, 1); i++) {
        msgpack_pack_object(writer, element_at(FIELDS[field].dtype, value + i));
    }
}

bool value_is_plain(const Message *message, int field, Value value) {
    Text text;
    if (!catalog_is_binary(field)) {
        return message_text(message, &text) && text_equal(text, cell_bytes(ECSD_STR, value));
    }
    List list = {message, 1};
    bool same = FIELDS[field].length == 0 ||
                (message_list(message, &list) && list.count == FIELDS[field].length);
    for (size_t i = 0; same && i < list.count; i++) {
        Message element = list.items[i];
        element.type =
            element.type == MSGPACK_OBJECT_FLOAT32 ? MSGPACK_OBJECT_FLOAT64 : element.type;
        same = msgpack_object_equal(element, element_at(FIELDS[field].dtype, value + i));
    }
    return same;
}
