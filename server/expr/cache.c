#include "server/expr/cache.h"

enum {
    MAX_CACHE_BYTES = 16 << 20,
    MAX_VARIANTS = 8, // of one text, which differ in their types or their fields
};

struct ProgramCache {
    const Kernels *kernels;
    GHashTable *variants; // a GString of sections, to a GPtrArray of programs, the newest last
    GString *key;
    size_t bytes; // roughly, since the table was last emptied
};

static void free_key(void *key) {
    g_string_free(key, true);
}

static unsigned hash_key(const void *key) {
    const GString *string = key;
    return text_key_hash(&(Text){string->str, string->len});
}

ProgramCache *program_cache_new(const Kernels *kernels) {
    ProgramCache *cache = g_new0(ProgramCache, 1);
    cache->kernels = kernels;
    cache->variants = g_hash_table_new_full(hash_key, (GEqualFunc)g_string_equal, free_key,
                                            (GDestroyNotify)g_ptr_array_unref);
    cache->key = g_string_new(NULL);
    return cache;
}

void program_cache_free(ProgramCache *cache) {
    g_hash_table_unref(cache->variants);
    free_key(cache->key);
    g_free(cache);
}

// False if the text is too long to be worth keeping.
static bool write_key(GString *key, const Section *sections, size_t count) {
    g_string_truncate(key, 0);
    for (size_t i = 0; i < count; i++) {
        Text text = sections[i].text;
        if (key->len + text.size > MAX_CACHE_BYTES / 64) {
            return false;
        }
        const size_t header[] = {sections[i].kind, text.size};
        g_string_append_len(key, (const char *)header, sizeof header);
        g_string_append_len(key, text.data, (gssize)text.size);
    }
    return true;
}

// Compiling takes microseconds, so a full cache simply starts again.
static void keep(ProgramCache *cache, Program *program) {
    size_t bytes = program_bytes(program) + 2 * cache->key->len;
    cache->bytes += bytes;
    if (cache->bytes > MAX_CACHE_BYTES) {
        g_hash_table_remove_all(cache->variants);
        cache->bytes = bytes;
    }
    GPtrArray *variants = g_hash_table_lookup(cache->variants, cache->key);
    if (variants == NULL) {
        variants = g_ptr_array_new_with_free_func((GDestroyNotify)program_release);
        GString *key = g_string_new_len(cache->key->str, (gssize)cache->key->len);
        g_hash_table_insert(cache->variants, key, variants);
    }
    if (variants->len == MAX_VARIANTS) {
        g_ptr_array_remove_index(variants, 0);
    }
    g_ptr_array_add(variants, program_retain(program));
}

bool program_cache_compile(ProgramCache *cache, const Section *sections, size_t count,
                           const Resolver *resolver, Program **program, Error *err) {
    bool cached = write_key(cache->key, sections, count);
    const GPtrArray *variants = cached ? g_hash_table_lookup(cache->variants, cache->key) : NULL;
    for (size_t i = variants != NULL ? variants->len : 0; i-- > 0;) {
        if (program_is_current(variants->pdata[i], resolver)) {
            *program = program_retain(variants->pdata[i]);
            return true;
        }
    }
    if (!program_compile(cache->kernels, sections, count, resolver, program, err)) {
        return false;
    }
    if (cached) {
        keep(cache, *program);
    }
    return true;
}
