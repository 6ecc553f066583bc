#include "server/command/session.h"
#include "server/command/worlds.h"

#include "server/command/durable.h"

void call_enter(Call *call, HostedWorld *hosted) {
    call->hosted = hosted;
    call->world = hosted != NULL ? &hosted->world : NULL;
    call->first_tick = hosted != NULL ? hosted->world.tick : 0;
    if (hosted != NULL) {
        hosted->world.author = call->session->profile.id;
    }
}

bool call_add_world(Call *call, Image image, Lifetime lifetime, Error *err) {
    const Grant *grant = call->session->grant;
    if (!grant_check_write(grant, err) || !grant_check_world(grant, image.name, err)) {
        image_release(&image);
        return false;
    }
    HostedWorld *hosted = NULL;
    bool added = host_add_world(call->host, image, lifetime, call->session, &hosted, err);
    // A refusal tells of the world that has the name.
    call_enter(call, added ? hosted : host_find_world(call->host, image.name));
    return added;
}

static bool store_replacement(Call *call, Image image, Error *err) {
    image.name = call->hosted->name;
    image.hz = call->hosted->pace.hz;
    image.world.epoch = hosted_next_epoch(call->hosted);
    return call->hosted->log == NULL ||
           log_restart_from(call->hosted->log, &image, call->arena, err);
}

bool call_replace_state(Call *call, World state, Error *err) {
    Image image = hosted_image(call->hosted);
    image.world = state;
    if (!store_replacement(call, image, err)) {
        world_release(&state);
        return false;
    }
    hosted_take_state(call->hosted, state);
    return true;
}

bool placement_resolve(Call *call, Text world, Text lifetime, bool replaces, Placement *placement,
                       Error *err) {
    placement->name = world_name_or_default(world);
    HostedWorld *existing = placement->replaced = host_find_world(call->host, placement->name);
    call_enter(call, existing);
    if (!host_choose_lifetime(call->host, lifetime, &placement->lifetime, err)) {
        return false;
    }
    if (existing == NULL) {
        return host_admit_world(call->host, placement->name, err);
    }
    bool is_default = text_equal(existing->name, world_name_or_default((Text){0}));
    if (!replaces && (!is_default || host_default_is_used(call->host))) {
        return FAIL(err, ECSD_ALREADY_EXISTS,
                    "world '%.*s' already exists; to lose it, ask to replace it",
                    TEXT_ARGS(existing->name));
    }
    return lifetime.data == NULL || placement->lifetime == existing->lifetime ||
           FAIL(err, ECSD_ALREADY_EXISTS,
                "world '%.*s' is '%s', and replacing it does not change that",
                TEXT_ARGS(existing->name), LIFETIME_NAMES[existing->lifetime]);
}

bool placement_put(Call *call, const Placement *placement, Image image, Error *err) {
    image.name = placement->name;
    image.hz = 0;
    if (placement->replaced == NULL) {
        return call_add_world(call, image, placement->lifetime, err);
    }
    if (!store_replacement(call, image, err)) {
        image_release(&image);
        return false;
    }
    hosted_take_image(placement->replaced, image);
    return true;
}
