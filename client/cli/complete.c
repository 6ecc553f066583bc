#include "client/cli/complete.h"

#include "client/cli/commands.h"
#include "client/cli/help.h"
#include "client/cli/terminal.h"
#include "client/cli/words.h"

typedef struct Completer {
    Session *session;
    const char *world;
    const char *stem;    // what a choice must start with
    GHashTable *choices; // a set of char *
} Completer;

static bool is_among(const char *word, const char *const *words) {
    return g_strv_contains(words, word);
}

// A name that would need quotes or escapes is left for the user to type.
static void offer(Completer *completer, const char *name, const char *ending) {
    g_autofree char *shown = terminal_escape(name);
    if (g_str_has_prefix(name, completer->stem) && !strpbrk(shown, " '\"\\[{")) {
        g_hash_table_add(completer->choices, g_strconcat(name, ending, NULL));
    }
}

static void offer_each(Completer *completer, const EcsdValue *maps, const char *key,
                       const char *ending) {
    for (size_t i = 0; i < ecsd_size(maps); i++) {
        g_autofree char *name = kept_string(ecsd_get(ecsd_at(maps, i), key));
        offer(completer, name, ending);
    }
}

static void offer_commands(Completer *completer) {
    offer_each(completer, completer->session->methods, "name", " ");
    offer_each(completer, commands_describe(), "name", " ");
    offer(completer, "help", " ");
}

static void offer_worlds(Completer *completer) {
    offer_each(completer, ecsd_call_json(completer->session->client, "list_worlds", NULL), "world",
               " ");
}

static const EcsdValue *fetch_components(const Completer *completer) {
    EcsdRequest *request = ecsd_request(completer->session->client, "describe_world");
    if (completer->world) {
        ecsd_put_text(request, "world", completer->world);
    }
    return ecsd_get(ecsd_call(request), "components");
}

// Bare names, and Component.field once the stem has a dot or could be nothing else.
static void offer_fields(Completer *completer, const EcsdValue *components, const char *ending) {
    for (size_t i = 0; i < ecsd_size(components); i++) {
        offer_each(completer, ecsd_get(ecsd_at(components, i), "fields"), "name", ending);
    }
    if (g_hash_table_size(completer->choices) > 0) {
        return;
    }
    for (size_t i = 0; i < ecsd_size(components); i++) {
        g_autofree char *component = kept_string(ecsd_get(ecsd_at(components, i), "name"));
        const EcsdValue *fields = ecsd_get(ecsd_at(components, i), "fields");
        for (size_t f = 0; f < ecsd_size(fields); f++) {
            g_autofree char *field = kept_string(ecsd_get(ecsd_at(fields, f), "name"));
            g_autofree char *full_name = g_strjoin(".", component, field, NULL);
            offer(completer, full_name, ending);
        }
    }
}

static bool is_keyed_by_field(const char *key) {
    return is_among(key, (const char *[]){"data", "columns", NULL});
}

static void offer_parameters(Completer *completer, char *const *words, size_t count) {
    const EcsdValue *parameters = commands_find_parameters(completer->session, words[0]);
    for (size_t i = 0; i < ecsd_size(parameters); i++) {
        g_autofree char *key = kept_string(ecsd_get(ecsd_at(parameters, i), "name"));
        if (!words_find_value(words, count, key)) {
            offer(completer, key, is_keyed_by_field(key) ? "." : "=");
        }
    }
}

static const char *last_name_in(const char *value) {
    const char *name = value + strlen(value);
    while (name > value &&
           (g_ascii_isalnum(name[-1]) || strchr("_.", name[-1]) || (unsigned char)name[-1] > 127)) {
        name--;
    }
    return name;
}

static void offer_values(Completer *completer, const char *key, const char *value) {
    if (strcmp(key, "world") == 0) {
        completer->stem = value;
        offer_worlds(completer);
        return;
    }
    completer->stem = last_name_in(value);
    bool is_match = strcmp(key, "match") == 0;
    bool is_program = strcmp(key, "code") == 0 || (is_match && strstr(value, "where "));
    bool wants_components =
        is_match || is_among(key, (const char *[]){"component", "components", "relation", NULL});
    bool wants_fields =
        is_among(key, (const char *[]){"field", "fields", "order_by", "group_by", "values", NULL});
    if (is_program || wants_components || wants_fields) {
        const EcsdValue *components = fetch_components(completer);
        if (is_program || wants_components) {
            offer_each(completer, components, "name", "");
            offer(completer, "ChildOf", "");
            offer(completer, "Disabled", "");
            offer(completer, "Prefab", "");
        }
        if (is_program || wants_fields || strchr(completer->stem, '.')) {
            offer_fields(completer, components, "");
        }
    }
}

// `words` are those before the one that is being typed.
static void offer_for(Completer *completer, char *const *words, size_t count, const char *typed) {
    g_autofree char *key = g_strndup(typed, strcspn(typed, ".="));
    const char *equals = strchr(typed, '=');
    if (count == 0 || strcmp(words[0], "help") == 0) {
        offer_commands(completer);
        if (count == 0) {
            offer(completer, "use", " ");
            offer(completer, "exit", "");
        }
    } else if (strcmp(words[0], "use") == 0) {
        offer_worlds(completer);
    } else if (equals) {
        offer_values(completer, key, equals + 1);
    } else if (is_keyed_by_field(key) && typed[strlen(key)] == '.') {
        completer->stem = typed + strlen(key) + 1;
        offer_fields(completer, fetch_components(completer), "=");
    } else {
        offer_parameters(completer, words, count);
    }
}

static int compare_choices(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

Completions complete_line(Session *session, const char *world, const char *line) {
    Words split = words_split(line);
    g_autoptr(GPtrArray) items = split.items;
    char *const *words = (char **)items->pdata;
    size_t count = items->len - split.ends_in_word;
    const char *typed = split.ends_in_word ? words[count] : "";
    const char *named_world = words_find_value(words, count, "world");
    g_autoptr(GHashTable) choices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Completer completer = {session, named_world ? named_world : world, typed, choices};
    offer_for(&completer, words, count, typed);

    Completions completions = {g_ptr_array_new_with_free_func(g_free), strlen(completer.stem)};
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, choices);
    for (void *choice; g_hash_table_iter_next(&iterator, &choice, NULL);) {
        g_ptr_array_add(completions.choices, g_strdup(choice));
    }
    g_ptr_array_sort(completions.choices, compare_choices);
    return completions;
}
