// Spawns particles in a private world, moves them in this process, and writes them back.
//
//     cc particles.c $(pkg-config --cflags --libs ecsd) -o particles
#include <ecsd/ecsd.h>
#include <stdio.h>

enum {
    COUNT = 100000
};

static float position[COUNT][2], velocity[COUNT][2];
static EcsdEntity ids[COUNT];

// A pipeline sends all of these at once, and its end reports the first that failed.
static bool populate(EcsdClient *client) {
    for (int i = 0; i < COUNT; i++) {
        position[i][0] = (float)i;
    }
    EcsdValues values[] = {
        ecsd_each("position", ECSD_FLOAT32, position, 2 * COUNT),
        ecsd_same("velocity", ECSD_FLOAT32, (float[]){1, -2}, 2),
    };
    ecsd_pipeline_begin(client);
    ecsd_register(client, "Position", &(EcsdField){"position", ECSD_FLOAT32, {2}, NULL}, 1);
    ecsd_register(client, "Velocity", &(EcsdField){"velocity", ECSD_FLOAT32, {2}, "0"}, 1);
    ecsd_spawn(client, "Position, Velocity", COUNT, values, 2, ids);
    ecsd_update(client, 0, NULL);
    return ecsd_pipeline_end(client);
}

static bool step(EcsdClient *client, float dt) {
    EcsdArray arrays[] = {
        {.field = "position", .dtype = ECSD_FLOAT32, .width = 2, .elements = position},
        {.field = "velocity", .dtype = ECSD_FLOAT32, .width = 2, .elements = velocity},
    };
    EcsdRead read = {.arrays = arrays, .array_count = 2, .ids = ids, .capacity = COUNT};
    if (!ecsd_read(client, ecsd_matching("Position, Velocity"), &read)) {
        return false;
    }
    size_t count = read.found.count;
    for (size_t i = 0; i < count; i++) {
        position[i][0] += velocity[i][0] * dt;
        position[i][1] += velocity[i][1] * dt;
    }
    EcsdValues moved = ecsd_each("position", ECSD_FLOAT32, position, 2 * count);
    return ecsd_set_data(client, ecsd_many(ids, count), &moved, 1) && ecsd_update(client, dt, NULL);
}

static bool print_last(EcsdClient *client) {
    const EcsdValue *entity = ecsd_get_data(client, ecsd_one(ids[COUNT - 1]));
    const EcsdValue *at = ecsd_get(ecsd_get(entity, "data"), "Position.position");
    if (entity) {
        printf("The last particle is at %.1f, %.1f\n", ecsd_float(ecsd_at(at, 0)),
               ecsd_float(ecsd_at(at, 1)));
    }
    return entity != NULL;
}

int main(void) {
    EcsdError err;
    EcsdClient *client = ecsd_connect(NULL, &err);
    if (!client) {
        fprintf(stderr, "%s\n", err.message);
        return 1;
    }
    bool ok = ecsd_create_world(client, "particles", "connection") && populate(client);
    for (int frame = 0; ok && frame < 3; frame++) {
        ok = step(client, 0.5F);
    }
    ok = ok && print_last(client);
    if (!ok) {
        fprintf(stderr, "%s\n", ecsd_error(client)->message);
    }
    ecsd_close(client);
    return ok ? 0 : 1;
}
