#include "runtime/base/capacity.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_FILE_BYTES = 4096, DEFAULT_BUDGET_BYTES = 48 << 20, SHARES_OF_MEMORY = 8 };

static const char cgroup_root[] = "/sys/fs/cgroup";

static bool read_small_file(const char *path, char text[LARGEST_FILE_BYTES])
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const ssize_t length = read(file, text, LARGEST_FILE_BYTES - 1);
    close(file);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

/* A group's file holds an amount, or a quota and its period, or no number for no limit. */
static uint64_t limit_in(const char *group, const char *name)
{
    char path[sizeof cgroup_root + LARGEST_FILE_BYTES + NAME_MAX];
    char text[LARGEST_FILE_BYTES];
    (void)snprintf(path, sizeof path, "%s%s/%s", cgroup_root, group, name);
    if (!read_small_file(path, text) || text[0] < '1' || text[0] > '9')
        return UINT64_MAX;
    char *rest = NULL;
    const uint64_t amount = strtoull(text, &rest, 10);
    const uint64_t period = strtoull(rest, NULL, 10);
    return period > 0 ? (amount + period - 1) / period : amount;
}

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* The tightest limit of this process's group and those above it, in version 2 of control groups. */
static uint64_t group_limit(const char *name)
{
    char groups[LARGEST_FILE_BYTES];
    char *group = read_small_file("/proc/self/cgroup", groups) ? strstr(groups, "0::/") : NULL;
    uint64_t limit = limit_in("", name);
    if (!group)
        return limit;
    group += strlen("0::");
    for (char *end = group + strcspn(group, "\n"); end > group + 1; end = strrchr(group, '/')) {
        *end = '\0';
        limit = least(limit, limit_in(group, name));
    }
    return limit;
}

/* Version 1 of control groups keeps the quota and its period in separate files. */
static uint64_t old_processor_limit(void)
{
    const uint64_t quota = limit_in("/cpu", "cpu.cfs_quota_us");
    const uint64_t period = limit_in("/cpu", "cpu.cfs_period_us");
    return quota == UINT64_MAX || period == UINT64_MAX ? UINT64_MAX : (quota + period - 1) / period;
}

uint32_t lr_usable_processors(void)
{
    cpu_set_t allowed;
    const long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                           ? CPU_COUNT(&allowed)
                           : sysconf(_SC_NPROCESSORS_ONLN);
    if (count <= 1)
        return 1;
    return (uint32_t)least((uint64_t)count, least(group_limit("cpu.max"), old_processor_limit()));
}

uint64_t lr_usable_memory(void)
{
    return least(group_limit("memory.max"), limit_in("/memory", "memory.limit_in_bytes"));
}

size_t lr_memory_budget(void)
{
    return least(DEFAULT_BUDGET_BYTES, lr_usable_memory() / SHARES_OF_MEMORY);
}
