#include "client/cli/editor.h"

#include <errno.h>
#include <histedit.h>

#include "client/cli/grid.h"
#include "client/cli/terminal.h"

enum {
    HISTORY_LINES = 1000,
    MOST_LISTED = 200
};

struct Editor {
    EditLine *line;
    History *history;
    char *history_path;
    const char *prompt;
    Complete *complete;
    void *context;
};

static Editor *editor_of(EditLine *line) {
    void *editor = NULL;
    el_get(line, EL_CLIENTDATA, &editor);
    return editor;
}

static const char *get_prompt(EditLine *line) {
    return editor_of(line)->prompt;
}

// Of sorted choices, in whole characters.
static size_t common_bytes(const GPtrArray *choices) {
    const char *first = choices->pdata[0], *last = choices->pdata[choices->len - 1];
    size_t size = 0;
    while (first[size] != '\0' && first[size] == last[size]) {
        size++;
    }
    const char *end = NULL;
    g_utf8_validate_len(first, size, &end);
    return (size_t)(end - first);
}

static void list_choices(const GPtrArray *choices) {
    size_t count = MIN(choices->len, MOST_LISTED), widest = 0;
    for (size_t i = 0; i < count; i++) {
        widest = MAX(widest, strlen(choices->pdata[i]));
    }
    size_t columns = MAX(1, terminal_size().columns / (widest + 2));
    size_t rows = (count + columns - 1) / columns;
    Grid grid = {.column_count = columns};
    for (size_t cell = 0; cell < rows * columns; cell++) {
        size_t index = cell % columns * rows + cell / columns;
        grid_add(&grid, index < count ? g_strchomp(choices->pdata[index]) : "");
    }
    putchar('\n');
    grid_print(&grid);
    if (count < choices->len) {
        printf("and %zu more\n", choices->len - count);
    }
}

static unsigned char on_tab(EditLine *line, int key) {
    (void)key;
    const Editor *editor = editor_of(line);
    const LineInfo *info = el_line(line);
    g_autofree char *typed = g_strndup(info->buffer, (size_t)(info->cursor - info->buffer));
    Completions completions = editor->complete(editor->context, typed);
    g_autoptr(GPtrArray) choices = completions.choices;
    if (choices->len == 0) {
        return CC_ERROR;
    }
    size_t common = common_bytes(choices);
    if (common <= completions.typed_bytes) {
        list_choices(choices);
        return CC_REDISPLAY;
    }
    g_autofree char *prefix = g_strndup(choices->pdata[0], common);
    el_insertstr(line, prefix + completions.typed_bytes);
    return CC_REFRESH;
}

static void load_history(Editor *editor) {
    g_autofree char *folder = g_build_filename(g_get_user_state_dir(), "ecsd", NULL);
    g_mkdir_with_parents(folder, 0700);
    editor->history_path = g_build_filename(folder, "ecsctl_history", NULL);
    HistEvent event;
    history(editor->history, &event, H_SETSIZE, HISTORY_LINES);
    history(editor->history, &event, H_SETUNIQUE, 1);
    history(editor->history, &event, H_LOAD, editor->history_path);
}

Editor *editor_new(Complete *complete, void *context) {
    Editor *editor = g_new(Editor, 1);
    *editor = (Editor){el_init("ecsctl", stdin, stdout, stderr), history_init(),
                       .complete = complete, .context = context};
    require_memory(editor->line && editor->history);
    load_history(editor);
    el_set(editor->line, EL_CLIENTDATA, editor);
    el_set(editor->line, EL_PROMPT, get_prompt);
    el_set(editor->line, EL_EDITOR, "emacs");
    el_set(editor->line, EL_SIGNAL, 1);
    el_set(editor->line, EL_HIST, history, editor->history);
    el_set(editor->line, EL_ADDFN, "complete", "Complete a name", on_tab);
    el_set(editor->line, EL_BIND, "^I", "complete", NULL);
    el_set(editor->line, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(editor->line, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_source(editor->line, NULL);
    return editor;
}

void editor_free(Editor *editor) {
    el_end(editor->line);
    history_end(editor->history);
    g_free(editor->history_path);
    g_free(editor);
}

const char *editor_read(Editor *editor, const char *prompt) {
    editor->prompt = prompt;
    fflush(stdout);
    int count = 0;
    const char *line = el_gets(editor->line, &count);
    errno = count < 0 ? errno : 0;
    return line;
}

void editor_remember(Editor *editor, const char *line) {
    HistEvent event;
    history(editor->history, &event, H_ENTER, line);
    history(editor->history, &event, H_SAVE, editor->history_path);
}
