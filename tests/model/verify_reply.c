// One reply against one outcome.
#include "tests/model/verify.h"

#include "server/store/entity_index.h"
#include "tests/model/trail.h"

void verify_number(const Message *map, const char *key, uint64_t expected) {
    uint64_t number = entry_number(map, key);
    PROMISE(number == expected, "'%s' is %" PRIu64 ", not %" PRIu64, key, number, expected);
}

KindSet verify_kinds(List terms) {
    KindSet kinds = 0;
    for (size_t i = 0; i < terms.count; i++) {
        Text name;
        kinds |= message_text(&terms.items[i], &name) ? BIT(catalog_kind_named(name)) : 0;
    }
    return kinds;
}

static FieldSet verify_keys(const Message *map, const Outcome *outcome, const Record *record) {
    FieldSet fields = outcome->fields & catalog_fields(record->kinds);
    PROMISE(map->via.map.size == (uint32_t)__builtin_popcount(fields),
            "entity %" PRIu64 " comes with %u fields", record->id, map->via.map.size);
    return fields;
}

static void verify_data(const Message *data, const Outcome *outcome, const Record *record) {
    FieldSet fields = verify_keys(data, outcome, record);
    FOR_EACH_BIT (field, fields) {
        PROMISE(value_is_plain(entry_get(data, FIELDS[field].name), field, record->values[field]),
                "entity %" PRIu64 " has another %s", record->id, FIELDS[field].name);
    }
}

static void verify_rows(const Op *op, const Outcome *outcome, List rows) {
    PROMISE(rows.count == outcome->count, "there are %zu rows", rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        const Record *record = &g_array_index(outcome->rows, Record, i);
        const Message *id = entry_find(&rows.items[i], "entity");
        PROMISE(op->omits_ids ? id == NULL : id != NULL && id->via.u64 == record->id,
                "row %zu is not entity %" PRIu64, i, record->id);
        verify_data(entry_get(&rows.items[i], "data"), outcome, record);
    }
}

static void verify_column(const Message *column, int field, const Record *records, size_t count) {
    bool is_binary = catalog_is_binary(field);
    size_t bytes = value_bytes(field, 0).size;
    PROMISE(is_binary ? column->type == MSGPACK_OBJECT_BIN && column->via.bin.size == count * bytes
                      : column->type == MSGPACK_OBJECT_ARRAY && column->via.array.size == count,
            "%s is not a column of %zu", FIELDS[field].name, count);
    for (size_t i = 0; i < count; i++) {
        Value value = records[i].values[field];
        PROMISE(is_binary ? text_equal((Text){column->via.bin.ptr + i * bytes, bytes},
                                       value_bytes(field, value))
                          : value_is_plain(&column->via.array.ptr[i], field, value),
                "entity %" PRIu64 " has another %s", records[i].id, FIELDS[field].name);
    }
}

static void verify_slice(const Op *op, const Outcome *outcome, const Message *slice,
                         const Record *records, size_t count) {
    const Message *ids = entry_find(slice, "ids");
    PROMISE(op->omits_ids ? ids == NULL : ids && ids->via.bin.size == count * sizeof(Entity),
            "the slice's ids are not as asked");
    const Message *columns = entry_get(slice, "columns");
    KindSet read = catalog_kinds(outcome->fields);
    for (size_t i = 0; i < count; i++) {
        PROMISE(ids == NULL || entity_at(ids->via.bin.ptr, i) == records[i].id,
                "row %zu of a slice is not entity %" PRIu64, i, records[i].id);
        PROMISE((records[i].kinds & read) == (records->kinds & read),
                "entity %" PRIu64 " is in a slice with other columns", records[i].id);
    }
    FieldSet fields = verify_keys(columns, outcome, records);
    FOR_EACH_BIT (field, fields) {
        verify_column(entry_get(columns, FIELDS[field].name), field, records, count);
    }
}

static void verify_slices(const Op *op, const Outcome *outcome, List slices) {
    size_t done = 0;
    for (const Message *slice = slices.items; slice < slices.items + slices.count; slice++) {
        size_t count = entry_number(slice, "count");
        PROMISE(count > 0 && done + count <= outcome->count, "a slice has %zu rows", count);
        if (op->form == FORM_STREAM) {
            verify_number(slice, "offset", done);
            verify_number(slice, "total", outcome->count);
        }
        verify_slice(op, outcome, slice, &g_array_index(outcome->rows, Record, done), count);
        done += count;
    }
    PROMISE(done == outcome->count, "the slices have %zu rows, not %zu", done, outcome->count);
}

static void verify_query(const Op *op, const Outcome *outcome, const Response *response) {
    const Message *result = &response->result;
    verify_number(result, "tick", outcome->tick);
    verify_number(result, "epoch", outcome->epoch);
    verify_number(result, "count", outcome->count);
    size_t described = entry_list(result, "fields").count;
    PROMISE(described == (size_t)__builtin_popcount(outcome->fields), "%zu fields", described);
    if (op->form == FORM_ROWS) {
        verify_rows(op, outcome, entry_list(result, "rows"));
    } else {
        verify_slices(op, outcome,
                      op->form == FORM_STREAM ? response->notifications
                                              : entry_list(result, "slices"));
    }
}

static void verify_pair_terms(const Outcome *outcome, EcsdEntity source, List terms) {
    g_autoptr(GArray) pairs = pairs_new();
    for (const Message *term = terms.items; term < terms.items + terms.count; term++) {
        Pair pair = {RELATION_TAGGED_WITH, source, term->via.u64, 0};
        Text name;
        if (term->type == MSGPACK_OBJECT_ARRAY && message_text(term->via.array.ptr, &name)) {
            pair = (Pair){catalog_relation_named(name), source, term->via.array.ptr[1].via.u64, 0};
        }
        if (term->type != MSGPACK_OBJECT_STR) {
            g_array_append_val(pairs, pair);
        }
    }
    PROMISE(pairs_equal(outcome->pairs, pairs), "entity %" PRIu64 " has other pairs", source);
}

static void verify_listing(const Op *op, const GArray *pairs, const Message *result) {
    verify_number(result, "count", pairs->len);
    Text sources = entry_text(result, "sources");
    Text targets = entry_text(result, "targets");
    bool has_data = op->relation == RELATION_LIKES;
    List values = has_data ? entry_list(entry_get(result, "columns"), PAIR_FIELD) : (List){0};
    for (size_t i = 0; i < pairs->len; i++) {
        Pair pair = g_array_index(pairs, Pair, i);
        PROMISE(entity_at(sources.data, i) == pair.source &&
                    entity_at(targets.data, i) == pair.target &&
                    (!has_data || value_is_plain(&values.items[i], PAIR_VALUES, pair.value)),
                "%s pair %zu is not the one from %" PRIu64 " to %" PRIu64,
                RELATIONS[op->relation].name, i, pair.source, pair.target);
    }
}

static void verify_entity(const Outcome *outcome, const Message *result) {
    const Record *record = &g_array_index(outcome->rows, Record, 0);
    verify_number(result, "entity", record->id);
    KindSet kinds = verify_kinds(entry_list(result, "components"));
    PROMISE(kinds == record->kinds, "its components are %#x, not %#x", kinds, record->kinds);
    verify_pair_terms(outcome, record->id, entry_list(result, "components"));
    PROMISE(record->name == 0
                ? entry_find(result, "name") == NULL
                : text_equal(entry_text(result, "name"), text_from(ENTITY_NAMES[record->name])),
            "entity %" PRIu64 " has another name", record->id);
    verify_data(entry_get(result, "data"), outcome, record);
}

static void verify_update(const Outcome *outcome, const Message *result) {
    verify_number(result, "tick", outcome->tick);
    verify_number(result, "applied", outcome->count);
    verify_number(result, "skipped", outcome->skipped);
    uint64_t epoch = entry_number(result, "epoch");
    PROMISE(epoch > outcome->epoch ? outcome->movement != ROWS_STAY
                                   : epoch == outcome->epoch && outcome->movement != ROWS_MOVE,
            "the epoch went from %" PRIu64 " to %" PRIu64, outcome->epoch, epoch);
}

void verify_response(const Op *op, const Outcome *outcome, const Response *response) {
    const Message *result = &response->result;
    if (response->code != ECSD_OK) {
        PROMISE(outcome->refusals & BIT(response->code), "refused with %s: %s",
                ecsd_code_name(response->code), response->message);
        return;
    }
    PROMISE(outcome->refusals == 0, "accepted, but it should be %s",
            ecsd_code_name(g_bit_nth_lsf(outcome->refusals, -1)));
    switch (op->verb) {
    case VERB_SPAWN:
    case VERB_SET_NAME:
    case VERB_CREATE_INDEX:
    case VERB_DROP_INDEX:
        break;
    case VERB_TARGETS:
    case VERB_SOURCES:
        verify_listing(op, outcome->pairs, result);
        break;
    case VERB_LOOKUP:
        verify_number(result, "entity", outcome->entity);
        break;
    case VERB_GET:
        verify_entity(outcome, result);
        break;
    case VERB_QUERY:
        verify_query(op, outcome, response);
        break;
    case VERB_COUNT:
        PROMISE(result->via.u64 == outcome->count, "the count is not %zu", outcome->count);
        break;
    case VERB_UPDATE:
        verify_update(outcome, result);
        break;
    default:
        verify_number(result, "count", outcome->count);
    }
}
