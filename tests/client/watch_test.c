#include "tests/client/fixture.h"

SUITE(watch);

enum {
    ROWS = 200000
};

static EcsdEntity spawned[ROWS];

// What the deltas have said so far.
typedef struct Tally {
    size_t rows, deltas, resets;
    EcsdEntity last_changed;
    float last_x;
    EcsdCode ending;
} Tally;

static void tally_delta(void *context, const EcsdDelta *delta) {
    Tally *tally = context;
    tally->rows -= delta->left_count;
    for (size_t i = 0; i < delta->entered_count; i++) {
        tally->rows += delta->entered[i].count;
    }
    for (size_t i = 0; i < delta->changed_count; i++) {
        const float *position = ecsd_slice_column(&delta->changed[i], "position", ECSD_FLOAT32, 3);
        tally->last_changed = delta->changed[i].ids[0];
        tally->last_x = position ? position[0] : -1;
    }
    tally->deltas += !delta->more;
    tally->resets += delta->reset;
}

static void tally_end(void *context, const EcsdError *why) {
    ((Tally *)context)->ending = why->code;
}

static EcsdSubscription subscribe(Tally *tally) {
    static const char *const fields[] = {"position"};
    EcsdSubscription subscription = {fields, 1, .on_delta = tally_delta, tally_end, tally};
    must(ecsd_subscribe(client, ecsd_matching("Position"), &subscription));
    return subscription;
}

Test(watch, deltas_reach_their_own_callback_until_it_unsubscribes) {
    spawn_counting("Position", ROWS, spawned);
    Tally staying = {0};
    Tally leaving = {0};
    subscribe(&staying);
    uint64_t id = subscribe(&leaving).id;
    while (leaving.deltas == 0) {
        must(ecsd_poll(client, -1));
    }
    cr_assert(leaving.rows == ROWS && leaving.resets == 1);
    must(ecsd_unsubscribe(client, id));

    EcsdValues position = ecsd_same("position", ECSD_FLOAT32, &(float){-5}, 1);
    must(ecsd_set_data(client, ecsd_one(spawned[7]), &position, 1));
    must(ecsd_despawn(client, ecsd_many(spawned, 3), NULL));
    must(ecsd_update(client, 1, NULL));

    cr_assert(staying.deltas == 2 && staying.rows == ROWS - 3 && leaving.deltas == 1);
    cr_assert(staying.last_changed == spawned[7] && staying.last_x == -5);
    must_fail(ecsd_unsubscribe(client, id), ECSD_NOT_FOUND, "no subscription");
}

Test(watch, a_dropped_world_ends_a_subscription) {
    must(ecsd_create_world(client, "brief", NULL));
    must(ecsd_register(client, "Position", &(EcsdField){"position", ECSD_FLOAT32, {3}, NULL}, 1));
    Tally tally = {0};
    subscribe(&tally);
    must(ecsd_drop_world(client, "brief"));
    cr_assert_eq(tally.ending, ECSD_UNKNOWN_WORLD);
}

static void describe_event(void *context, const EcsdEvent *event) {
    char *text = context;
    snprintf(text + strlen(text), 64, "%s %s %d%s; ",
             event->kind == ECSD_EVENT_ADD ? "add" : "remove", event->component,
             (int)ecsd_int(ecsd_get(event->data, "Health.hp")),
             event->despawning ? " despawning" : "");
}

Test(watch, an_observer_gets_the_events_that_it_asked_for) {
    char text[256] = "";
    EcsdObserver observer = {ECSD_EVENT_ADD | ECSD_EVENT_REMOVE, (const char *[]){"Health"}, 1,
                             describe_event, .context = text};
    must(ecsd_observe(client, &observer));
    spawn_counting("Position, Health", 1, spawned);
    must(ecsd_despawn(client, ecsd_one(spawned[0]), NULL));
    must(ecsd_update(client, 1, NULL));

    cr_assert_str_eq(text, "add Health 100; remove Health 100 despawning; ");
    must_fail(ecsd_observe(client, &(EcsdObserver){0}), ECSD_BAD_VALUE, "no on_event");
}
