#include "server/command/view.h"

#include "proto/frame.h"
#include "server/base/check.h"
#include "server/command/projection.h"
#include "server/query/scope.h"

// The parts of a view's definition, which is a list. Those that were not given are nil.
enum {
    PART_IDS,
    PART_MATCH,
    PART_PARAMS,
    PART_FIELDS,
    PART_COUNT,
};

// All that a read depends on. A root block's version changes with any write below it.
typedef struct Sources {
    uint64_t chunks, listing, sides, names, schema, globals;
    uint64_t tick; // 0 for a read that does not depend on it
} Sources;

struct View {
    Text definition; // encoded; its key in `views`
    GHashTable *views;
    Pool *pool;
    size_t charged_bytes;
    uint32_t holders;
    msgpack_zone zone;
    const Message *parts;
    Snapshot *last; // or NULL
    Sources sources;
    bool depends_on_tick;
};

GHashTable *views_new(void) {
    return g_hash_table_new(text_key_hash, text_key_equal);
}

static bool pack_listed_ids(Call *call, const SubjectArgs *args, msgpack_packer *packer,
                            Error *err) {
    if (args->entity == NULL && args->entities == NULL) {
        return msgpack_pack_nil(packer) == 0;
    }
    Subject subject;
    if (!subject_resolve(call, &(SubjectArgs){.entity = args->entity, .entities = args->entities},
                         FOR_STRUCTURE, &subject, err)) {
        return false;
    }
    const Selection *selection = &subject.selection;
    Entity *ids = ARENA_NEW(call->arena, Entity, selection->count);
    RowSet seen = row_set_new(call->arena, selection);
    size_t count = 0;
    for (size_t s = 0; s < selection->span_count; s++) {
        for (uint32_t i = 0; i < selection->spans[s].count; i++) {
            RowRef row = span_row(selection->spans[s], i);
            ids[count] = entity_in_row(call->world, row);
            count += !row_set_add(&seen, row);
        }
    }
    return msgpack_pack_bin_with_body(packer, ids, count * sizeof *ids) == 0;
}

static bool pack_definition(Call *call, const SubjectArgs *subject, List fields,
                            msgpack_packer *packer, Error *err) {
    const Message nil = {.type = MSGPACK_OBJECT_NIL};
    Message params = {
        MSGPACK_OBJECT_MAP,
        .via.map = {(uint32_t)subject->params.count, (msgpack_object_kv *)subject->params.entries}};
    Message list = {MSGPACK_OBJECT_ARRAY,
                    .via.array = {(uint32_t)fields.count, (Message *)fields.items}};
    msgpack_pack_array(packer, PART_COUNT);
    if (!pack_listed_ids(call, subject, packer, err)) {
        return false;
    }
    msgpack_pack_object(packer, subject->match != NULL ? *subject->match : nil);
    msgpack_pack_object(packer, params);
    msgpack_pack_object(packer, fields.items != NULL ? list : nil);
    return true;
}

// Takes the definition, if it succeeds.
static bool view_new(Pool *pool, GHashTable *views, msgpack_sbuffer *definition, View **view,
                     Error *err) {
    FrameScanner scanner;
    frame_scanner_reset(&scanner);
    frame_scan(&scanner, definition->data, definition->size,
               &(FrameLimits){UINT64_MAX, UINT64_MAX});
    size_t bytes = definition->alloc + scanner.values * sizeof(Message);
    if (!pool_admit(pool, DEMAND_GROWTH, bytes, err)) {
        return false;
    }
    pool_charge(pool, bytes);
    size_t size = definition->size;
    View *made = *view = g_new(View, 1);
    *made = (View){{msgpack_sbuffer_release(definition), size}, views, pool, bytes, .holders = 1};
    Message list;
    check_allocated(msgpack_zone_init(&made->zone, sizeof(Message) * (scanner.values + 1)) &&
                    msgpack_unpack(made->definition.data, size, NULL, &made->zone, &list) ==
                        MSGPACK_UNPACK_SUCCESS);
    made->parts = list.via.array.ptr;
    g_hash_table_insert(views, &made->definition, made);
    return true;
}

bool view_ensure(Call *call, GHashTable *views, const SubjectArgs *subject, List fields,
                 View **view, Error *err) {
    msgpack_sbuffer definition = {0};
    bool is_sound = pack_definition(call, subject, fields,
                                    &(msgpack_packer){&definition, msgpack_sbuffer_write}, err);
    *view = is_sound ? g_hash_table_lookup(views, &(Text){definition.data, definition.size}) : NULL;
    if (*view != NULL) {
        (*view)->holders++;
    } else if (is_sound) {
        is_sound = view_new(&call->host->pool, views, &definition, view, err);
    }
    msgpack_sbuffer_destroy(&definition);
    return is_sound;
}

void view_release(View *view) {
    if (--view->holders == 0) {
        g_hash_table_remove(view->views, &view->definition);
        snapshot_release(view->last);
        msgpack_zone_destroy(&view->zone);
        pool_refund(view->pool, view->charged_bytes);
        free((char *)view->definition.data);
        g_free(view);
    }
}

static uint64_t version_of(const Block *block) {
    return block != NULL ? block->version : 0;
}

static Sources sources_of(const World *world, bool depends_on_tick) {
    return (Sources){
        version_of(world->tables.chunks.pages),
        version_of(world->tables.listing),
        version_of(world->sides.pages),
        version_of(world->names.cells.pages),
        version_of(world->schema.components.pages),
        version_of(world->globals),
        depends_on_tick ? world->tick : 0,
    };
}

// Chooses by the listed ids that live. A single one is given as `entity`, among whose own fields a
// bare name is then looked for.
static void choose_living(const Call *call, Text listed, SubjectArgs *args) {
    Entity *ids = ARENA_NEW(call->arena, Entity, listed.size / sizeof(Entity));
    size_t count = 0;
    for (size_t i = 0; i < listed.size / sizeof(Entity); i++) {
        const Slot *slot = entity_index_find(&call->world->entities, entity_at(listed.data, i));
        ids[count] = entity_at(listed.data, i);
        count += slot != NULL && !row_is_unborn(call->world, slot->row);
    }
    Message *message = ARENA_NEW(call->arena, Message, 1);
    if (count == 1 && listed.size == sizeof(Entity)) {
        *message = (Message){MSGPACK_OBJECT_POSITIVE_INTEGER, .via.u64 = ids[0]};
        args->entity = message;
    } else {
        *message = (Message){MSGPACK_OBJECT_BIN,
                             .via.bin = {(uint32_t)(count * sizeof *ids), (const char *)ids}};
        args->entities = message;
    }
}

static bool has_change_filter(const Match *match) {
    for (size_t i = 0; i < match->term_count; i++) {
        if (match->terms[i].role >= TERM_ADDED) {
            return true;
        }
    }
    return false;
}

static bool read_into(View *view, Host *host, World *world, Snapshot *snapshot, Error *err) {
    const Message *parts = view->parts;
    Call call = {host, .arena = &snapshot->arena, .world = world};
    SubjectArgs args = {0};
    Text listed;
    List fields = {0};
    if (message_text(&parts[PART_IDS], &listed)) {
        choose_living(&call, listed, &args);
    }
    args.match = parts[PART_MATCH].type != MSGPACK_OBJECT_NIL ? &parts[PART_MATCH] : NULL;
    message_map(&parts[PART_PARAMS], &args.params);
    if (message_list(&parts[PART_FIELDS], &fields) && fields.count == 0) {
        fields.items = parts; // anything but NULL, which would mean the default fields
    }
    Subject subject;
    if (!subject_resolve(&call, &args, FOR_DATA, &subject, err) ||
        !subject_open_scope(&call, &args, &subject, err) ||
        !projection_open(&call, &subject, &subject.selection, fields, true, &snapshot->reader,
                         err)) {
        return false;
    }
    snapshot_seal(snapshot);
    view->depends_on_tick = has_change_filter(&subject.match) || call.scope->has_read_time;
    view->sources = sources_of(world, view->depends_on_tick);
    return true;
}

bool view_capture(View *view, Host *host, World *world, Snapshot **snapshot, Error *err) {
    Sources sources = sources_of(world, view->depends_on_tick);
    if (view->last == NULL || snapshot_is_forgotten(view->last) ||
        memcmp(&sources, &view->sources, sizeof sources) != 0) {
        g_clear_pointer(&view->last, snapshot_release);
        Snapshot *fresh = snapshot_new(&host->pool);
        if (!read_into(view, host, world, fresh, err)) {
            snapshot_release(fresh);
            return false;
        }
        view->last = fresh;
    }
    *snapshot = snapshot_retain(view->last);
    return true;
}
