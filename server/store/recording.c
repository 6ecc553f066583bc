#include "server/store/recording.h"

size_t recording_bytes(const Edit *edit, size_t count) {
    size_t bytes = sizeof(StagedCommand) + count * sizeof(Entity) * (edit->targets.each ? 2 : 1);
    for (size_t i = 0; i < edit->values.count; i++) {
        bytes += (edit->values.items[i].each ? count : 1) * edit->values.items[i].field->bytes;
    }
    return bytes;
}

Recording recording_start(World *world, const Edit *edit, size_t count) {
    Recording recording = {.given = edit->values, .targets = edit->targets};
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

static void copy_run(const Recording *recording, const FieldValues *given, Block **to) {
    size_t copied = recording->count - recording->run_count;
    field_values_write(given, (char *)block_writable(to) + copied * given->field->bytes,
                       recording->run_first, recording->run_count);
}

void recording_flush(Recording *recording) {
    StagedCommand *command = recording->command;
    for (size_t i = 0; i < recording->given.count; i++) {
        if (recording->given.items[i].each) {
            StagedValues *staged = block_writable(&command->values);
            copy_run(recording, &recording->given.items[i], &staged[i].data);
        }
    }
    if (recording->targets.each) {
        copy_run(recording, &(FieldValues){&ID_FIELD, recording->targets.ids, .each = true},
                 &command->targets);
    }
    recording->run_count = 0;
}
