#include "server/watch/tracer.h"

#include "server/store/sink.h"
#include "server/store/staged.h"

// Entities of one table, with the numbers of their rows in it.
typedef struct Roll {
    uint32_t count;
    Entity ids[CHUNK_ROWS];
    uint32_t rows[CHUNK_ROWS];
} Roll;

// A chunk that may have to change places when another one is handed over.
typedef struct Bystander {
    bool exists;
    ChunkId chunk;
    uint32_t position;
} Bystander;

// The tables as they were before the move that is under way.
typedef struct Move {
    TableId from, to;
    size_t from_number, to_number;
    bool makes_table;
    Roll leavers;
    Roll tail; // as many of the last rows of `from`, which may be swapped in
    Bystander last_of_to, last_of_from[2];
} Move;

struct Tracer {
    Sink sink;
    World *world;
    const Roster *roster;
    Transcript transcript;
    bool saw_commands;
    Move move;
    Roll scratch;
    uint32_t new_rows[CHUNK_ROWS];
};

static void add_line(Tracer *tracer, Author author, Line line) {
    line.by = roster_credit(tracer->roster, tracer->world, author);
    transcript_add(&tracer->transcript, line);
}

static void note(Tracer *tracer, Line line) {
    add_line(tracer, tracer->world->author, line);
}

static Place place(size_t table, const uint32_t *rows) {
    return (Place){true, table, rows};
}

static uint32_t row_of_entity(const World *world, Entity entity) {
    return row_in_table(world, entity_index_find(&world->entities, entity)->row);
}

// Where the entities are now. The result lasts until the next call.
static const uint32_t *find_rows(Tracer *tracer, const Entity *ids, size_t count) {
    for (size_t i = 0; i < MIN(count, tracer->transcript.limits.sample); i++) {
        tracer->new_rows[i] = row_of_entity(tracer->world, ids[i]);
    }
    return tracer->new_rows;
}

// Spawned rows wait behind their table's living ones, so the first says how many those were.
static void note_spawn(Tracer *tracer, const StagedCommand *command) {
    const Entity *ids = staged_ids(command);
    uint32_t first_row = row_of_entity(tracer->world, ids[0]);
    size_t table =
        transcript_ensure_table(&tracer->transcript, tracer->world, command->table, first_row);
    if (first_row == 0) {
        add_line(tracer, command->author, (Line){"table_made", .to = place(table, NULL)});
    }
    add_line(tracer, command->author,
             (Line){"spawn", .count = command->count, .ids = ids,
                    .to = place(table, find_rows(tracer, ids, command->count))});
}

static void note_command(Tracer *tracer, size_t index) {
    const World *world = tracer->world;
    tracer->saw_commands = true;
    for (size_t i = 0; index == 0 && i < world->staged.command_count; i++) {
        if (staged_command(world, i)->operation == OPERATION_SPAWN) {
            note_spawn(tracer, staged_command(world, i));
        }
    }
    const StagedCommand *command = staged_command(world, index);
    if (command->operation != OPERATION_SPAWN) {
        note(tracer, (Line){"command", .count = command->count, .ids = staged_ids(command),
                            .operation = OPERATION_NAMES[command->operation],
                            .component = staged_find_component(world, command)});
    }
}

static void roll_add(Roll *roll, Entity entity, uint32_t row) {
    roll->ids[roll->count] = entity;
    roll->rows[roll->count++] = row;
}

static Bystander chunk_from_end(const World *world, TableId id, uint32_t distance) {
    if (id == NO_TABLE || table_get(world, id)->chunk_count <= distance) {
        return (Bystander){0};
    }
    uint32_t position = table_get(world, id)->chunk_count - 1 - distance;
    return (Bystander){true, table_chunk(table_get(world, id), position), position};
}

static size_t number_table(Tracer *tracer, TableId table) {
    return transcript_ensure_table(&tracer->transcript, tracer->world, table,
                                   table_get(tracer->world, table)->rows);
}

static void begin_move(Tracer *tracer, Span rows, TableId to) {
    const World *world = tracer->world;
    Move *move = &tracer->move;
    move->from = chunk_get(world, row_chunk(span_row(rows, 0)))->table;
    move->from_number = number_table(tracer, move->from);
    move->to = to;
    move->to_number = to != NO_TABLE ? number_table(tracer, to) : 0;
    move->makes_table = to != NO_TABLE && table_get(world, to)->rows == 0;
    move->leavers.count = move->tail.count = 0;
    uint32_t kept_rows = table_get(world, move->from)->rows - rows.count;
    for (uint32_t i = 0; i < rows.count; i++) {
        RowRef row = span_row(rows, i);
        roll_add(&move->leavers, entity_in_row(world, row), row_in_table(world, row));
        roll_add(&move->tail, entity_in_row(world, table_row(world, move->from, kept_rows + i)),
                 kept_rows + i);
    }
    move->last_of_to = chunk_from_end(world, to, 0);
    for (uint32_t i = 0; i < 2; i++) {
        move->last_of_from[i] = chunk_from_end(world, move->from, 1 - i);
        // The chunk that leaves is no bystander, and may be freed.
        move->last_of_from[i].exists &= move->last_of_from[i].chunk != row_chunk(span_row(rows, 0));
    }
}

static void note_leavers(Tracer *tracer, const char *kind) {
    const Move *move = &tracer->move;
    const Roll *leavers = &move->leavers;
    Line line = {kind, .count = leavers->count, .ids = leavers->ids,
                 .from = place(move->from_number, leavers->rows)};
    if (move->makes_table) {
        note(tracer, (Line){"table_made", .to = place(move->to_number, NULL)});
    }
    if (move->to != NO_TABLE) {
        line.to = place(move->to_number, find_rows(tracer, leavers->ids, leavers->count));
    }
    note(tracer, line);
    if (table_get(tracer->world, move->from)->rows == 0) {
        note(tracer, (Line){"table_emptied", .from = place(move->from_number, NULL)});
    }
}

static void note_swap(Tracer *tracer, size_t table, const Roll *swapped) {
    if (swapped->count > 0) {
        note(tracer, (Line){"swap", .count = swapped->count, .ids = swapped->ids,
                            .from = place(table, swapped->rows),
                            .to = place(table, find_rows(tracer, swapped->ids, swapped->count))});
    }
}

// The last rows that did not leave are the ones that filled the holes.
static void note_fillers(Tracer *tracer) {
    Move *move = &tracer->move;
    uint32_t kept_rows = move->tail.rows[0];
    for (uint32_t i = 0; i < move->leavers.count; i++) {
        if (move->leavers.rows[i] >= kept_rows) {
            move->tail.ids[move->leavers.rows[i] - kept_rows] = 0;
        }
    }
    tracer->scratch.count = 0;
    for (uint32_t i = 0; i < move->tail.count; i++) {
        if (move->tail.ids[i] != 0) {
            roll_add(&tracer->scratch, move->tail.ids[i], move->tail.rows[i]);
        }
    }
    note_swap(tracer, move->from_number, &tracer->scratch);
}

static void note_bystander(Tracer *tracer, size_t table, Bystander bystander) {
    const Chunk *chunk = bystander.exists ? chunk_get(tracer->world, bystander.chunk) : NULL;
    if (chunk == NULL || chunk->position == bystander.position) {
        return;
    }
    tracer->scratch.count = 0;
    for (uint32_t i = 0; i < chunk->count; i++) {
        roll_add(&tracer->scratch, chunk_ids(chunk)[i],
                 bystander.position * chunk->archetype->chunk_rows + i);
    }
    note_swap(tracer, table, &tracer->scratch);
}

static void on_step(void *context, const World *world, const ApplyStep *step) {
    Tracer *tracer = context;
    const Move *move = &tracer->move;
    switch (step->kind) {
    case STEP_COMMAND:
        note_command(tracer, step->command);
        break;
    case STEP_MOVING:
        begin_move(tracer, step->rows, step->to);
        break;
    case STEP_MOVED:
        note_leavers(tracer, move->to != NO_TABLE ? "move" : "despawn");
        note_fillers(tracer);
        break;
    case STEP_HANDED_OVER:
        note_bystander(tracer, move->to_number, move->last_of_to);
        note_leavers(tracer, "hand_over");
        note_bystander(tracer, move->from_number, move->last_of_from[0]);
        note_bystander(tracer, move->from_number, move->last_of_from[1]);
        break;
    case STEP_CASCADE:
        note(tracer, (Line){"cascade", .count = 1, .ids = &step->entity,
                            .component = schema_get(&world->schema, step->part.component),
                            .target = step->part.target});
        break;
    }
}

// Notes the changes that move no row.
static void on_change(void *context, const World *world, const Change *change) {
    Tracer *tracer = context;
    const char *kind = change->kind == CHANGE_WRITTEN    ? "write"
                       : change->kind == CHANGE_ADDED    ? "attach"
                       : change->kind == CHANGE_REMOVING ? "detach"
                                                         : NULL;
    if (kind == NULL) {
        return;
    }
    const Component *component = schema_get(&world->schema, change->component);
    if (change->kind == CHANGE_WRITTEN || component->storage != STORAGE_TABLE) {
        note(tracer, (Line){kind, .count = change->rows.count,
                            .ids = span_ids(world, change->rows, tracer->scratch.ids),
                            .component = component, .target = change->target});
    }
}

Tracer *tracer_start(World *world, const Roster *roster, TraceLimits limits) {
    Tracer *tracer = g_new0(Tracer, 1);
    tracer->sink = (Sink){.report = on_change, .step = on_step, .context = tracer};
    tracer->world = world;
    tracer->roster = roster;
    transcript_init(&tracer->transcript, limits);
    sink_attach(world, &tracer->sink);
    return tracer;
}

bool tracer_saw_commands(const Tracer *tracer) {
    return tracer->saw_commands;
}

Cell *tracer_finish(Tracer *tracer) {
    sink_detach(tracer->world, &tracer->sink);
    Cell *trace = transcript_to_cell(&tracer->transcript, tracer->world);
    transcript_destroy(&tracer->transcript);
    g_free(tracer);
    return trace;
}
