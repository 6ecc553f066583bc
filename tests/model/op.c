#include "tests/model/op.h"

const char *const VERB_METHODS[VERBS] = {
    [VERB_SPAWN] = "spawn",
    [VERB_DESPAWN] = "despawn",
    [VERB_CLEAR] = "clear",
    [VERB_ADD] = "add_component",
    [VERB_REMOVE] = "remove_component",
    [VERB_SET] = "set_data",
    [VERB_GET] = "get_data",
    [VERB_QUERY] = "query",
    [VERB_COUNT] = "count",
    [VERB_UPDATE] = "update",
    [VERB_TARGETS] = "targets",
    [VERB_SOURCES] = "sources",
    [VERB_SET_NAME] = "set_name",
    [VERB_LOOKUP] = "lookup",
    [VERB_CREATE_INDEX] = "create_index",
    [VERB_DROP_INDEX] = "drop_index",
    [VERB_UNREGISTER] = "unregister",
};

void op_free(Op *op) {
    g_clear_pointer(&op->ids, g_array_unref);
    g_clear_pointer(&op->targets, g_array_unref);
}

int op_spoiled_field(const Op *op) {
    int last = -1;
    FOR_EACH_BIT (field, op->data | (op->count > 0 ? op->columns : 0)) {
        last = catalog_is_binary(field) && !(BIT(FIELDS[field].kind) & WIDE_KINDS) ? field : last;
    }
    return op->has_bad_value ? last : -1;
}

static void pack_ids(Writer *writer, const Op *op, const GArray *ids) {
    if (op->spelling.ids_as_bin) {
        msgpack_pack_bin_with_body(writer, ids->data, ids->len * sizeof(EcsdEntity));
        return;
    }
    msgpack_pack_array(writer, ids->len);
    for (size_t i = 0; i < ids->len; i++) {
        msgpack_pack_uint64(writer, g_array_index(ids, EcsdEntity, i));
    }
}

static void pack_subject(Container *params, const Op *op) {
    if (op->subject_name != 0) {
        pack_string(next_entry(params, "entity"), ENTITY_NAMES[op->subject_name]);
    } else if (op->ids != NULL && op->is_single) {
        msgpack_pack_uint64(next_entry(params, "entity"), g_array_index(op->ids, EcsdEntity, 0));
    } else if (op->ids != NULL) {
        pack_ids(next_entry(params, "entities"), op, op->ids);
    }
    if (op->match.is_given) {
        pattern_pack(next_entry(params, "match"), &op->match, op->spelling.match_as_text);
    }
}

static void pack_targets(Container *params, const Op *op) {
    if (op->targets != NULL) {
        pack_ids(next_entry(params, "targets"), op, op->targets);
    } else if (op->target == EVERY_TARGET) {
        pack_string(next_entry(params, "target"), "*");
    } else if (op->target != 0) {
        msgpack_pack_uint64(next_entry(params, "target"), op->target);
    }
}

static const char *field_name(const Op *op, int field) {
    return op->spelling.bare_names ? catalog_bare_name(field) : FIELDS[field].name;
}

static void pack_values(Writer *writer, const Op *op, int field) {
    bool is_column = op->columns & BIT(field);
    size_t count = is_column ? op->count : 1;
    bool is_spoiled = field == op_spoiled_field(op);
    bool as_bin = catalog_is_binary(field) && !is_spoiled &&
                  (op->spelling.values_as_bins || BIT(FIELDS[field].kind) & WIDE_KINDS);
    if (as_bin) {
        msgpack_pack_bin(writer, count * value_bytes(field, 0).size);
    } else if (is_column) {
        msgpack_pack_array(writer, count);
    }
    for (size_t place = 0; place < count; place++) {
        if (as_bin) {
            pack_encoded(writer, value_bytes(field, op_value(op, field, place)));
        } else if (is_spoiled && place == count - 1) {
            msgpack_pack_nil(writer);
        } else {
            value_pack_plain(writer, field, op_value(op, field, place));
        }
    }
}

static void pack_pair_values(Writer *writer, const Op *op) {
    if (op->has_pair_column) {
        msgpack_pack_array(writer, op->count);
    }
    for (size_t place = 0; place < (op->has_pair_column ? op->count : 1); place++) {
        value_pack_plain(writer, PAIR_VALUES, op_pair_value(op, place));
    }
}

static void pack_fields_of(Container *params, const char *key, const Op *op, FieldSet fields,
                           bool with_pair) {
    if (fields == 0 && !with_pair) {
        return;
    }
    Container map = begin_map(next_entry(params, key));
    FOR_EACH_BIT (field, fields) {
        pack_values(next_entry(&map, field_name(op, field)), op, field);
    }
    if (with_pair) {
        pack_pair_values(next_entry(&map, PAIR_FIELD), op);
    }
}

static void pack_spawn(Container *params, const Op *op) {
    Container kinds = kinds_pack(next_entry(params, "components"), op->kinds);
    if (op->lists_a_kind_twice) {
        pack_string(next_item(&kinds), KIND_NAMES[g_bit_nth_lsf(op->kinds, -1)]);
    }
    if (op->relation != NO_RELATION) {
        pair_pack(next_item(&kinds), op->relation, op->target);
    }
    if (!op->is_single) {
        msgpack_pack_uint64(next_entry(params, "count"), op->count);
    }
    if (op->prefab != 0) {
        msgpack_pack_uint64(next_entry(params, "prefab"), op->prefab);
    }
}

// The parameters that only some methods have.
static void pack_particulars(Container *params, const Op *op) {
    const char *component =
        op->relation != NO_RELATION ? RELATIONS[op->relation].name : KIND_NAMES[op->kind];
    switch (op->verb) {
    case VERB_SPAWN:
        pack_spawn(params, op);
        break;
    case VERB_ADD:
    case VERB_REMOVE:
        pack_string(next_entry(params, "component"), component);
        pack_targets(params, op);
        break;
    case VERB_SET:
        pack_targets(params, op);
        break;
    case VERB_TARGETS:
    case VERB_SOURCES:
        pack_string(next_entry(params, "relation"), component);
        break;
    case VERB_CREATE_INDEX:
    case VERB_DROP_INDEX:
        pack_string(next_entry(params, "field"), FIELDS[POSITION_FIELD].name);
        break;
    case VERB_UNREGISTER:
        pack_string(next_entry(params, "component"), component);
        pack_string(next_entry(params, "holders"), op->despawns_holders ? "despawn" : "remove");
        break;
    default:
        break;
    }
}

static void pack_reading(Container *params, const Op *op) {
    if (op->has_fields) {
        Container list = begin_list(next_entry(params, "fields"));
        FOR_EACH_BIT (field, op->fields) {
            pack_string(next_item(&list), FIELDS[field].name);
        }
    }
    if (op->form == FORM_ROWS) {
        pack_string(next_entry(params, "format"), "rows");
    }
    if (op->form == FORM_STREAM) {
        msgpack_pack_true(next_entry(params, "stream"));
    }
    if (op->omits_ids) {
        msgpack_pack_false(next_entry(params, "ids"));
    }
    if (op->offset > 0) {
        msgpack_pack_uint64(next_entry(params, "offset"), op->offset);
    }
    if (op->has_limit) {
        msgpack_pack_uint64(next_entry(params, "limit"), op->limit);
    }
}

void op_pack(Writer *writer, const Op *op, const char *world) {
    Container params = begin_map(writer);
    if (world != NULL) {
        pack_string(next_entry(&params, "world"), world);
    }
    pack_particulars(&params, op);
    if (op->name != 0) {
        pack_string(next_entry(&params, "name"), ENTITY_NAMES[op->name]);
    }
    if (op->replace) {
        msgpack_pack_true(next_entry(&params, "replace"));
    }
    if (op->has_epoch) {
        msgpack_pack_uint64(next_entry(&params, "epoch"), op->epoch);
    }
    pack_reading(&params, op);
    pack_subject(&params, op);
    pack_fields_of(&params, "data", op, op->data, op->has_pair_value);
    pack_fields_of(&params, "columns", op, op->columns, op->has_pair_column);
}
