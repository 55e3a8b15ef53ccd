/* machine.h: how much of the machine this process may use, within its container's limits. */
#pragma once

#include <stdint.h>

typedef struct {
    int64_t memory_bytes;
    int64_t core_count;
} Allowance;

Allowance machine_allowance(void);

/* Lowers `allowance` to the limits, in version 1 or 2, of the control groups that `membership` names and of
 * those above them. `membership` is the text of /proc/self/cgroup, and `mount` is /sys/fs/cgroup. */
void allowance_limit(Allowance *allowance, const char *membership, const char *mount);
