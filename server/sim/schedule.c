#include "server/sim/schedule.h"

typedef enum Mark {
    UNSEEN,
    VISITING,
    PLACED,
} Mark;

typedef struct Schedule {
    const System *added; // in the order added
    size_t count;
    bool *waits_for; // [a * count + b]: a runs after b
    Mark *marks;
    System *next; // where the next one to run goes
} Schedule;

static int compare_serials(const void *a, const void *b) {
    uint64_t left = ((const System *)a)->serial;
    uint64_t right = ((const System *)b)->serial;
    return (left > right) - (left < right);
}

static void note_constraints(Schedule *schedule, GHashTable *by_name, size_t index,
                             bool is_before) {
    const Block *names = is_before ? schedule->added[index].before : schedule->added[index].after;
    for (size_t i = 0; i < names->bytes / sizeof(Cell *); i++) {
        Text name = cell_text(((Cell *const *)block_data(names))[i]);
        const System *named = g_hash_table_lookup(by_name, &name);
        if (named != NULL) {
            size_t other = (size_t)(named - schedule->added);
            size_t later = is_before ? other : index;
            schedule->waits_for[later * schedule->count + (is_before ? index : other)] = true;
        }
    }
}

// On a loop, the message grows as the recursion unwinds.
static bool place(Schedule *schedule, size_t index, Error *err) {
    Text name = cell_text(schedule->added[index].name);
    if (schedule->marks[index] == PLACED) {
        return true;
    }
    if (schedule->marks[index] == VISITING) {
        return FAIL(err, ECSD_CYCLE, "the systems' order would loop: '%.*s'", TEXT_ARGS(name));
    }
    schedule->marks[index] = VISITING;
    for (size_t other = 0; other < schedule->count; other++) {
        if (schedule->waits_for[index * schedule->count + other] && !place(schedule, other, err)) {
            error_append(err, " before '%.*s'", TEXT_ARGS(name));
            return false;
        }
    }
    schedule->marks[index] = PLACED;
    *schedule->next++ = schedule->added[index];
    return true;
}

bool schedule_systems(Arena *arena, System *systems, size_t count, Error *err) {
    System *added = memcpy(ARENA_NEW(arena, System, count), systems, count * sizeof *systems);
    qsort(added, count, sizeof *added, compare_serials);
    Schedule schedule = {added, count, ARENA_ZEROED(arena, bool, count *count),
                         ARENA_ZEROED(arena, Mark, count), systems};
    g_autoptr(GHashTable) by_name = g_hash_table_new(text_key_hash, text_key_equal);
    Text *names = ARENA_NEW(arena, Text, count);
    for (size_t i = 0; i < count; i++) {
        names[i] = cell_text(added[i].name);
        g_hash_table_insert(by_name, &names[i], &added[i]);
    }
    for (size_t i = 0; i < count; i++) {
        note_constraints(&schedule, by_name, i, true);
        note_constraints(&schedule, by_name, i, false);
    }
    for (size_t i = 0; i < count; i++) {
        if (!place(&schedule, i, err)) {
            return false;
        }
    }
    return true;
}
