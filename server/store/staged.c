#include "server/store/staged.h"

const char *const OPERATION_NAMES[] = {"spawn", "despawn", "clear", "add", "remove"};

void staged_hold(const Staged *staged, Hold hold) {
    paged_hold(&staged->commands, hold);
    paged_hold(&staged->fates, hold);
    paged_hold(&staged->futures, hold);
    paged_hold(&staged->withdrawn, hold);
    block_hold(staged->reservation, hold);
}

void staged_forget_fates(Staged *staged) {
    paged_clear(&staged->fates);
    paged_clear(&staged->futures);
    paged_clear(&staged->withdrawn);
}

void staged_clear(Staged *staged) {
    staged_hold(staged, RELEASE);
    *staged = (Staged){0};
}

static void hold_commands_page(void *data, size_t bytes, Hold hold) {
    StagedCommand *commands = data;
    for (size_t i = 0; i < bytes / sizeof *commands && commands[i].count > 0; i++) {
        block_hold(commands[i].ids, hold);
        block_hold(commands[i].values, hold);
        block_hold(commands[i].targets, hold);
    }
}

StagedCommand *staged_push(World *world, Operation operation, size_t count, Entity **ids) {
    Staged *staged = &world->staged;
    StagedCommand *command = PAGED_WRITE(StagedCommand, world->pool, &staged->commands,
                                         staged->command_count++, hold_commands_page);
    *command = (StagedCommand){.operation = operation, .count = count, .author = world->author};
    *ids = &command->only_id;
    if (count > 1) {
        command->ids = block_new(world->pool, count * sizeof(Entity), NULL);
        *ids = block_writable(&command->ids);
    }
    staged->changes += count;
    staged->despawns += operation == OPERATION_DESPAWN ? count : 0;
    return command;
}

void staged_join_spawn(World *world) {
    Staged *staged = &world->staged;
    StagedCommand *command = PAGED_WRITE(StagedCommand, world->pool, &staged->commands,
                                         staged->command_count - 1, hold_commands_page);
    command->is_part_of_spawn = true;
    staged->changes -= command->count;
}

static void hold_values(void *data, size_t bytes, Hold hold) {
    StagedValues *values = data;
    for (size_t i = 0; i < bytes / sizeof *values; i++) {
        block_hold(values[i].data, hold);
    }
}

StagedValues *staged_add_values(World *world, StagedCommand *command, size_t field_count) {
    return block_reserve(world->pool, &command->values, field_count * sizeof(StagedValues),
                         hold_values);
}

// In a block, so that a copy of the world shares the charge until it stages commands of its own.
typedef struct Reservation {
    Pool *pool;
    size_t bytes;
} Reservation;

static void hold_reservation(void *data, size_t bytes, Hold hold) {
    (void)bytes;
    const Reservation *reservation = data;
    if (hold != WEIGH) {
        (hold == RETAIN ? pool_charge : pool_refund)(reservation->pool, reservation->bytes);
    }
}

void staged_reserve(World *world, size_t bytes) {
    Reservation *reservation = block_reserve(world->pool, &world->staged.reservation,
                                             sizeof *reservation, hold_reservation);
    reservation->pool = world->pool;
    reservation->bytes += bytes;
    pool_charge(world->pool, bytes);
}
