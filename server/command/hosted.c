#include "server/command/hosted.h"

#include "server/base/limits.h"
#include "server/command/watch.h"

#define DEFAULT_HISTORY_BYTES (256 * MIB)

const char *const LIFETIME_NAMES[] = {"durable", "memory", "connection", NULL};

Image image_of_new_world(Pool *pool, Text name, uint32_t first_slot, uint32_t last_slot) {
    Image image = {name, .settings.history.bytes = DEFAULT_HISTORY_BYTES};
    world_init(&image.world, pool, first_slot, last_slot);
    return image;
}

HostedWorld *hosted_new(Image image, Lifetime lifetime) {
    HostedWorld *hosted = g_new(HostedWorld, 1);
    *hosted = (HostedWorld){
        .world = image.world,
        .name = {g_ref_string_new_len(image.name.data, (gssize)image.name.size), image.name.size},
        .lifetime = lifetime,
        .pace.hz = image.hz,
        .settings = image.settings,
        .checkpoints = image.checkpoints,
        .holders = 1,
    };
    return hosted;
}

void hosted_release(HostedWorld *hosted) {
    if (--hosted->holders == 0) {
        g_clear_pointer(&hosted->log, log_release);
        g_ref_string_release((char *)hosted->name.data);
        g_free(hosted);
    }
}

Image hosted_give_image(HostedWorld *hosted) {
    inspection_clear(&hosted->inspection);
    Image image = {.settings = hosted->settings, hosted->world, hosted->checkpoints};
    history_forget_from(&hosted->history, 0);
    if (hosted->log != NULL) {
        hosted->log->owner = NULL;
    }
    hosted->is_dropped = true;
    hosted_release(hosted);
    return image;
}

void hosted_discard(HostedWorld *hosted) {
    Image image = hosted_give_image(hosted);
    image_release(&image);
}

void hosted_attach_log(HostedWorld *hosted, Log *log) {
    hosted->log = log;
    log->owner = hosted;
    log->syncs_always = !hosted->settings.syncs_on_tick;
}

void hosted_configure(HostedWorld *hosted, WorldSettings settings) {
    hosted->settings = settings;
    if (hosted->log != NULL) {
        hosted->log->syncs_always = !settings.syncs_on_tick;
    }
    history_fit(&hosted->history, settings.history);
    if (history_oldest(&hosted->history) == NULL) {
        hosted_record_history(hosted);
    }
}

void hosted_take_state(HostedWorld *hosted, World state) {
    state.epoch = hosted_next_epoch(hosted);
    world_replace(&hosted->world, state);
    watch_note_change(hosted->watch);
    inspection_note_jump(&hosted->inspection);
}

void hosted_take_image(HostedWorld *hosted, Image image) {
    hosted_take_state(hosted, image.world);
    checkpoints_clear(&hosted->checkpoints);
    hosted->checkpoints = image.checkpoints;
    history_forget_from(&hosted->history, 0);
    hosted_configure(hosted, image.settings);
}

void hosted_restart_history(HostedWorld *hosted) {
    history_forget_from(&hosted->history, 0);
    hosted_record_history(hosted);
}
