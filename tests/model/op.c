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
};

void op_free(Op *op) {
    g_clear_pointer(&op->ids, g_array_unref);
}

int op_spoiled_field(const Op *op) {
    int last = -1;
    FOR_EACH_BIT (field, op->data | (op->count > 0 ? op->columns : 0)) {
        last = catalog_is_binary(field) && !(BIT(FIELDS[field].kind) & WIDE_KINDS) ? field : last;
    }
    return op->has_bad_value ? last : -1;
}

static Container pack_kinds(Writer *writer, KindSet kinds) {
    Container list = begin_list(writer);
    FOR_EACH_BIT (kind, kinds) {
        pack_string(next_item(&list), KIND_NAMES[kind]);
    }
    return list;
}

static void pack_match_map(Writer *writer, const Pattern *match) {
    Container map = begin_map(writer);
    pack_kinds(next_entry(&map, "with"), match->with);
    pack_kinds(next_entry(&map, "without"), match->without);
    pack_kinds(next_entry(&map, "optional"), match->optional);
    Container choices = begin_list(next_entry(&map, "any"));
    for (size_t i = 0; i < G_N_ELEMENTS(match->any); i++) {
        if (match->any[i] != 0) {
            pack_kinds(next_item(&choices), match->any[i]);
        }
    }
}

static void append_clauses(GString *text, KindSet kinds, const char *prefix, const char *between) {
    const char *separator = text->len > 0 ? ", " : "";
    FOR_EACH_BIT (kind, kinds) {
        g_string_append_printf(text, "%s%s%s", separator, prefix, KIND_NAMES[kind]);
        separator = between;
    }
}

static void pack_match_text(Writer *writer, const Pattern *match) {
    g_autoptr(GString) text = g_string_new("");
    append_clauses(text, match->with, "", ", ");
    append_clauses(text, match->any[0], "", " | ");
    append_clauses(text, match->without, "!", ",");
    append_clauses(text, match->any[1], "", "|");
    append_clauses(text, match->optional, "?", ", ");
    pack_string(writer, text->str);
}

static void pack_subject(Container *params, const Op *op) {
    const EcsdEntity *ids = op->ids != NULL ? (const EcsdEntity *)op->ids->data : NULL;
    if (op->ids != NULL && op->is_single) {
        msgpack_pack_uint64(next_entry(params, "entity"), ids[0]);
    } else if (op->ids != NULL && op->spelling.ids_as_bin) {
        msgpack_pack_bin_with_body(next_entry(params, "entities"), ids, op->ids->len * sizeof *ids);
    } else if (op->ids != NULL) {
        Container list = begin_list(next_entry(params, "entities"));
        for (size_t i = 0; i < op->ids->len; i++) {
            msgpack_pack_uint64(next_item(&list), ids[i]);
        }
    }
    if (op->match.is_given) {
        (op->spelling.match_as_text ? pack_match_text : pack_match_map)(next_entry(params, "match"),
                                                                        &op->match);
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

static void pack_fields_of(Container *params, const char *key, const Op *op, FieldSet fields) {
    if (fields != 0) {
        Container map = begin_map(next_entry(params, key));
        FOR_EACH_BIT (field, fields) {
            pack_values(next_entry(&map, field_name(op, field)), op, field);
        }
    }
}

static void pack_spawn(Container *params, const Op *op) {
    Container kinds = pack_kinds(next_entry(params, "components"), op->kinds);
    if (op->lists_a_kind_twice) {
        pack_string(next_item(&kinds), KIND_NAMES[g_bit_nth_lsf(op->kinds, -1)]);
    }
    if (!op->is_single) {
        msgpack_pack_uint64(next_entry(params, "count"), op->count);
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
    if (op->verb == VERB_SPAWN) {
        pack_spawn(&params, op);
    }
    if (op->verb == VERB_ADD || op->verb == VERB_REMOVE) {
        pack_string(next_entry(&params, "component"), KIND_NAMES[op->kind]);
    }
    if (op->replace) {
        msgpack_pack_true(next_entry(&params, "replace"));
    }
    if (op->has_epoch) {
        msgpack_pack_uint64(next_entry(&params, "epoch"), op->epoch);
    }
    pack_reading(&params, op);
    pack_subject(&params, op);
    pack_fields_of(&params, "data", op, op->data);
    pack_fields_of(&params, "columns", op, op->columns);
}
