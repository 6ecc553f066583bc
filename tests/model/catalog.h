// The components of the model's world, and the values that their fields take.
//
// The reference world stores a Value: a small number that stands for a whole value of any dtype and
// shape. This module turns it into bytes for a request, and recognises it in a reply.
#ifndef ECSD_MODEL_CATALOG_H
#define ECSD_MODEL_CATALOG_H

#include "tests/support/writer.h"

typedef enum Kind {
    KIND_DISABLED,
    KIND_PREFAB,
    KIND_POSITION,
    KIND_HEALTH,
    KIND_LABEL,
    KIND_MIXED,
    KIND_FROZEN,
    KIND_BURNING,
    KIND_IMAGE,   // wide: 32 rows to a chunk
    KIND_VOLUME,  // wider: 16 rows, and 8 beside an image
    KIND_STUNNED, // a flag
    KIND_COUNT,
} Kind;

typedef struct CatalogField {
    const char *name; // as Component.field; the part after the dot is unique too
    Kind kind;
    EcsdDtype dtype;
    uint32_t length; // 0 for a scalar
    bool has_default;
} CatalogField;

#define FIELD_COUNT 11

extern const char *const KIND_NAMES[KIND_COUNT];
extern const CatalogField FIELDS[FIELD_COUNT];

// Sets, with a bit for each kind or field.
typedef uint32_t KindSet;
typedef uint32_t FieldSet;

#define BIT(index) (1U << (index))
#define FOR_EACH_BIT(index, set)                                                                   \
    for (int(index) = g_bit_nth_lsf(set, -1); (index) >= 0; (index) = g_bit_nth_lsf(set, index))

#define ALL_KINDS (BIT(KIND_COUNT) - 1)
#define HIDING_KINDS (BIT(KIND_DISABLED) | BIT(KIND_PREFAB))
#define WIDE_KINDS (BIT(KIND_IMAGE) | BIT(KIND_VOLUME))
#define FLAG_KINDS BIT(KIND_STUNNED)

typedef enum Relation {
    NO_RELATION,
    RELATION_CHILD_OF,
    RELATION_TAGGED_WITH, // an entity that is used as a tag
    RELATION_LIKES,       // the one with data: PAIR_FIELD
    RELATION_DOCKED,
    RELATION_NEEDS,
    RELATION_COUNT,
    EVERY_RELATION = RELATION_COUNT, // the wildcard
} Relation;

typedef struct CatalogRelation {
    const char *name;
    bool is_exclusive, is_acyclic, despawns_sources;
} CatalogRelation;

extern const CatalogRelation RELATIONS[RELATION_COUNT + 1];

#define EVERY_TARGET UINT64_MAX

// It takes the values of the catalog's field number PAIR_VALUES, which is text.
#define PAIR_FIELD "Likes.reason"
#define PAIR_VALUES 3

// The components that are tracked, in a world that tracks any.
typedef enum Tracked {
    TRACKED_HEALTH,
    TRACKED_STUNNED,
    TRACKED_LIKES,
    TRACKED_COUNT,
} Tracked;

extern const char *const TRACKED_NAMES[TRACKED_COUNT];

// 0 for the relation.
static inline KindSet tracked_kind(Tracked tracked) {
    return tracked == TRACKED_HEALTH    ? BIT(KIND_HEALTH)
           : tracked == TRACKED_STUNNED ? BIT(KIND_STUNNED)
                                        : 0;
}

// The field that spatial filters search.
#define POSITION_FIELD 0

// An entity's name is a number below NAME_COUNT, and 0 is none.
#define NAME_COUNT 7

extern const char *const ENTITY_NAMES[NAME_COUNT];

typedef uint16_t Value;

#define DEFAULT_VALUE 0
#define VALUE_COUNT 8191

FieldSet catalog_fields(KindSet kinds);
KindSet catalog_kinds(FieldSet fields);
Kind catalog_kind_named(Text name);
// NO_RELATION if there is none.
Relation catalog_relation_named(Text name);

const char *catalog_bare_name(int field);

// Packs the list of definitions.
void catalog_pack(Writer *writer, bool tracks);

static inline bool catalog_is_binary(int field) {
    return ecsd_dtype_bytes(FIELDS[field].dtype) > 0;
}

// The value as the store keeps it: its elements, its text or its encoding. It lives for ever.
Text value_bytes(int field, Value value);

// Packs the value as a scalar or a list.
void value_pack_plain(Writer *writer, int field, Value value);
bool value_is_plain(const Message *message, int field, Value value);

#endif
