// A match in its two forms.
#include "tests/model/op.h"

#include <inttypes.h>

static const char *const HAPPENING_NAMES[HAPPENINGS] = {"added", "changed", "removed"};

Container kinds_pack(Writer *writer, KindSet kinds) {
    Container list = begin_list(writer);
    FOR_EACH_BIT (kind, kinds) {
        pack_string(next_item(&list), KIND_NAMES[kind]);
    }
    return list;
}

void pair_pack(Writer *writer, Relation relation, EcsdEntity target) {
    if (relation != RELATION_TAGGED_WITH || target == EVERY_TARGET) {
        msgpack_pack_array(writer, 2);
        pack_string(writer, RELATIONS[relation].name);
    }
    if (target == EVERY_TARGET) {
        pack_string(writer, "*");
    } else {
        msgpack_pack_uint64(writer, target);
    }
}

static void pack_point(Writer *writer, const char *key, const SpaceTerm *space, int shift) {
    pack_string(writer, key);
    msgpack_pack_array(writer, 3);
    for (int axis = 0; axis < 3; axis++) {
        msgpack_pack_int(writer, space->center[axis] + shift);
    }
}

static void pack_space(Writer *writer, const SpaceTerm *space) {
    msgpack_pack_map(writer, 3);
    pack_text_entry(writer, "field", TEXT("position"));
    if (space->is_ball) {
        pack_point(writer, "center", space, 0);
        pack_number_entry(writer, "radius", space->reach);
    } else {
        pack_point(writer, "min", space, -space->reach);
        pack_point(writer, "max", space, space->reach);
    }
}

static void pack_terms(Writer *writer, KindSet kinds, const PairTerm *pair, bool is_negated) {
    Container list = kinds_pack(writer, kinds);
    if (pair->relation != NO_RELATION && pair->is_negated == is_negated) {
        pair_pack(next_item(&list), pair->relation, pair->target);
    }
}

static void pack_map(Writer *writer, const Pattern *match) {
    Container map = begin_map(writer);
    pack_terms(next_entry(&map, "with"), match->with, &match->pair, false);
    pack_terms(next_entry(&map, "without"), match->without, &match->pair, true);
    kinds_pack(next_entry(&map, "optional"), match->optional);
    Container choices = begin_list(next_entry(&map, "any"));
    for (size_t i = 0; i < G_N_ELEMENTS(match->any); i++) {
        if (match->any[i] != 0) {
            kinds_pack(next_item(&choices), match->any[i]);
        }
    }
    if (match->change.is_given) {
        msgpack_pack_array(next_entry(&map, HAPPENING_NAMES[match->change.happening]), 1);
        pack_string(writer, TRACKED_NAMES[match->change.tracked]);
    }
    if (match->change.has_since) {
        msgpack_pack_uint64(next_entry(&map, "since"), match->change.since);
    }
    if (match->space.is_given) {
        pack_space(next_entry(&map, match->space.is_ball ? "near" : "within"), &match->space);
    }
}

static GString *next_clause(GString *text) {
    return g_string_append(text, text->len > 0 ? ", " : "");
}

static void append_kinds(GString *text, KindSet kinds, const char *prefix, const char *between) {
    const char *separator = text->len > 0 ? ", " : "";
    FOR_EACH_BIT (kind, kinds) {
        g_string_append_printf(text, "%s%s%s", separator, prefix, KIND_NAMES[kind]);
        separator = between;
    }
}

static void append_pair(GString *text, const PairTerm *pair) {
    g_string_append_printf(text, "%s(%s, ", pair->is_negated ? "!" : "",
                           RELATIONS[pair->relation].name);
    if (pair->target == EVERY_TARGET) {
        g_string_append(text, "*)");
    } else {
        g_string_append_printf(text, "%" PRIu64 ")", pair->target);
    }
}

static void append_space(GString *text, const SpaceTerm *space) {
    const int *at = space->center;
    int reach = space->reach;
    if (space->is_ball) {
        g_string_append_printf(text, "near(position, [%d, %d, %d], %d)", at[0], at[1], at[2],
                               reach);
    } else {
        g_string_append_printf(text, "within(position, [%d,%d,%d], [%d,%d,%d])", at[0] - reach,
                               at[1] - reach, at[2] - reach, at[0] + reach, at[1] + reach,
                               at[2] + reach);
    }
}

static void pack_as_text(Writer *writer, const Pattern *match) {
    g_autoptr(GString) text = g_string_new("");
    append_kinds(text, match->with, "", ", ");
    append_kinds(text, match->any[0], "", " | ");
    append_kinds(text, match->without, "!", ",");
    if (match->pair.relation != NO_RELATION) {
        append_pair(next_clause(text), &match->pair);
    }
    if (match->change.is_given) {
        g_string_append_printf(next_clause(text), "%s(%s)",
                               HAPPENING_NAMES[match->change.happening],
                               TRACKED_NAMES[match->change.tracked]);
    }
    if (match->change.has_since) {
        g_string_append_printf(next_clause(text), "since(%" PRIu64 ")", match->change.since);
    }
    if (match->space.is_given) {
        append_space(next_clause(text), &match->space);
    }
    append_kinds(text, match->any[1], "", "|");
    append_kinds(text, match->optional, "?", ", ");
    pack_string(writer, text->str);
}

void pattern_pack(Writer *writer, const Pattern *match, bool as_text) {
    (as_text ? pack_as_text : pack_map)(writer, match);
}
