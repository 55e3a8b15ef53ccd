#include "common/node/settings/machine.h"

#include <glib.h>
#include <sched.h>
#include <stdbool.h>
#include <unistd.h>

/* The nth number in a file, or 0 where there is none or it stands for "no limit". */
static int64_t read_number(const char *folder, const char *name, size_t position) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return 0;
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    return position < g_strv_length(words) ? MAX(g_ascii_strtoll(words[position], NULL, 10), 0) : 0;
}

static void limit_memory(Allowance *allowance, int64_t limit_bytes) {
    if (limit_bytes)
        allowance->memory_bytes = MIN(allowance->memory_bytes, limit_bytes);
}

static void limit_cores(Allowance *allowance, int64_t quota, int64_t period) {
    if (quota && period)
        allowance->core_count = MIN(allowance->core_count, (quota + period - 1) / period);
}

static void limit_by_group(Allowance *allowance, const char *folder) {
    limit_memory(allowance, read_number(folder, "memory.max", 0));
    limit_memory(allowance, read_number(folder, "memory.limit_in_bytes", 0));
    limit_cores(allowance, read_number(folder, "cpu.max", 0), read_number(folder, "cpu.max", 1));
    limit_cores(allowance, read_number(folder, "cpu.cfs_quota_us", 0),
                read_number(folder, "cpu.cfs_period_us", 0));
}

void allowance_limit(Allowance *allowance, const char *membership, const char *mount) {
    g_auto(GStrv) lines = g_strsplit(membership, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3); /* ID:CONTROLLERS:PATH */
        if (g_strv_length(fields) < 3)
            continue;
        /* Up to the mount itself, which in a container is the container's own group. */
        for (char *end = strchr(fields[2], '\0'); end; end = strrchr(fields[2], '/')) {
            *end = '\0';
            g_autofree char *folder = g_build_filename(mount, fields[1], fields[2], NULL);
            limit_by_group(allowance, folder);
        }
    }
}

Allowance machine_allowance(void) {
    Allowance allowance = {sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), g_get_num_processors()};
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0)
        allowance.core_count = CPU_COUNT(&cores);
    g_autofree char *membership = NULL;
    if (g_file_get_contents("/proc/self/cgroup", &membership, NULL, NULL))
        allowance_limit(&allowance, membership, "/sys/fs/cgroup");
    return allowance;
}
