#include "client/cli/commands.h"

#include <glib.h>

#include "client/cli/arguments.h"
#include "client/cli/browser.h"
#include "client/cli/help.h"
#include "client/cli/terminal.h"
#include "client/cli/top.h"
#include "client/cli/transfer.h"
#include "client/cli/watch.h"
#include "proto/rpc.h"

enum {
    MOST_PARAMETERS = 8
};

typedef struct Parameter {
    const char *name, *type, *help;
} Parameter;

typedef struct Command {
    const char *name, *summary;
    bool (*run)(Session *session, const EcsdValue *parameters);
    Parameter parameters[MOST_PARAMETERS];
} Command;

static const Command COMMANDS[] = {
    {"open",
     "Show the debugger in a browser, logged in.",
     browser_open,
     {{"world", "text", "The world to show first."},
      {"print", "bool", "Only print the link. Default: false."}}},
    {"watch",
     "Print the rows of a match, and then each change to them, until interrupted.",
     watch_run,
     {{"match", "match", "What to follow. It may also be the first word, without match=."},
      {"world", "text", "The world's name."},
      {"fields", "list", "The fields and expressions to show."},
      {"every", "integer", "The fewest ticks between two deltas."},
      {"interval_ms", "integer", "The fewest milliseconds between two deltas."},
      {"immediate", "bool", "Also show what is written between ticks. Default: true."},
      {"count", "integer", "Stop after this many deltas."}}},
    {"top",
     "Show the worlds, their tick times and the clients, live. Press q to leave.",
     top_run,
     {{"interval", "number", "The seconds between two readings. Default: 1."}}},
};

static void pack_entry(msgpack_packer *packer, const char *key, const char *text) {
    pack_string(packer, key);
    pack_string(packer, text);
}

static void pack_command(msgpack_packer *packer, const Command *command) {
    size_t count = 0;
    while (count < MOST_PARAMETERS && command->parameters[count].name) {
        count++;
    }
    msgpack_pack_map(packer, 3);
    pack_entry(packer, "name", command->name);
    pack_entry(packer, "summary", command->summary);
    pack_string(packer, "params");
    msgpack_pack_array(packer, count);
    for (size_t i = 0; i < count; i++) {
        msgpack_pack_map(packer, 3);
        pack_entry(packer, "name", command->parameters[i].name);
        pack_entry(packer, "type", command->parameters[i].type);
        pack_entry(packer, "help", command->parameters[i].help);
    }
}

const EcsdValue *commands_describe(void) {
    static Kept kept;
    static const EcsdValue *description;
    if (!description) {
        msgpack_packer packer = kept_packer(&kept);
        msgpack_pack_array(&packer, G_N_ELEMENTS(COMMANDS));
        for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
            pack_command(&packer, &COMMANDS[i]);
        }
        description = kept_value(&kept);
    }
    return description;
}

static const EcsdValue *find_description(const Session *session, const char *name) {
    const EcsdValue *own = help_find(commands_describe(), name);
    return own ? own : help_find(session->methods, name);
}

const EcsdValue *commands_find_parameters(const Session *session, const char *name) {
    return ecsd_get(find_description(session, name), "params");
}

static bool help(const Session *session, const char *name) {
    if (!name) {
        help_print_overview(commands_describe(), session->methods);
    } else if (find_description(session, name)) {
        help_print_method(find_description(session, name));
    } else {
        return complain("there is no method '%s'; `ecsctl help` lists them", name);
    }
    return true;
}

// The daemon checks the parameters of its own methods.
static bool check_parameters(const Session *session, const char *name, const EcsdValue *given) {
    for (size_t i = 0; i < ecsd_size(given); i++) {
        g_autofree char *key = kept_string(ecsd_key_at(given, i));
        const EcsdValue *parameter = help_find(commands_find_parameters(session, name), key);
        if (!parameter) {
            return complain("%s has no parameter '%s'; see `ecsctl help %s`", name, key, name);
        }
        if (ecsd_text_is(ecsd_get(parameter, "type"), "bool") &&
            ecsd_kind(ecsd_at(given, i)) != ECSD_KIND_BOOL) {
            return complain("%s must be true or false", key);
        }
    }
    return true;
}

static bool run_packed(Session *session, const char *name, const EcsdValue *parameters) {
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
        if (strcmp(COMMANDS[i].name, name) == 0) {
            return check_parameters(session, name, parameters) &&
                   COMMANDS[i].run(session, parameters);
        }
    }
    return session_call(session, name, parameters);
}

// Whether a word starts like key=value or key@file. A match has an = only after a space or a
// bracket.
static bool is_keyed(const char *word) {
    char end = word[strcspn(word, "=@ ({")];
    return end == '=' || end == '@';
}

bool commands_run(Session *session, char **words, size_t word_count) {
    if (strcmp(words[0], "help") == 0) {
        return help(session, word_count > 1 ? words[1] : NULL);
    }
    char **arguments = g_memdup2(words, word_count * sizeof *words);
    bool has_bare_match = strcmp(words[0], "watch") == 0 && word_count > 1 && !is_keyed(words[1]);
    char *match = has_bare_match ? arguments[1] = g_strconcat("match=", words[1], NULL) : NULL;
    Kept parameters = {0};
    const EcsdValue *description = find_description(session, words[0]);
    size_t count = word_count - 1;
    const char *path = transfer_take_path(description, arguments + 1, &count);
    bool ok = arguments_pack(description, arguments + 1, count, &parameters) &&
              (path ? session_transfer(session, words[0], path, kept_value(&parameters))
                    : run_packed(session, words[0], kept_value(&parameters)));
    kept_free(&parameters);
    g_free(match);
    g_free(arguments);
    return ok;
}
