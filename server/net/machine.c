#include "server/net/machine.h"

#include <sys/resource.h>

#include "server/base/limits.h"
#include "server/net/connection.h"

// For the loop, the listeners and the daemon's own files.
#define RESERVED_DESCRIPTORS 64
// libwebsockets keeps a table as long as the limit, which in a container can be a billion.
#define MOST_DESCRIPTORS 131072

// libuv before 1.45 knows only version 1 of control groups.
static size_t cgroup_v2_bytes(void) {
    size_t lowest = SIZE_MAX;
    g_autofree char *groups = NULL;
    g_file_get_contents("/proc/self/cgroup", &groups, NULL, NULL);
    char *group = groups != NULL ? strstr(groups, "0::/") : NULL;
    if (group == NULL) {
        return lowest;
    }
    group += strlen("0::");
    for (char *end = strchr(group, '\n'); end != NULL; end = strrchr(group, '/')) {
        *end = '\0';
        g_autofree char *path = g_strconcat("/sys/fs/cgroup", group, "/memory.max", NULL);
        g_autofree char *limit = NULL;
        if (g_file_get_contents(path, &limit, NULL, NULL) && g_ascii_isdigit(limit[0])) {
            lowest = MIN(lowest, g_ascii_strtoull(limit, NULL, 10));
        }
    }
    return lowest;
}

size_t machine_memory_bytes(void) {
    size_t bytes = MIN(uv_get_total_memory(), cgroup_v2_bytes());
    size_t constrained = uv_get_constrained_memory();
    return constrained > 0 ? MIN(bytes, constrained) : bytes;
}

size_t machine_connection_limit(void) {
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = MIN(files.rlim_max, MOST_DESCRIPTORS);
    setrlimit(RLIMIT_NOFILE, &files);
    getrlimit(RLIMIT_NOFILE, &files);
    size_t reserved = RESERVED_DESCRIPTORS + SURPLUS_CONNECTIONS;
    return MIN(LIMIT_CONNECTIONS, MAX(files.rlim_cur, reserved + 1) - reserved);
}
