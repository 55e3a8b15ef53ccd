/* group.h: rebuilds the strings of one group of a string table. Private to string tables. */
#pragma once

#include "common/encoding/text/string_table.h"

/* Rebuilding reads and writes this far past the end. */
enum { GROUP_SLACK_BYTES = 64 };

/* The first `count` strings of a group. */
typedef struct {
    size_t count;
    uint32_t sizes[1 << GROUP_MAX_BITS], shared[1 << GROUP_MAX_BITS];
    size_t total_bytes, unshared_bytes, longest;
} Group;

typedef struct {
    void (*measure)(const StringTable *table, size_t index, size_t count, Group *out);
    /* Writes the strings one after the other. */
    void (*rebuild)(const Group *group, const uint8_t *unshared, char *out);
} GroupKernels;

ISA_DECLARE(GroupKernels, group_kernels);
