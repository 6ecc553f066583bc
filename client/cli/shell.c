#include "client/cli/shell.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/cli/commands.h"
#include "client/cli/editor.h"
#include "client/cli/help.h"
#include "client/cli/terminal.h"
#include "client/cli/words.h"
#include "proto/trim.h"

typedef struct Shell {
    Session *session;
    Editor *editor; // NULL unless a person is typing
    char *world;    // from `use`, or NULL
    GString *typed; // the lines so far of a command that is unfinished
    bool is_done;
} Shell;

// The socket on which a command waits, or -1.
static volatile sig_atomic_t busy_socket = -1;

// A call has no other way to be cancelled. The next command connects again.
static void on_interrupt(int number) {
    (void)number;
    if (busy_socket >= 0) {
        shutdown(busy_socket, SHUT_RDWR);
    }
}

static bool use_world(Shell *shell, char **words, size_t count) {
    if (count != 1) {
        return complain("`use` takes the name of one world");
    }
    EcsdRequest *request = ecsd_request(shell->session->client, "describe_world");
    ecsd_put_text(request, "world", words[0]);
    if (!ecsd_call(request)) {
        return session_complain(shell->session);
    }
    g_free(shell->world);
    shell->world = g_strdup(words[0]);
    return true;
}

// A world that must be named, as in drop_world, is never taken from `use`.
static void add_world(const Shell *shell, GPtrArray *words) {
    const EcsdValue *parameter =
        help_find(commands_find_parameters(shell->session, words->pdata[0]), "world");
    if (shell->world && parameter && !ecsd_bool(ecsd_get(parameter, "required")) &&
        !words_find_value((char **)words->pdata, words->len, "world")) {
        g_ptr_array_add(words, g_strconcat("world=", shell->world, NULL));
    }
}

static bool run_words(Shell *shell, GPtrArray *words) {
    const char *name = words->pdata[0];
    if (strcmp(name, "exit") == 0 || strcmp(name, "quit") == 0) {
        shell->is_done = true;
        return true;
    }
    // A script must not go on in a daemon that has lost its first half.
    EcsdError err;
    if (shell->editor && !session_ensure_open(shell->session, &err)) {
        return complain("%s", err.message);
    }
    add_world(shell, words);
    busy_socket = ecsd_socket(shell->session->client);
    bool ok = strcmp(name, "use") == 0
                  ? use_world(shell, (char **)words->pdata + 1, words->len - 1)
                  : commands_run(shell->session, (char **)words->pdata, words->len);
    busy_socket = -1;
    fflush(stdout);
    return ok;
}

// Runs the command that this line finishes, if it does.
static bool take_line(Shell *shell, const char *line) {
    g_string_append_len(shell->typed, line, (gssize)strcspn(line, "\r\n"));
    Words split = words_split(shell->typed->str);
    g_autoptr(GPtrArray) words = split.items;
    if (split.is_unfinished) {
        g_string_append_c(shell->typed, '\n');
        return true;
    }
    if (shell->editor && words->len > 0 &&
        !words_find_value((char **)words->pdata, words->len, "token")) {
        editor_remember(shell->editor, shell->typed->str);
    }
    g_string_truncate(shell->typed, 0);
    return words->len == 0 || run_words(shell, words);
}

static Completions complete(void *context, const char *line) {
    Shell *shell = context;
    g_autofree char *whole = g_strconcat(shell->typed->str, line, NULL);
    if (!session_ensure_open(shell->session, &(EcsdError){0})) {
        return (Completions){.choices = g_ptr_array_new()};
    }
    return complete_line(shell->session, shell->world, whole);
}

static void converse(Shell *shell) {
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
    shell->editor = editor_new(complete, shell);
    puts("ecsctl " ECSD_VERSION ". Tab completes, `help` lists the commands, and Ctrl-D leaves.");
    while (!shell->is_done) {
        g_autofree char *world = terminal_escape(shell->world ? shell->world : "default");
        g_autofree char *prompt = g_strconcat(shell->typed->len > 0 ? "..." : world, "> ", NULL);
        const char *line = editor_read(shell->editor, prompt);
        if (line) {
            take_line(shell, line);
        } else {
            shell->is_done = errno != EINTR;
            g_string_truncate(shell->typed, 0);
            putchar('\n');
        }
    }
    editor_free(shell->editor);
}

static bool run_script(Shell *shell) {
    char *line = NULL;
    size_t capacity = 0, number = 0;
    bool ok = true;
    while (ok && !shell->is_done && getline(&line, &capacity, stdin) >= 0) {
        const char *text = line;
        if (number++ == 0) {
            trim_bom(&text, &(size_t){strlen(line)});
        }
        ok = take_line(shell, text) || complain("stopped at line %zu", number);
    }
    free(line);
    return ok && (shell->typed->len == 0 || complain("the input ends inside a quote or a bracket"));
}

bool shell_run(Session *session) {
    Shell shell = {session, .typed = g_string_new(NULL)};
    bool ok = true;
    if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)) {
        converse(&shell);
    } else {
        ok = run_script(&shell);
    }
    g_free(shell.world);
    g_string_free(shell.typed, true);
    return ok;
}
