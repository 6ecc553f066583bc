#include "client/cli/help.h"

#include <stdio.h>

#include "client/cli/grid.h"

const EcsdValue *help_find(const EcsdValue *entries, const char *name) {
    for (size_t i = 0; i < ecsd_size(entries); i++) {
        if (ecsd_text_is(ecsd_get(ecsd_at(entries, i), "name"), name)) {
            return ecsd_at(entries, i);
        }
    }
    return NULL;
}

static void print_usage(void) {
    puts("Usage: ecsctl [--url URL] [--json] [--timeout SECONDS] METHOD [key=value ...]\n"
         "       ecsctl save|export|load|import FILE [key=value ...]\n"
         "       ecsctl help [METHOD]\n"
         "       ecsctl              a shell: the same commands, and `use WORLD` and `exit`\n"
         "\n"
         "  key=value           JSON, or else text; a list may be written a,b,c\n"
         "  key.name=value      one entry of a map, as in data.hp=100\n"
         "  key@FILE            the value is in a file; - is standard input\n"
         "\n"
         "  --url URL           tcp://HOST:PORT, tls://HOST:PORT or unix:///PATH; default\n"
         "                      $ECSD_URL, then tcp://" ECSD_DEFAULT_ADDRESS "\n"
         "  --ca-file PATH      the certificate authorities to trust for tls://; default\n"
         "                      $ECSD_CA_FILE, then the system's\n"
         "  --json              print the result as one line of JSON\n"
         "  --timeout SECONDS   give up when the daemon is silent for this long\n"
         "  --version           print ecsctl's version\n"
         "\n"
         "The token comes from $ECSD_TOKEN or, on this machine, from the daemon's token file.");
}

static void add_entry(Grid *grid, const EcsdValue *map, const char *key) {
    grid_write_text(grid, ecsd_get(map, key));
    grid_end_cell(grid);
}

static void print_summaries(const char *heading, const EcsdValue *methods) {
    printf("\n%s:\n", heading);
    Grid grid = {.column_count = 2, .indent = 2};
    for (size_t i = 0; i < ecsd_size(methods); i++) {
        add_entry(&grid, ecsd_at(methods, i), "name");
        add_entry(&grid, ecsd_at(methods, i), "summary");
    }
    grid_print(&grid);
}

void help_print_overview(const EcsdValue *own_commands, const EcsdValue *methods) {
    print_usage();
    print_summaries("Commands of ecsctl", own_commands);
    if (methods) {
        print_summaries("Methods", methods);
    }
}

void help_print_method(const EcsdValue *method) {
    const EcsdValue *parameters = ecsd_get(method, "params");
    Grid heading = {.column_count = 1};
    grid_write(&heading, "Usage: ecsctl ");
    grid_write_text(&heading, ecsd_get(method, "name"));
    grid_add(&heading, ecsd_size(parameters) > 0 ? " [key=value ...]" : "");
    grid_add(&heading, "");
    add_entry(&heading, method, "summary");
    if (ecsd_get(method, "returns")) {
        grid_write(&heading, "Returns: ");
        add_entry(&heading, method, "returns");
    }
    grid_print(&heading);

    fputs(ecsd_size(parameters) > 0 ? "\n" : "", stdout);
    Grid grid = {.column_count = 3, .indent = 2};
    for (size_t i = 0; i < ecsd_size(parameters); i++) {
        const EcsdValue *parameter = ecsd_at(parameters, i);
        add_entry(&grid, parameter, "name");
        grid_write_text(&grid, ecsd_get(parameter, "type"));
        grid_add(&grid, ecsd_bool(ecsd_get(parameter, "required")) ? ", required" : "");
        add_entry(&grid, parameter, "help");
    }
    grid_print(&grid);
}
