/* Counts the cores that the process may use. */
#include "os/thread.h"

#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LINE = 1024
};

static bool read_line(const char *folder, const char *name, char line[LINE])
{
    char path[3 * LINE];
    snprintf(path, sizeof path, "/sys/fs/cgroup%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool found = fgets(line, LINE, file) != NULL;
    fclose(file);
    return found;
}

/* A quota is so many microseconds in each period. "max" and -1 mean that there is none. */
static long within_quota(long cores, const char *quota_text, const char *period_text)
{
    long quota = strtol(quota_text, NULL, 10), period = strtol(period_text, NULL, 10);
    long allowed = quota > 0 && period > 0 ? (quota + period - 1) / period : cores;
    return allowed < cores ? allowed : cores;
}

/* The process's folder in version 2 of control groups, or an empty string. */
static void own_group(char folder[LINE])
{
    folder[0] = '\0';
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return;
    char line[LINE];
    while (fgets(line, sizeof line, file))
        if (strncmp(line, "0::", 3) == 0)
            snprintf(folder, LINE, "%.*s", (int)strcspn(line + 3, "\n"), line + 3);
    fclose(file);
}

uint32_t cf_usable_cores(void)
{
    cpu_set_t set;
    long cores = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set)
                                                             : sysconf(_SC_NPROCESSORS_ONLN);

    char folder[LINE], quota[LINE], period[LINE];
    if (read_line("/cpu", "cpu.cfs_quota_us", quota) &&
        read_line("/cpu", "cpu.cfs_period_us", period))
        cores = within_quota(cores, quota, period);

    own_group(folder);
    for (char *end = folder + strlen(folder); end; end = strrchr(folder, '/')) {
        *end = '\0';
        if (read_line(folder, "cpu.max", quota))
            cores = within_quota(cores, quota, quota + strcspn(quota, " "));
    }
    return cores > 1 ? (uint32_t)cores : 1;
}
