#include <string.h>

#include "client/c/exchange.h"
#include "client/c/input.h"

static bool read_count(EcsdClient *client, const Pending *pending) {
    EcsdValue result;
    if (!input_value(client, &result)) {
        return false;
    }
    const EcsdValue *count = ecsd_get(&result, "count");
    *(size_t *)pending->target = ecsd_uint(count ? count : &result);
    return true;
}

static bool read_tick(EcsdClient *client, const Pending *pending) {
    EcsdValue result;
    if (!input_value(client, &result)) {
        return false;
    }
    *(EcsdTick *)pending->target = (EcsdTick){
        .tick = ecsd_uint(ecsd_get(&result, "tick")),
        .epoch = ecsd_uint(ecsd_get(&result, "epoch")),
        .applied = ecsd_uint(ecsd_get(&result, "applied")),
        .skipped = ecsd_uint(ecsd_get(&result, "skipped")),
    };
    return true;
}

static bool read_ids(EcsdClient *client, const Pending *pending) {
    uint64_t entries;
    bool ok = input_header(client, HEADER_MAP, &entries);
    for (EcsdValue key; ok && entries > 0; entries--) {
        ok = input_value(client, &key) &&
             (ecsd_text_is(&key, "entities")
                  ? input_bin(client, pending->target, pending->target_count * sizeof(EcsdEntity))
                  : input_value(client, NULL));
    }
    return ok;
}

// Sends the request; `read` fills in `target`, if there is one.
static bool submit(EcsdRequest *request, ReadResult *read, void *target) {
    return exchange_submit(request, (Pending){.read = target ? read : NULL, .target = target});
}

bool ecsd_use_world(EcsdClient *client, const char *world) {
    client_begin_call(client);
    char *copy = world ? strdup(world) : NULL;
    if (world && !copy) {
        return client_fail(client, ECSD_LIMIT, "out of memory");
    }
    free(client->world);
    client->world = copy;
    return true;
}

bool ecsd_create_world(EcsdClient *client, const char *world, const char *lifetime) {
    EcsdRequest *request = ecsd_request(client, "create_world");
    ecsd_put_text(request, "world", world);
    if (lifetime) {
        ecsd_put_text(request, "lifetime", lifetime);
    }
    return submit(request, NULL, NULL) && ecsd_use_world(client, world);
}

bool ecsd_drop_world(EcsdClient *client, const char *world) {
    EcsdRequest *request = ecsd_request(client, "drop_world");
    ecsd_put_text(request, "world", world);
    return submit(request, NULL, NULL);
}

static void put_definition(EcsdRequest *request, const EcsdField *field) {
    ecsd_begin_map(request, NULL);
    ecsd_put_text(request, "name", field->name);
    bool known = (unsigned)field->dtype < ECSD_DTYPE_COUNT;
    ecsd_put_text(request, "dtype", known ? ecsd_dtype_name(field->dtype) : "?");
    ecsd_begin_list(request, "shape");
    for (size_t axis = 0; axis < ECSD_MAX_RANK && field->shape[axis] > 0; axis++) {
        ecsd_put_uint(request, NULL, field->shape[axis]);
    }
    ecsd_end(request);
    if (field->default_json) {
        ecsd_put_json(request, "default", field->default_json);
    }
    ecsd_end(request);
}

bool ecsd_register(EcsdClient *client, const char *component, const EcsdField *fields,
                   size_t field_count) {
    EcsdRequest *request = ecsd_world_request(client, "register", NULL);
    ecsd_begin_list(request, "components");
    ecsd_begin_map(request, NULL);
    ecsd_put_text(request, "name", component);
    ecsd_begin_list(request, "fields");
    for (size_t i = 0; i < field_count; i++) {
        put_definition(request, &fields[i]);
    }
    ecsd_end(request);
    ecsd_end(request);
    ecsd_end(request);
    return submit(request, NULL, NULL);
}

static void put_names(EcsdRequest *request, const char *key, const char *names) {
    static const char SEPARATORS[] = ", \t\r\n";
    ecsd_begin_list(request, key);
    while (*(names += strspn(names, SEPARATORS))) {
        size_t size = strcspn(names, SEPARATORS);
        ecsd_put_sized_text(request, NULL, names, size);
        names += size;
    }
    ecsd_end(request);
}

bool ecsd_spawn(EcsdClient *client, const char *components, size_t count, const EcsdValues *values,
                size_t value_count, EcsdEntity *ids) {
    EcsdRequest *request = ecsd_world_request(client, "spawn", NULL);
    put_names(request, "components", components ? components : "");
    ecsd_put_uint(request, "count", count);
    ecsd_put_values(request, values, value_count);
    return exchange_submit(
        request, (Pending){.read = ids ? read_ids : NULL, .target = ids, .target_count = count});
}

bool ecsd_despawn(EcsdClient *client, EcsdSelection selection, size_t *count) {
    return submit(ecsd_world_request(client, "despawn", &selection), read_count, count);
}

bool ecsd_clear(EcsdClient *client, EcsdSelection selection, size_t *count) {
    return submit(ecsd_world_request(client, "clear", &selection), read_count, count);
}

bool ecsd_add_component(EcsdClient *client, EcsdSelection selection, const char *component,
                        const EcsdValues *values, size_t value_count, size_t *count) {
    EcsdRequest *request = ecsd_world_request(client, "add_component", &selection);
    ecsd_put_text(request, "component", component);
    ecsd_put_values(request, values, value_count);
    return submit(request, read_count, count);
}

bool ecsd_remove_component(EcsdClient *client, EcsdSelection selection, const char *component,
                           size_t *count) {
    EcsdRequest *request = ecsd_world_request(client, "remove_component", &selection);
    ecsd_put_text(request, "component", component);
    return submit(request, read_count, count);
}

bool ecsd_count(EcsdClient *client, EcsdSelection selection, size_t *count) {
    return submit(ecsd_world_request(client, "count", &selection), read_count, count);
}

bool ecsd_set_data(EcsdClient *client, EcsdSelection selection, const EcsdValues *values,
                   size_t value_count) {
    EcsdRequest *request = ecsd_world_request(client, "set_data", &selection);
    ecsd_put_values(request, values, value_count);
    return submit(request, NULL, NULL);
}

bool ecsd_set_rows(EcsdClient *client, const char *match, uint64_t epoch, const EcsdValues *values,
                   size_t value_count) {
    EcsdSelection selection = ecsd_matching(match);
    EcsdRequest *request = ecsd_world_request(client, "set_data", &selection);
    ecsd_put_uint(request, "epoch", epoch);
    ecsd_put_values(request, values, value_count);
    return submit(request, NULL, NULL);
}

const EcsdValue *ecsd_get_data(EcsdClient *client, EcsdSelection entity) {
    return ecsd_call(ecsd_world_request(client, "get_data", &entity));
}

bool ecsd_update(EcsdClient *client, double dt, EcsdTick *tick) {
    EcsdRequest *request = ecsd_world_request(client, "update", NULL);
    ecsd_put_float(request, "dt", dt);
    return submit(request, read_tick, tick);
}
