#include "server/command/demo.h"

#include "proto/json.h"
#include "server/base/check.h"
#include "server/command/session.h"

#define LAUNCH "spawn(Position, Velocity, Life, velocity = (random(2) + [-0.5, 1]) * [44, 19])"

#define SATELLITE(name, parent, radius, speed)                                                     \
    "{'world': 'demo', 'name': '" name "', "                                                       \
    "'components': ['Position', 'Orbit', ['ChildOf', '" parent "']], "                             \
    "'data': {'radius': " #radius ", 'speed': " #speed "}}"

// Sparks leave a fountain, fall, bounce off the walls and the floor, cool down, and are replaced.
// Above them, a family of named entities circle their parents.
// In these lines an apostrophe stands for JSON's quote.
static const char *const CALLS[][2] = {
    {"create_world",
     "{'world': 'demo', 'lifetime': 'memory', 'components': ["
     "{'name': 'Position', 'fields': "
     "[{'name': 'position', 'dtype': 'float32', 'shape': [2], 'default': [0, -50]}]},"
     "{'name': 'Velocity', 'fields': "
     "[{'name': 'velocity', 'dtype': 'float32', 'shape': [2], 'default': 0}]},"
     "{'name': 'Life', 'fields': [{'name': 'age', 'dtype': 'float32', 'default': 0}]},"
     "{'name': 'Orbit', 'fields': [{'name': 'radius', 'dtype': 'float32'},"
     "{'name': 'speed', 'dtype': 'float32'}, {'name': 'angle', 'dtype': 'float32', 'default': 0}]},"
     "{'name': 'Cold'}]}"},
    {"set_globals", "{'world': 'demo', 'values': {'gravity': [0, -9.8], 'wall': [110, 50]}}"},
    {"spawn", "{'world': 'demo', 'components': ['Position', 'Velocity', 'Life'], 'count': 3000}"},
    {"spawn", "{'world': 'demo', 'name': 'sun', 'components': ['Position'], "
              "'data': {'position': [0, 24]}}"},
    {"spawn", SATELLITE("earth", "sun", 12, 0.9)},
    {"spawn", SATELLITE("moon", "earth", 3, 4)},
    {"spawn", SATELLITE("mars", "sun", 20, 0.5)},
    {"spawn", SATELLITE("phobos", "mars", 2.5, 5)},
    {"spawn", SATELLITE("deimos", "mars", 4, 3)},
    {"update", "{'world': 'demo'}"},
    {"eval",
     "{'world': 'demo', 'match': 'Life', 'code': "
     "'position = random(2) * 100 - 50; velocity = random(2) * 30 - 15; age = random() * 12'}"},
    {"add_system", "{'world': 'demo', 'name': 'move', 'match': 'Position, Velocity', 'code': "
                   "'velocity += gravity * dt\\nposition += velocity * dt'}"},
    {"add_system", "{'world': 'demo', 'name': 'bounce', 'match': 'Position, Velocity', "
                   "'params': {'springiness': 0.8}, 'code': "
                   "'velocity = where(abs(position) > wall, -velocity * springiness, velocity)\\n"
                   "position = clip(position, -wall, wall)'}"},
    {"add_system", "{'world': 'demo', 'name': 'age', 'match': 'Life', 'params': {'lifetime': 12}, "
                   "'code': 'age += dt\\nif age > lifetime {\\n  despawn()\\n  " LAUNCH "\\n"
                   "} else if age > lifetime * 0.75 {\\n  add(Cold)\\n}'}"},
    {"add_system", "{'world': 'demo', 'name': 'orbit', 'match': 'Position, Orbit', "
                   "'cascade': 'ChildOf', 'code': 'angle = (angle + speed * dt) % (2 * pi)\\n"
                   "position = parent.position + radius * [cos(angle), sin(angle)]'}"},
    {"run", "{'world': 'demo', 'hz': 60}"},
};

static bool run_call(Session *session, const char *method, const char *parameters, Error *err) {
    Host *host = session->host;
    g_autofree char *json = g_strdelimit(g_strdup(parameters), "'", '"');
    msgpack_sbuffer packed = {0};
    JsonError unused;
    Message message;
    Map params;
    CHECK(
        json_read(json, strlen(json), &(msgpack_packer){&packed, msgpack_sbuffer_write}, &unused));
    CHECK(msgpack_unpack(packed.data, packed.size, NULL, &host->zone, &message) ==
          MSGPACK_UNPACK_SUCCESS);
    CHECK(message_map(&message, &params));
    Message name = {MSGPACK_OBJECT_STR, {.str = {(uint32_t)strlen(method), method}}};
    Call call = {host, session, &session->outbox, .arena = host->arena};
    bool ok = call_dispatch(&call, &name, params, err);
    arena_reset(host->arena);
    msgpack_zone_clear(&host->zone);
    msgpack_sbuffer_destroy(&packed);
    return ok;
}

bool demo_start(Host *host, Error *err) {
    if (host_find_world(host, TEXT("demo")) != NULL) {
        return true;
    }
    Session session;
    session_open(&session, host, true);
    bool ok = true;
    for (size_t i = 0; ok && i < G_N_ELEMENTS(CALLS); i++) {
        ok = run_call(&session, CALLS[i][0], CALLS[i][1], err);
    }
    session_close(&session);
    return ok;
}
