#include "server/store/applier.h"

#include "server/store/rows.h"

// No command can name an entity before its spawn, so all can be born first.
static void admit_spawned(World *world) {
    for (size_t i = 0; i < world->staged.command_count; i++) {
        if (staged_command(world, i)->operation == OPERATION_SPAWN) {
            rows_admit(world, staged_command(world, i)->table);
        }
    }
    world->population += world->staged.unborn;
}

static void apply_command(Applier *applier) {
    const World *world = applier->world;
    const StagedCommand *command = applier->command;
    bool has_component =
        command->operation == OPERATION_ADD || command->operation == OPERATION_REMOVE;
    if (command->operation == OPERATION_SPAWN && !changes_are_watched(world)) {
        applier->counts->applied += command->count;
    } else if (command->operation == OPERATION_DESPAWN && despawn_has_consequences(world)) {
        apply_despawn(applier, staged_ids(command), command->count, applier->counts);
    } else if (has_component &&
               schema_get(&world->schema, command->component)->storage != STORAGE_TABLE) {
        apply_to_attachments(applier);
    } else {
        apply_to_rows(applier);
    }
}

void apply_staged(World *world, Arena *arena, Applied *counts) {
    staged_forget_fates(&world->staged);
    if (world->staged.command_count == 0) {
        return;
    }
    Applier applier = {
        .world = world,
        .arena = arena,
        .counts = counts,
        .changed_structure = world->staged.unborn > 0,
    };
    if (world->staged.unborn > 0) {
        admit_spawned(world);
    }
    for (size_t i = 0; i < world->staged.command_count; i++) {
        applier.command = staged_command(world, i);
        world->author = applier.command->author;
        step_report(world, (ApplyStep){STEP_COMMAND, .command = i});
        apply_command(&applier);
    }
    paged_clear(&applier.dying);
    staged_clear(&world->staged);
    tables_settle(world);
    world->epoch += applier.changed_structure;
}
