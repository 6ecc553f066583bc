#include "server/store/recording.h"

typedef struct Recording {
    StagedCommand *command;
    const Edit *edit;
    Entity *ids;
    size_t count; // so far
} Recording;

size_t recording_bytes(const Edit *edit, size_t count) {
    size_t bytes = sizeof(StagedCommand) + count * sizeof(Entity) * (edit->targets.each ? 2 : 1);
    for (size_t i = 0; i < edit->values.count; i++) {
        bytes += (edit->values.items[i].each ? count : 1) * edit->values.items[i].field->bytes;
    }
    return bytes;
}

static Recording recording_start(World *world, const Edit *edit, size_t count) {
    Recording recording = {.edit = edit};
    StagedCommand *command = staged_push(world, edit->operation, count, &recording.ids);
    recording.command = command;
    command->component = edit->component;
    if (edit->targets.each) {
        command->targets = block_new(world->pool, count * sizeof(Entity), NULL);
    } else {
        command->target = target_at(edit->targets, 0);
    }
    if (edit->values.count == 0) {
        return recording;
    }
    StagedValues *staged = staged_add_values(world, command, edit->values.count);
    for (size_t i = 0; i < edit->values.count; i++) {
        const FieldValues *given = &edit->values.items[i];
        size_t bytes = (given->each ? count : 1) * given->field->bytes;
        staged[i] = (StagedValues){block_new(world->pool, bytes, field_contents(given->field)),
                                   given->each};
        if (!given->each) {
            field_copy(given->field, block_writable(&staged[i].data), given->data, 1);
        }
    }
    return recording;
}

static void copy_run(const Recording *recording, const FieldValues *given, Block **to, size_t first,
                     size_t count) {
    field_values_write(given, (char *)block_writable(to) + recording->count * given->field->bytes,
                       first, count);
}

// Adds the values and targets of `count` entities, from the selection's row number `first`.
static void record_run(Recording *recording, size_t first, size_t count) {
    StagedCommand *command = recording->command;
    const Edit *edit = recording->edit;
    for (size_t i = 0; i < edit->values.count; i++) {
        if (edit->values.items[i].each) {
            StagedValues *staged = block_writable(&command->values);
            copy_run(recording, &edit->values.items[i], &staged[i].data, first, count);
        }
    }
    if (edit->targets.each) {
        copy_run(recording, &(FieldValues){&ID_FIELD, edit->targets.ids, .each = true},
                 &command->targets, first, count);
    }
    recording->count += count;
}

static void record_rows(const World *world, Recording *recording, const Selection *selection,
                        Span rows, size_t first) {
    Entity *to = recording->ids + recording->count;
    const void *ids = selection->ids != NULL ? (const char *)selection->ids + first * sizeof *to
                                             : (const char *)span_ids(world, rows, to);
    if (ids != to) {
        copy_value_bytes((char *)to, ids, rows.count * sizeof *to);
    }
    record_run(recording, first, rows.count);
}

StagedCommand *record_selection(World *world, const Edit *edit, const Selection *selection,
                                const uint8_t *accepted, size_t count) {
    Recording recording = recording_start(world, edit, count);
    for (size_t s = 0, first = 0; s < selection->span_count; first += selection->spans[s++].count) {
        Span span = selection->spans[s];
        for (uint32_t start = 0, end = 0; start < span.count; start = end + 1) {
            end = accepted != NULL ? start : span.count;
            while (end < span.count && accepted[first + end]) {
                end++;
            }
            if (end > start) {
                record_rows(world, &recording, selection, span_part(span, start, end - start),
                            first + start);
            }
        }
    }
    return recording.command;
}

StagedCommand *record_ids(World *world, const Edit *edit, const Entity *ids, size_t count) {
    Recording recording = recording_start(world, edit, count);
    memcpy(recording.ids, ids, count * sizeof *ids);
    record_run(&recording, 0, count);
    return recording.command;
}
