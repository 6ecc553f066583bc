// ecsctl calls any of the daemon's methods from the command line, or from a shell of its own.
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

#include "client/cli/commands.h"
#include "client/cli/complete.h"
#include "client/cli/help.h"
#include "client/cli/shell.h"
#include "client/cli/terminal.h"

typedef struct Invocation {
    EcsdOptions options;
    bool json, help, version;
    const char *to_complete; // the start of a line, for a system shell's completion
    char **words;            // the method, then its arguments
    size_t word_count;
} Invocation;

static bool parse_timeout(const char *text, int *timeout_ms) {
    char *end;
    double milliseconds = ceil(strtod(text, &end) * 1000);
    if (*end != '\0' || !(milliseconds > 0 && milliseconds <= INT_MAX)) {
        return complain("--timeout needs a number of seconds above 0, but got '%s'", text);
    }
    *timeout_ms = (int)milliseconds;
    return true;
}

static bool parse_options(int argc, char **argv, Invocation *invocation) {
    static const struct option OPTIONS[] = {
        {"url", required_argument, NULL, 'u'},     {"json", no_argument, NULL, 'j'},
        {"timeout", required_argument, NULL, 't'}, {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},       {"complete", required_argument, NULL, 'c'},
        {"ca-file", required_argument, NULL, 'a'}, {0},
    };
    for (int option; (option = getopt_long(argc, argv, ":h", OPTIONS, NULL)) != -1;) {
        if (option == ':' || option == '?') {
            char letter[] = {'-', (char)optopt, '\0'};
            const char *word = argv[optind - 1];
            return complain("%s '%s'; see `ecsctl help`",
                            option == ':' ? "a value must follow" : "unknown option",
                            strncmp(word, "--", 2) == 0 ? word : letter);
        }
        if (option == 't' && !parse_timeout(optarg, &invocation->options.timeout_ms)) {
            return false;
        }
        invocation->options.url = option == 'u' ? optarg : invocation->options.url;
        invocation->to_complete = option == 'c' ? optarg : invocation->to_complete;
        invocation->options.ca_file = option == 'a' ? optarg : invocation->options.ca_file;
        invocation->json |= option == 'j';
        invocation->help |= option == 'h';
        invocation->version |= option == 'v';
    }
    bool asks_for_help = optind < argc && strcmp(argv[optind], "help") == 0;
    invocation->help |= asks_for_help;
    invocation->words = argv + optind + asks_for_help;
    invocation->word_count = (size_t)(argc - optind - asks_for_help);
    return true;
}

static void print_endings(Session *session, const char *line) {
    Completions completions = complete_line(session, NULL, line);
    for (guint i = 0; i < completions.choices->len; i++) {
        puts((const char *)completions.choices->pdata[i] + completions.typed_bytes);
    }
    g_ptr_array_unref(completions.choices);
}

static bool run(const Invocation *invocation) {
    if (invocation->version) {
        return puts("ecsctl " ECSD_VERSION) != EOF;
    }
    Session session = {invocation->options, .json = invocation->json};
    char *topic = invocation->word_count > 0 ? invocation->words[0] : NULL;
    EcsdError err;
    bool connected = session_ensure_open(&session, &err);
    bool ok = true;
    if (invocation->help && (connected || !topic || help_find(commands_describe(), topic))) {
        ok = commands_run(&session, (char *[]){"help", topic}, topic ? 2 : 1);
        if (!connected && !topic) {
            fflush(stdout);
            complain("the list of methods comes from the daemon: %s", err.message);
        }
    } else if (!connected) {
        ok = complain("%s", err.message);
    } else if (invocation->to_complete) {
        print_endings(&session, invocation->to_complete);
    } else if (invocation->word_count == 0) {
        ok = shell_run(&session);
    } else {
        ok = commands_run(&session, invocation->words, invocation->word_count);
    }
    session_close(&session);
    return ok;
}

int main(int argc, char **argv) {
    terminal_setup();
    Invocation invocation = {.options.name = "ecsctl"};
    bool ok = parse_options(argc, argv, &invocation) && run(&invocation);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        ok = complain("cannot write the result: %s", strerror(errno));
    }
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
