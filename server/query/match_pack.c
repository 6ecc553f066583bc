#include "server/query/match.h"
#include "server/store/value.h"

#define ROLES (TERM_REMOVED + 1)

static const char *const ROLE_NAMES[ROLES] = {"with",  "without", "optional", "any",
                                              "added", "changed", "removed"};

// A run of alternatives counts as one.
static size_t count_role(const Match *match, TermRole role) {
    size_t count = 0;
    for (const Term *term = match->terms; term < match->terms + match->term_count; term++) {
        count += term->role == role && !term->is_implied && (role != TERM_ANY || term->ends_choice);
    }
    return count;
}

static void pack_role(msgpack_packer *packer, const World *world, const Match *match,
                      TermRole role) {
    for (const Term *term = match->terms; term < match->terms + match->term_count; term++) {
        if (term->role != role || term->is_implied) {
            continue;
        }
        if (role == TERM_ANY &&
            (term == match->terms || term[-1].role != role || term[-1].ends_choice)) {
            size_t alternatives = 1;
            while (!term[alternatives - 1].ends_choice) {
                alternatives++;
            }
            msgpack_pack_array(packer, alternatives);
        }
        part_pack(packer, &world->schema, term_part(term));
    }
}

static void pack_point(msgpack_packer *packer, const char *key, const Field *field,
                       const double *at) {
    pack_string(packer, key);
    value_pack(packer, ECSD_FLOAT64, &field->shape, at);
}

static void pack_region(msgpack_packer *packer, const World *world, const Region *region) {
    const Field *field =
        &schema_get(&world->schema, region->component)->fields[region->field_index];
    pack_string(packer, region->is_ball ? "near" : "within");
    msgpack_pack_map(packer, 3);
    pack_text_entry(packer, "field", cell_text(field->full_name));
    pack_point(packer, region->is_ball ? "center" : "min", field, region->box.low);
    if (region->is_ball) {
        pack_string(packer, "radius");
        msgpack_pack_double(packer, region->radius);
    } else {
        pack_point(packer, "max", field, region->box.high);
    }
}

void match_pack(msgpack_packer *packer, const World *world, const Match *match,
                size_t extra_entries) {
    size_t entries = extra_entries + match->region_count + (match->where.data != NULL);
    for (TermRole role = 0; role < ROLES; role++) {
        entries += count_role(match, role) > 0;
    }
    msgpack_pack_map(packer, entries);
    for (TermRole role = 0; role < ROLES; role++) {
        size_t count = count_role(match, role);
        if (count > 0) {
            pack_string(packer, ROLE_NAMES[role]);
            msgpack_pack_array(packer, count);
            pack_role(packer, world, match, role);
        }
    }
    for (size_t i = 0; i < match->region_count; i++) {
        pack_region(packer, world, &match->regions[i]);
    }
    if (match->where.data != NULL) {
        pack_text_entry(packer, "where", match->where);
    }
}
