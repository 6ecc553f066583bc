#include "server/store/sink.h"

#include "server/store/stamps.h"

void sink_attach(World *world, Sink *sink) {
    sink->next = world->sink;
    world->sink = sink;
}

void sink_detach(World *world, const Sink *sink) {
    Sink **link = &world->sink;
    while (*link != sink) {
        link = &(*link)->next;
    }
    *link = sink->next;
}

static void stamp_if_tracked(World *world, ComponentId id, StampKind kind, Span rows) {
    const Component *component = schema_get(&world->schema, id);
    if (component->is_tracked) {
        stamps_record(world, component, kind, rows);
    }
}

// Stamps the table components of each run of rows that share a table.
static void stamp_tables(World *world, StampKind kind, Span rows) {
    for (uint32_t first = 0, count = 0; first < rows.count; first += count) {
        const Archetype *archetype = chunk_get(world, row_chunk(span_row(rows, first)))->archetype;
        count = span_count_in_table(world, rows, first);
        for (size_t i = 0; i < archetype->components.count; i++) {
            stamp_if_tracked(world, archetype->components.ids[i], kind,
                             span_part(rows, first, count));
        }
    }
}

static void stamp(World *world, const Change *change) {
    switch (change->kind) {
    case CHANGE_SPAWNED:
        stamp_tables(world, STAMP_ADDED, change->rows);
        break;
    case CHANGE_CLEARING:
        stamp_tables(world, STAMP_REMOVED, change->rows);
        break;
    case CHANGE_ADDED:
        stamp_if_tracked(world, change->component, STAMP_ADDED, change->rows);
        break;
    case CHANGE_WRITTEN:
        stamp_if_tracked(world, change->component, STAMP_CHANGED, change->rows);
        break;
    case CHANGE_REMOVING:
        stamp_if_tracked(world, change->component, STAMP_REMOVED, change->rows);
        break;
    case CHANGE_DESPAWNING:
        break;
    }
}

void change_report(World *world, const Change *change) {
    if (change->rows.count == 0) {
        return;
    }
    if (world->schema.tracked_count > 0) {
        stamp(world, change);
    }
    for (const Sink *sink = world->sink; sink != NULL; sink = sink->next) {
        sink->report(sink->context, world, change);
    }
}

void change_report_entity(World *world, ChangeKind kind, Part part, Entity entity) {
    Span row = {.first = entity_index_find(&world->entities, entity)->row, .count = 1};
    change_report(world, &(Change){kind, part.component, row, part.target});
}
