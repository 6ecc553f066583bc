#include "server/store/entity_index.h"

#include <glib.h>
#include <inttypes.h>

#include "server/base/limits.h"

#define SLOTS_IN_PAGE (PAGE_BYTES / sizeof(Slot))
#define RETIRED (2U << GENERATION_BITS)

void entity_index_init(EntityIndex *index, uint32_t first_slot, uint32_t last_slot) {
    *index = (EntityIndex){.first_slot = first_slot, .last_slot = last_slot};
}

void entity_index_hold(const EntityIndex *index, Hold hold) {
    paged_hold(&index->slots, hold);
    paged_hold(&index->numbers.released.items, hold);
}

static ALWAYS_INLINE const Slot *read_slot(const EntityIndex *index, Entity entity) {
    return PAGED_READ(Slot, &index->slots, entity_number(index, entity));
}

static ALWAYS_INLINE Slot *write_slot(Pool *pool, EntityIndex *index, uint32_t number) {
    return PAGED_WRITE(Slot, pool, &index->slots, number, NULL);
}

static inline void prefetch_slots(const EntityIndex *index, const void *ids, size_t count) {
    for (size_t i = 0; count > 1 && i < count; i++) {
        __builtin_prefetch(read_slot(index, entity_at(ids, i)));
    }
}

size_t entity_index_locate(const EntityIndex *index, const void *ids, size_t count, RowRef *rows) {
    const EntityIndex local = *index;
    prefetch_slots(&local, ids, MIN(count, PREFETCH_DISTANCE));
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count) {
            __builtin_prefetch(read_slot(&local, entity_at(ids, i + PREFETCH_DISTANCE)));
        }
        const Slot *slot = entity_index_find(&local, entity_at(ids, i));
        if (slot == NULL) {
            return i;
        }
        rows[i] = slot->row;
    }
    return count;
}

bool entity_index_refuse(const EntityIndex *index, Entity entity, Error *err) {
    bool lived = (entity >> 32) * 2 < read_slot(index, entity)->life;
    return FAIL(err, ECSD_UNKNOWN_ENTITY, "entity %" PRIu64 " %s", entity,
                lived ? "was despawned" : "was never spawned in this world");
}

size_t entity_index_room(const EntityIndex *index) {
    size_t slots = MIN((size_t)index->last_slot - index->first_slot + 1, LIMIT_ENTITIES);
    return slots - numbers_in_use(&index->numbers);
}

void entity_index_issue(Pool *pool, EntityIndex *index, RowRef first, size_t count, Entity *ids) {
    Stack *released = &index->numbers.released;
    uint32_t reused = (uint32_t)MIN(count, released->count);
    released->count -= reused;
    for (uint32_t i = 0; i < reused; i++) {
        uint32_t number = stack_at(released, released->count + i);
        Slot *slot = write_slot(pool, index, number);
        ids[i] = (Entity)(slot->life / 2) << 32 | (index->first_slot + number);
        *slot = (Slot){slot->life + 1, first + i};
    }
    for (uint32_t done = reused; done < count;) {
        uint32_t number = index->numbers.bound;
        uint32_t run = (uint32_t)MIN(count - done, SLOTS_IN_PAGE - number % SLOTS_IN_PAGE);
        Slot *slots = write_slot(pool, index, number);
        uint32_t first_slot = index->first_slot + number;
        for (uint32_t i = 0; i < run; i++) {
            slots[i] = (Slot){1, first + done + i};
            ids[done + i] = first_slot + i;
        }
        index->numbers.bound += run;
        done += run;
    }
}

void entity_index_place(Pool *pool, EntityIndex *index, const Entity *ids, Span rows) {
    for (uint32_t i = 0; i < rows.count; i++) {
        if (i + PREFETCH_DISTANCE < rows.count) {
            __builtin_prefetch(read_slot(index, ids[i + PREFETCH_DISTANCE]), 1);
        }
        write_slot(pool, index, entity_number(index, ids[i]))->row = span_row(rows, i);
    }
}

void entity_index_release(Pool *pool, EntityIndex *index, const Entity *ids, size_t count) {
    uint32_t numbers[CHUNK_ROWS];
    uint32_t reusable = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count) {
            __builtin_prefetch(read_slot(index, ids[i + PREFETCH_DISTANCE]), 1);
        }
        numbers[reusable] = entity_number(index, ids[i]);
        Slot *slot = write_slot(pool, index, numbers[reusable]);
        reusable += ++slot->life != RETIRED;
    }
    stack_push_all(pool, &index->numbers.released, numbers, reusable);
}

static inline bool restore_slot(Pool *pool, EntityIndex *index, Entity entity, Slot slot) {
    uint32_t number = entity_number(index, entity);
    if (entity > HIGHEST_ENTITY || number >= index->numbers.bound || slot.life == 0 ||
        read_slot(index, entity)->life != 0) {
        return false;
    }
    *write_slot(pool, index, number) = slot;
    return true;
}

bool entity_index_restore(Pool *pool, EntityIndex *index, const Entity *ids, size_t count,
                          RowRef first) {
    for (uint32_t i = 0; i < count; i++) {
        if (!restore_slot(pool, index, ids[i],
                          (Slot){(uint32_t)(ids[i] >> 32) * 2 + 1, first + i})) {
            return false;
        }
    }
    return true;
}

bool entity_index_restore_free(Pool *pool, EntityIndex *index, const void *ids, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Entity next = entity_at(ids, i);
        if (!restore_slot(pool, index, next, (Slot){(uint32_t)(next >> 32) * 2, 0})) {
            return false;
        }
        stack_push(pool, &index->numbers.released, entity_number(index, next));
    }
    return true;
}

void entity_index_promise(Pool *pool, EntityIndex *index, Entity entity) {
    write_slot(pool, index, entity_number(index, entity))->life = (uint32_t)(entity >> 32) * 2;
    stack_push(pool, &index->numbers.released, entity_number(index, entity));
}
