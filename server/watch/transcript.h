// A Transcript is a trace's result as it grows: the tables that the tick touches, and its steps,
// already packed. Past its limits it only counts.
#ifndef ECSD_WATCH_TRANSCRIPT_H
#define ECSD_WATCH_TRANSCRIPT_H

#include "server/store/table.h"
#include "server/watch/roster.h"

typedef struct TraceLimits {
    size_t steps;
    size_t sample; // the entities listed for each step and each table: at most CHUNK_ROWS
} TraceLimits;

typedef struct Transcript {
    TraceLimits limits;
    GHashTable *numbers; // a table's components, as GBytes, to its place in `tables`
    msgpack_sbuffer tables, steps;
    size_t step_count, omitted;
} Transcript;

// Where a step's entities are before or after it.
typedef struct Place {
    bool is_given;
    size_t table;         // from transcript_ensure_table
    const uint32_t *rows; // one for each entity, or NULL
} Place;

// One step. Its lists hold at least the sample.
typedef struct Line {
    const char *kind;
    Credit by;
    size_t count;
    const Entity *ids;
    Place from, to;
    const char *operation; // these three may be left out
    const Component *component;
    Entity target;
} Line;

void transcript_init(Transcript *transcript, TraceLimits limits);
void transcript_destroy(Transcript *transcript);

// A table's number. The first call for it notes its first `rows` rows as its state before the tick.
size_t transcript_ensure_table(Transcript *transcript, const World *world, TableId table,
                               uint32_t rows);

void transcript_add(Transcript *transcript, Line line);

// Packs the result, once the world has finished the tick. The caller holds it.
Cell *transcript_to_cell(const Transcript *transcript, const World *world);

#endif
