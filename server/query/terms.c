#include "server/query/terms.h"

bool terms_accept_table(const Match *match, const Archetype *archetype) {
    bool has_alternative = false;
    for (const Term *term = match->terms; term < match->terms + match->term_count; term++) {
        bool surely_has = !term->is_by_row && archetype_has(archetype, term->component);
        bool may_have = surely_has || term->is_by_row;
        has_alternative |= may_have && term->role == TERM_ANY;
        if ((term->role == TERM_WITH && !may_have) || (term->role == TERM_WITHOUT && surely_has) ||
            (term->ends_choice && !has_alternative)) {
            return false;
        }
        has_alternative &= !term->ends_choice;
    }
    return true;
}

// Adds to `has`.
static void mark_attached(const World *world, Part part, const Entity *ids, uint32_t count,
                          uint8_t *has) {
    const Component *component = schema_get(&world->schema, part.component);
    const Side *side = side_get(&world->sides, part.component);
    uint32_t target = target_number(world, part.target);
    // A system's target may have died, and its slot may be another entity's now.
    if (!side_has_attachments(side) ||
        (target != ANY_NUMBER && entity_index_find(&world->entities, part.target) == NULL)) {
        return;
    }
    const Side local = *side;
    const uint32_t first_slot = world->entities.first_slot;
    for (uint32_t i = 0; i < count; i++) {
        has[i] |= side_has(&local, component, entity_slot(ids[i]) - first_slot, target);
    }
}

static void mark_in_table(const World *world, ComponentId component, Span span, uint8_t *has) {
    for (uint32_t i = 0; i < (span.rows != NULL ? span.count : 1); i++) {
        has[i] =
            archetype_has(chunk_get(world, row_chunk(span_row(span, i)))->archetype, component);
    }
    if (span.rows == NULL) {
        memset(has, has[0], span.count);
    }
}

void rows_have_part(const World *world, Part part, Span span, uint8_t *has) {
    const Schema *schema = &world->schema;
    if (part.component != ANY_RELATION &&
        schema_get(schema, part.component)->storage == STORAGE_TABLE) {
        mark_in_table(world, part.component, span, has);
        return;
    }
    Entity buffer[CHUNK_ROWS];
    const Entity *ids = span_ids(world, span, buffer);
    memset(has, 0, span.count);
    if (part.component != ANY_RELATION) {
        mark_attached(world, part, ids, span.count, has);
        return;
    }
    for (uint32_t i = 0; i < schema->with_sides.count; i++) {
        ComponentId relation = stack_at(&schema->with_sides, i);
        if (schema_get(schema, relation)->storage == STORAGE_PAIRS) {
            mark_attached(world, (Part){relation, part.target}, ids, span.count, has);
        }
    }
}

static void mark_stamped(const World *world, const Match *match, const Term *term, Span span,
                         uint8_t *has) {
    const Side *side = side_get(&world->sides, term->component);
    Entity buffer[CHUNK_ROWS];
    const Entity *ids = span_ids(world, span, buffer);
    for (uint32_t i = 0; i < span.count; i++) {
        Stamp stamp = stamp_get(side, (StampKind)(term->role - TERM_ADDED),
                                entity_number(&world->entities, ids[i]));
        has[i] = period_holds(match->period, world, stamp);
    }
}

// Tests the clause that starts at `term`, clears `keep` where it fails, and returns its last term.
static const Term *apply_clause(const World *world, const Match *match, const Term *term, Span span,
                                uint8_t *keep) {
    uint8_t passes[CHUNK_ROWS];
    if (term->role >= TERM_ADDED) {
        mark_stamped(world, match, term, span, passes);
    } else {
        rows_have_part(world, term_part(term), span, passes);
    }
    while (term->role == TERM_ANY && !term->ends_choice) {
        uint8_t has[CHUNK_ROWS];
        rows_have_part(world, term_part(++term), span, has);
        for (uint32_t i = 0; i < span.count; i++) {
            passes[i] |= has[i];
        }
    }
    uint8_t failing = term->role == TERM_WITHOUT;
    for (uint32_t i = 0; i < span.count; i++) {
        keep[i] &= passes[i] != failing;
    }
    return term;
}

// The sources of one target are listed in time proportional to their number.
static Selection keep_sources(const World *world, Arena *arena, const Selection *selection,
                              const Term *term) {
    const Links *links = &side_get(&world->sides, term->component)->links;
    RowSet sources = row_set_new(arena, selection);
    LinkId link = entity_index_find(&world->entities, term->target) != NULL
                      ? links_first(links, TARGET, target_number(world, term->target))
                      : 0;
    for (; link != 0; link = link_get(links, link)->next[TARGET]) {
        row_set_add(
            &sources,
            PAGED_READ(Slot, &world->entities.slots, link_get(links, link)->ends[SOURCE])->row);
    }
    return selection_intersect(arena, selection, &sources);
}

Selection terms_filter_rows(const World *world, Arena *arena, const Match *match,
                            const Selection *selection) {
    const Term *end = match->terms + match->term_count;
    Selection rows = *selection;
    const Term *done = NULL;
    bool needs_rows = false;
    for (const Term *term = match->terms; term < end; term++) {
        if (done == NULL && !rows.is_by_id && term->role == TERM_WITH &&
            term_has_one_target(term)) {
            rows = keep_sources(world, arena, &rows, term);
            done = term;
        } else {
            needs_rows |= term->is_by_row && term->role != TERM_OPTIONAL;
        }
    }
    if (!needs_rows) {
        return rows;
    }
    uint8_t *keep = memset(ARENA_NEW(arena, uint8_t, rows.count), 1, rows.count);
    for (size_t s = 0, first = 0; s < rows.span_count; first += rows.spans[s++].count) {
        for (const Term *term = match->terms; term < end; term++) {
            if (term != done && term->role != TERM_OPTIONAL &&
                (term->is_by_row || term->role == TERM_ANY)) {
                term = apply_clause(world, match, term, rows.spans[s], keep + first);
            }
        }
    }
    return selection_filter(arena, &rows, keep);
}
