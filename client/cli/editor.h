// Reads lines from a terminal with libedit: Emacs keys, a history that is kept between runs, and
// completion on Tab.
#ifndef ECSD_CLI_EDITOR_H
#define ECSD_CLI_EDITOR_H

#include "client/cli/complete.h"

typedef struct Editor Editor;

// Is given the line up to the cursor.
typedef Completions Complete(void *context, const char *line);

Editor *editor_new(Complete *complete, void *context);
void editor_free(Editor *editor);

// The line lasts until the next call. NULL at the end of input, or with errno EINTR if a signal's
// handler ran.
const char *editor_read(Editor *editor, const char *prompt);

void editor_remember(Editor *editor, const char *line);

#endif
