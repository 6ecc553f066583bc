// Options and wiring.
#include <locale.h>
#include <stdio.h>

#include "server/base/limits.h"
#include "server/base/workers.h"
#include "server/command/demo.h"
#include "server/command/recovery.h"
#include "server/command/start.h"
#include "server/net/listener.h"
#include "server/net/machine.h"
#include "server/net/tls.h"
#include "server/net/token.h"

#define EXIT_USAGE 2
// Most programs are limited by memory bandwidth, which a few threads use up.
#define DEFAULT_MOST_THREADS 8
#define DEFAULT_HTTP_ADDRESS "127.0.0.1:7328"
#define LEAST_MEMORY_BYTES (8 * MIB)

typedef struct Options {
    char *listen;
    char *unix_path;
    char *http;
    char **allowed_hosts;
    char **allowed_origins;
    char *data, *check, *load;
    char *token_file, *grants_file;
    TlsFiles tls;
    char *max_memory;
    char *instructions;
    int threads;
    gboolean demo;
    gboolean in_memory;
    gboolean no_auth;
    gboolean exit_with_stdin;
    gboolean show_version;
    size_t memory_limit_bytes;
    InstructionSet instruction_set;
} Options;

static void options_free(Options *options) {
    g_free(options->listen);
    g_free(options->unix_path);
    g_free(options->http);
    g_strfreev(options->allowed_hosts);
    g_strfreev(options->allowed_origins);
    g_free(options->data);
    g_free(options->check);
    g_free(options->load);
    g_free(options->token_file);
    g_free(options->grants_file);
    g_free(options->tls.certificate);
    g_free(options->tls.key);
    g_free(options->max_memory);
    g_free(options->instructions);
}

static bool is_off(const char *address) {
    return g_strcmp0(address, "off") == 0;
}

static Access http_access(const Options *options, const Tls *tls) {
    return (Access){options->http != NULL ? options->http : DEFAULT_HTTP_ADDRESS,
                    options->allowed_hosts, options->allowed_origins, tls};
}

static bool parse_size(const char *text, size_t *bytes, Error *err) {
    char *unit = NULL;
    double number = g_ascii_strtod(text, &unit);
    g_autofree char *suffix = g_strstrip(g_ascii_strup(unit, -1));
    const char *units = "KMGT";
    const char *found = suffix[0] != '\0' ? strchr(units, suffix[0]) : NULL;
    const char *rest = suffix + (found != NULL);
    number *= found != NULL ? (double)(KIB << 10 * (found - units)) : 1;
    bool is_size = rest[0] == '\0' || strcmp(rest, "B") == 0 || (found && strcmp(rest, "IB") == 0);
    if (!is_size || !(number >= LEAST_MEMORY_BYTES && number < 0x1p60)) {
        return FAIL(err, ECSD_BAD_VALUE,
                    "--max-memory takes a size of 8M or more, such as 512M or 4G; got '%s'", text);
    }
    *bytes = (size_t)number;
    return true;
}

static bool choose_instructions(const char *name, InstructionSet *set, Error *err) {
    InstructionSet best = instruction_set_best();
    for (*set = INSTRUCTIONS_BASELINE; *set <= best; ++*set) {
        if (name == NULL ? *set == best : strcmp(name, instruction_set_name(*set)) == 0) {
            return true;
        }
    }
    return FAIL(
        err, ECSD_BAD_VALUE,
        "--instructions takes baseline, avx2 or avx512, and this CPU goes up to %s; got '%s'",
        instruction_set_name(best), name);
}

static bool check_options(Options *options, Error *err) {
    if (options->threads < 1 || options->threads > MAX_THREADS) {
        return FAIL(err, ECSD_BAD_VALUE, "--threads is from 1 to %d, got %d", MAX_THREADS,
                    options->threads);
    }
    if (!choose_instructions(options->instructions, &options->instruction_set, err)) {
        return false;
    }
    if (is_off(options->listen) && is_off(options->http) && options->unix_path == NULL) {
        return FAIL(err, ECSD_BAD_VALUE,
                    "with --listen off and --http off, give a socket with --unix");
    }
    Access access = http_access(options, NULL);
    if (!access_check(&access, err)) {
        return false;
    }
    if (options->in_memory && options->data != NULL) {
        return FAIL(err, ECSD_BAD_VALUE, "give --data or --memory, not both");
    }
    if (options->no_auth && options->token_file != NULL) {
        return FAIL(err, ECSD_BAD_VALUE, "give --token-file or --no-auth, not both");
    }
    if (options->no_auth && options->grants_file != NULL) {
        return FAIL(err, ECSD_BAD_VALUE, "give --grants or --no-auth, not both");
    }
    if ((options->tls.certificate == NULL) != (options->tls.key == NULL)) {
        return FAIL(err, ECSD_BAD_VALUE, "give both --tls-cert and --tls-key");
    }
    // The other half is for the system, and for the copies that a tick may be forced to make.
    options->memory_limit_bytes = machine_memory_bytes() / 2;
    return options->max_memory == NULL ||
           parse_size(options->max_memory, &options->memory_limit_bytes, err);
}

static bool parse_options(int count, char **arguments, Options *options, Error *err) {
    const GOptionEntry entries[] = {
        {"listen", 0, 0, G_OPTION_ARG_FILENAME, &options->listen,
         "Serve TCP here (default " ECSD_DEFAULT_ADDRESS "; port 0 picks one)", "HOST:PORT|off"},
        {"unix", 0, 0, G_OPTION_ARG_FILENAME, &options->unix_path,
         "Serve a Unix socket, which needs no token", "PATH"},
        {"http", 0, 0, G_OPTION_ARG_FILENAME, &options->http,
         "Serve HTTP and WebSocket here (default " DEFAULT_HTTP_ADDRESS ")", "HOST:PORT|off"},
        {"allow-host", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->allowed_hosts,
         "Answer HTTP requests for this name too; may be repeated", "NAME"},
        {"allow-origin", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->allowed_origins,
         "Let web pages from here call the daemon; may be repeated", "ORIGIN"},
        {"data", 0, 0, G_OPTION_ARG_FILENAME, &options->data,
         "Store worlds here (default $XDG_STATE_HOME/ecsd/data)", "DIR"},
        {"memory", 0, 0, G_OPTION_ARG_NONE, &options->in_memory, "Keep worlds in memory only",
         NULL},
        {"token-file", 0, 0, G_OPTION_ARG_FILENAME, &options->token_file,
         "The token, made if missing (default $XDG_STATE_HOME/ecsd/token)", "PATH"},
        {"grants", 0, 0, G_OPTION_ARG_FILENAME, &options->grants_file,
         "Further tokens, which are read-only or for named worlds", "PATH"},
        {"tls-cert", 0, 0, G_OPTION_ARG_FILENAME, &options->tls.certificate,
         "Serve TCP and HTTP over TLS, with this certificate chain (PEM)", "PATH"},
        {"tls-key", 0, 0, G_OPTION_ARG_FILENAME, &options->tls.key,
         "The certificate's private key (PEM)", "PATH"},
        {"no-auth", 0, 0, G_OPTION_ARG_NONE, &options->no_auth,
         "Require no token; for loopback addresses only", NULL},
        {"max-memory", 0, 0, G_OPTION_ARG_FILENAME, &options->max_memory,
         "The memory budget, such as 512M (default: half of what there is)", "SIZE"},
        {"threads", 0, 0, G_OPTION_ARG_INT, &options->threads,
         "The threads that run large programs (default: one for each CPU, up to 8)", "N"},
        {"instructions", 0, 0, G_OPTION_ARG_FILENAME, &options->instructions,
         "Limit the vector instructions; results are the same (default: the CPU's best)",
         "baseline|avx2|avx512"},
        {"demo", 0, 0, G_OPTION_ARG_NONE, &options->demo,
         "Add a small running world named \"demo\"", NULL},
        {"exit-with-stdin", 0, 0, G_OPTION_ARG_NONE, &options->exit_with_stdin,
         "Stop when standard input, a pipe, is closed: with the program that holds it", NULL},
        {"load", 0, 0, G_OPTION_ARG_FILENAME, &options->load,
         "Make the default world from a scene or a saved world, unless one is stored", "FILE"},
        {"check", 0, 0, G_OPTION_ARG_FILENAME, &options->check,
         "Verify a data directory without changing it, and exit", "DIR"},
        {"version", 0, 0, G_OPTION_ARG_NONE, &options->show_version, "Print the version", NULL},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("- an entity-component-system server");
    g_autoptr(GError) problem = NULL;
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &count, &arguments, &problem)) {
        return FAIL(err, ECSD_BAD_VALUE, "%s; see --help", problem->message);
    }
    if (count > 1) {
        return FAIL(err, ECSD_BAD_VALUE, "unexpected argument '%s'; see --help", arguments[1]);
    }
    return check_options(options, err);
}

static bool start_listening(Server *server, const Options *options, Error *err) {
    const char *address = options->listen != NULL ? options->listen : ECSD_DEFAULT_ADDRESS;
    Access access = http_access(options, server->tls);
    return (is_off(address) || listen_on_tcp(server, address, !options->no_auth, err)) &&
           (options->unix_path == NULL || listen_on_unix(server, options->unix_path, err)) &&
           (is_off(access.address) || listen_on_http(server, &access, !options->no_auth, err));
}

static void warn(const char *message) {
    fprintf(stderr, "ecsd: %s\n", message);
}

// What the daemon and its clients know each other by. Each may be NULL.
typedef struct Credentials {
    char *token;
    GArray *grants;
    Tls *tls;
} Credentials;

static void credentials_clear(Credentials *credentials) {
    g_free(credentials->token);
    g_clear_pointer(&credentials->grants, g_array_unref);
    g_clear_pointer(&credentials->tls, tls_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Credentials, credentials_clear)

static Text own_token(const Credentials *credentials) {
    return text_from(credentials->token != NULL ? credentials->token : "");
}

static bool read_tokens(const Options *options, Credentials *credentials, Error *err) {
    g_autofree char *usual = g_build_filename(g_get_user_state_dir(), "ecsd", "token", NULL);
    const char *path = options->token_file != NULL ? options->token_file : usual;
    bool needs_token = !options->no_auth && !(is_off(options->listen) && is_off(options->http));
    return (!needs_token || token_ensure(path, &credentials->token, err)) &&
           (options->grants_file == NULL ||
            token_read_grants(options->grants_file, own_token(credentials), &credentials->grants,
                              err));
}

static bool read_certificate(const Options *options, Credentials *credentials, Error *err) {
    if (options->tls.certificate == NULL) {
        return true;
    }
    if (!tls_open(options->tls, &credentials->tls, err)) {
        return false;
    }
    // The worlds should still run, and be within reach of the Unix socket.
    const char *problem = tls_find_date_problem(credentials->tls);
    if (problem != NULL) {
        warn(problem);
    }
    return true;
}

static HostOptions host_options(const Options *options, Disk *disk,
                                const Credentials *credentials) {
    return (HostOptions){
        .memory_limit_bytes = options->memory_limit_bytes,
        .connection_limit = machine_connection_limit(),
        .threads = (size_t)options->threads,
        .instructions = options->instruction_set,
        .token = own_token(credentials),
        .grants = credentials->grants,
        .data = {disk, .salt = g_random_int(), .warn = warn},
        .clock_ns = uv_hrtime,
    };
}

static bool serve(const Options *options, Disk *disk, Error *err) {
    g_auto(Credentials) credentials = {0};
    if (!read_tokens(options, &credentials, err) || !read_certificate(options, &credentials, err)) {
        return false;
    }
    Server server;
    HostOptions settings = host_options(options, disk, &credentials);
    server_init(&server, &settings);
    server.tls = credentials.tls;
    bool started = (!options->exit_with_stdin || server_stop_with_stdin(&server, err)) &&
                   (disk == NULL || host_recover(&server.host, err)) &&
                   (options->load == NULL || host_start_from(&server.host, options->load, err)) &&
                   (!options->demo || demo_start(&server.host, err)) &&
                   start_listening(&server, options, err);
    if (started) {
        puts("ready");
        fflush(stdout);
        server_run(&server);
    }
    server_destroy(&server);
    return started;
}

static void report_file(const char *line, bool is_sound) {
    if (is_sound) {
        puts(line);
    } else {
        warn(line);
    }
}

static bool check(const Options *options, Disk *disk, Error *err) {
    Host host;
    HostOptions settings = host_options(options, disk, &(Credentials){0});
    host_init(&host, &settings);
    bool sound = host_check(&host, report_file, err);
    host_destroy(&host);
    return sound;
}

static bool run(const Options *options, Error *err) {
    g_autofree char *default_path = g_build_filename(g_get_user_state_dir(), "ecsd", "data", NULL);
    Disk *disk = NULL;
    bool succeeded = false;
    if (options->check != NULL) {
        succeeded =
            disk_open(options->check, DISK_TO_CHECK, &disk, err) && check(options, disk, err);
    } else {
        // Passing a file size limit is then an error of the write, like a full disk.
        signal(SIGXFSZ, SIG_IGN);
        succeeded = (options->in_memory || disk_open(options->data ? options->data : default_path,
                                                     DISK_TO_SERVE, &disk, err)) &&
                    serve(options, disk, err);
    }
    g_clear_pointer(&disk, disk_close);
    return succeeded;
}

int main(int count, char **arguments) {
    setlocale(LC_CTYPE, "");
    Options options = {.threads = (int)MIN(uv_available_parallelism(), DEFAULT_MOST_THREADS)};
    Error err;
    int status = EXIT_SUCCESS;
    if (!parse_options(count, arguments, &options, &err)) {
        status = EXIT_USAGE;
    } else if (options.show_version) {
        puts("ecsd " ECSD_VERSION);
    } else if (!run(&options, &err)) {
        status = EXIT_FAILURE;
    }
    if (status != EXIT_SUCCESS) {
        warn(err.message);
    }
    options_free(&options);
    return status;
}
