// Typed calls for the core methods. Each works in a pipeline too, and each output may be NULL.
// Spawning, despawning and changing components are staged until ecsd_update; writes are immediate.
#ifndef ECSD_WORLD_H
#define ECSD_WORLD_H

#include "ecsd/client.h"
#include "ecsd/request.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum EcsdSelectBy {
    ECSD_BY_MATCH,
    ECSD_BY_ID,
    ECSD_BY_NAME,
    ECSD_BY_IDS,
} EcsdSelectBy;

// Which entities a call is about. Make one with the functions below.
typedef struct EcsdSelection {
    EcsdSelectBy by;
    EcsdEntity id;
    const char *name;
    const EcsdEntity *ids;
    size_t count;
    const char *match; // set beside ids, it filters them
} EcsdSelection;

EcsdSelection ecsd_one(EcsdEntity id);
EcsdSelection ecsd_named(const char *name);
EcsdSelection ecsd_many(const EcsdEntity *ids, size_t count);

// A match as text, such as "Position, !Frozen". "" is every entity.
EcsdSelection ecsd_matching(const char *match);

// Values for one field. For ECSD_STR the elements are `const char *`; objects need ecsd_put_json.
typedef struct EcsdValues {
    const char *field;
    EcsdDtype dtype;
    const void *elements;
    size_t count; // of elements: a thousand float32[3] are 3000
    bool same_for_all;
} EcsdValues;

// A column: each entity's own value, in C order. It is sent as it lies in memory, so `dtype` must
// be the field's; the daemon can check only its length.
EcsdValues ecsd_each(const char *field, EcsdDtype dtype, const void *elements, size_t count);

// One number or vector for every entity, converted to the field's dtype and broadcast to its shape.
EcsdValues ecsd_same(const char *field, EcsdDtype dtype, const void *elements, size_t count);

typedef struct EcsdField {
    const char *name;
    EcsdDtype dtype;
    uint32_t shape[ECSD_MAX_RANK]; // up to the first zero: {3} is a vector, {0} a scalar
    const char *default_json;      // such as "0" or "[0, 1, 0]"; NULL makes the field required
} EcsdField;

typedef struct EcsdTick {
    uint64_t tick, epoch, applied, skipped;
} EcsdTick;

// Sets the world of all later typed calls; NULL is the default world. It asks the daemon nothing.
bool ecsd_use_world(EcsdClient *client, const char *world);

// Creates a world, and then uses it. `lifetime` is "memory", "connection" or NULL for the default.
bool ecsd_create_world(EcsdClient *client, const char *world, const char *lifetime);
bool ecsd_drop_world(EcsdClient *client, const char *world);

// ecsd_request with the `world` in use and, unless it is NULL, a selection already put.
EcsdRequest *ecsd_world_request(EcsdClient *client, const char *method,
                                const EcsdSelection *selection);

// Puts `data` and `columns`.
void ecsd_put_values(EcsdRequest *request, const EcsdValues *values, size_t value_count);

// No fields make a tag.
bool ecsd_register(EcsdClient *client, const char *component, const EcsdField *fields,
                   size_t field_count);

// `components` is names between commas: "Position, Velocity". `ids` has room for `count`.
bool ecsd_spawn(EcsdClient *client, const char *components, size_t count, const EcsdValues *values,
                size_t value_count, EcsdEntity *ids);

// `count` is how many entities the call applied to.
bool ecsd_despawn(EcsdClient *client, EcsdSelection selection, size_t *count);
bool ecsd_clear(EcsdClient *client, EcsdSelection selection, size_t *count);
bool ecsd_add_component(EcsdClient *client, EcsdSelection selection, const char *component,
                        const EcsdValues *values, size_t value_count, size_t *count);
bool ecsd_remove_component(EcsdClient *client, EcsdSelection selection, const char *component,
                           size_t *count);
bool ecsd_count(EcsdClient *client, EcsdSelection selection, size_t *count);

bool ecsd_set_data(EcsdClient *client, EcsdSelection selection, const EcsdValues *values,
                   size_t value_count);

// Writes columns back to a match, in the order of the read that gave `epoch`. If rows have moved
// since, it fails with ECSD_STALE_EPOCH.
bool ecsd_set_rows(EcsdClient *client, const char *match, uint64_t epoch, const EcsdValues *values,
                   size_t value_count);

// One entity as {entity, components, data}. Like ecsd_call, it always waits.
const EcsdValue *ecsd_get_data(EcsdClient *client, EcsdSelection entity);

// Runs one tick of `dt` seconds.
bool ecsd_update(EcsdClient *client, double dt, EcsdTick *tick);

#ifdef __cplusplus
}
#endif

#endif
