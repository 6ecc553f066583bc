#include "client/cli/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/cli/help.h"
#include "client/cli/terminal.h"

#define PART_BYTES (4 << 20)
#define BAR_WIDTH 40

static bool is_download(const char *method) {
    return strcmp(method, "save") == 0 || strcmp(method, "export") == 0;
}

static bool is_parameter(const EcsdValue *method, const char *word) {
    size_t size = strcspn(word, "=@");
    char key[64];
    snprintf(key, sizeof key, "%.*s", (int)size, word);
    return word[size] != '\0' && help_find(ecsd_get(method, "params"), key) != NULL;
}

const char *transfer_take_path(const EcsdValue *method, char **words, size_t *word_count) {
    const EcsdValue *name = ecsd_get(method, "name");
    if (!ecsd_text_is(name, "save") && !ecsd_text_is(name, "export") &&
        !ecsd_text_is(name, "load") && !ecsd_text_is(name, "import")) {
        return NULL;
    }
    for (size_t i = 0; i < *word_count; i++) {
        const char *word = words[i];
        if (!is_parameter(method, word)) {
            memmove(&words[i], &words[i + 1], (--*word_count - i) * sizeof *words);
            return word;
        }
    }
    return NULL;
}

// A `total` of 0 is unknown.
static void show_progress(uint64_t done, uint64_t total) {
    if (isatty(STDERR_FILENO) && total > 0) {
        double share = done < total ? (double)done / (double)total : 1;
        char bar[BAR_WIDTH + 1] = "";
        memset(bar, '#', (size_t)(share * BAR_WIDTH));
        fprintf(stderr, "\r[%-*s] %3.0f%%", BAR_WIDTH, bar, share * 100);
    }
}

static void end_progress(void) {
    if (isatty(STDERR_FILENO)) {
        fputs("\r\033[K", stderr);
    }
}

static const EcsdValue *complain_of(const char *verb, const char *path, int problem) {
    complain("cannot %s %s: %s", verb, path, strerror(problem));
    return NULL;
}

static const EcsdValue *finish_call(Session *session, const EcsdValue *result) {
    end_progress();
    if (!result) {
        session_complain(session);
    }
    return result;
}

typedef struct Output {
    FILE *file;
    char *path, *draft; // NULL when it is written in place, as a pipe or a device must be
    int problem;
} Output;

static void open_output(const char *path, Output *output) {
    struct stat status;
    if (strcmp(path, "-") == 0) {
        output->file = stdout;
    } else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        output->file = fopen(path, "w");
    } else {
        char *linked = realpath(path, NULL);
        output->path = g_strdup(linked ? linked : path);
        output->draft = g_strconcat(output->path, ".XXXXXX", NULL);
        int descriptor = mkstemp(output->draft);
        if (descriptor >= 0 && linked) {
            fchmod(descriptor, status.st_mode & ACCESSPERMS);
        }
        free(linked);
        output->file = descriptor >= 0 ? fdopen(descriptor, "w") : NULL;
    }
    output->problem = output->file ? 0 : errno;
}

static void note(Output *output, bool succeeded) {
    output->problem = succeeded || output->problem ? output->problem : errno;
}

static void close_output(Output *output, bool is_whole) {
    if (output->file) {
        note(output,
             fflush(output->file) == 0 && (!output->draft || fsync(fileno(output->file)) == 0));
        note(output, output->file == stdout || fclose(output->file) == 0);
    }
    if (output->draft && is_whole && !output->problem) {
        note(output, rename(output->draft, output->path) == 0);
        int folder = open(dirname(output->path), O_RDONLY | O_DIRECTORY);
        if (folder >= 0) {
            note(output, fsync(folder) == 0 || errno == EINVAL);
            close(folder);
        }
    }
    if (output->draft && output->file && (!is_whole || output->problem)) {
        unlink(output->draft);
    }
    g_free(output->path);
    g_free(output->draft);
}

static void write_part(void *context, const char *name, const EcsdValue *part) {
    Output *output = context;
    const EcsdValue *data = ecsd_get(part, "data");
    if (strcmp(name, "part") == 0 && !output->problem) {
        note(output, fwrite(ecsd_bytes(data), 1, ecsd_size(data), output->file) == ecsd_size(data));
        if (output->file != stdout) {
            show_progress(ecsd_uint(ecsd_get(part, "done")), ecsd_uint(ecsd_get(part, "total")));
        }
    }
}

static const EcsdValue *download(Session *session, const char *method, const char *path,
                                 const EcsdValue *parameters) {
    if (strcmp(method, "save") == 0 && strcmp(path, "-") == 0 && isatty(STDOUT_FILENO)) {
        complain("a saved world is binary, and standard output is a terminal; name a file");
        return NULL;
    }
    Output output = {0};
    const EcsdValue *result = NULL;
    open_output(path, &output);
    if (output.file) {
        EcsdRequest *request = session_request(session, method, parameters);
        ecsd_put_bool(request, "stream", true);
        ecsd_on_notification(session->client, write_part, &output);
        result = finish_call(session, ecsd_call(request));
        ecsd_on_notification(session->client, NULL, NULL);
    }
    close_output(&output, result != NULL);
    return output.problem ? complain_of("write", path, output.problem) : result;
}

// A saved world goes in parts. A scene is one text, so that its errors can have their lines.
static const EcsdValue *send_file(Session *session, const char *method, FILE *file,
                                  const char *path, const EcsdValue *parameters) {
    bool is_scene = strcmp(method, "import") == 0;
    struct stat status = {0};
    fstat(fileno(file), &status);
    char *part = malloc(PART_BYTES);
    JsonText scene = {0};
    const EcsdValue *result = NULL;
    for (uint64_t offset = 0;; offset += PART_BYTES) {
        require_memory(part != NULL && !scene.out_of_memory);
        show_progress(offset, (uint64_t)status.st_size);
        size_t bytes = fread(part, 1, PART_BYTES, file);
        bool has_more = bytes == PART_BYTES;
        if (ferror(file)) {
            result = complain_of("read", path, errno);
            break;
        }
        json_append(&scene, part, is_scene ? bytes : 0);
        if (is_scene && has_more) {
            continue;
        }
        EcsdRequest *request = session_request(session, method, parameters);
        if (is_scene) {
            ecsd_put_bytes(request, "scene", scene.buffer.data, scene.buffer.size);
        } else {
            ecsd_put_bytes(request, "data", part, bytes);
            ecsd_put_uint(request, "offset", offset);
            ecsd_put_bool(request, "more", has_more);
        }
        result = ecsd_call(request);
        if (!result || !has_more) {
            finish_call(session, result);
            break;
        }
    }
    free(part);
    free(scene.buffer.data);
    return result;
}

const EcsdValue *transfer_run(Session *session, const char *method, const char *path,
                              const EcsdValue *parameters) {
    if (is_download(method)) {
        return download(session, method, path, parameters);
    }
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "r");
    if (!file) {
        return complain_of("read", path, errno);
    }
    const EcsdValue *result = send_file(session, method, file, path, parameters);
    if (file != stdin) {
        fclose(file);
    }
    return result;
}
