#include "common/base/memory.h"

#include <glib.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/room.h"

enum {
    SMALLEST_BYTES = 1024,
    HUGE_PAGE_BYTES = 2 << 20,
    LOOKS_PER_BUDGET = 32,
    KEPT_BYTES_PER_HEAP = 16 << 20,
    STEPS_PER_DOUBLING = 4,
    CLASS_COUNT = 64 * STEPS_PER_DOUBLING
};

typedef struct KeptBlock {
    struct KeptBlock *next;
    size_t size_bytes;
} KeptBlock;

typedef struct {
    KeptBlock *blocks;
    size_t count;
    size_t idle_count; /* the lowest count since the last trim */
} SizeClass;

static GMutex lock; /* guards the four below */
static SizeClass classes[CLASS_COUNT];
static size_t kept_bytes;
static size_t fresh_bytes; /* allocated since the last look at what the process holds */
static size_t keep_limit_bytes = 64 << 20;

/* The last third is room for other threads, and for putting spilled pieces together again. */
bool budget_is_short(const Budget *budget, size_t extra_bytes) {
    for (; budget; budget = budget->parent)
        if (budget->limit_bytes && budget->used_bytes + extra_bytes > budget->limit_bytes / 3 * 2)
            return true;
    return false;
}

bool budget_exceeded(const Budget *budget) {
    for (; budget; budget = budget->parent)
        if (budget->limit_bytes && budget->used_bytes > budget->limit_bytes)
            return true;
    return false;
}

/* Rounds a size up to its class, which wastes a fifth of a block at most. */
static SizeClass *class_of(size_t *size_bytes) {
    size_t last_byte = MAX(*size_bytes, SMALLEST_BYTES) - 1;
    int shift = 61 - __builtin_clzll(last_byte);
    size_t steps = last_byte >> shift;
    *size_bytes = (steps + 1) << shift;
    return &classes[shift * STEPS_PER_DOUBLING + (steps - STEPS_PER_DOUBLING)];
}

static KeptBlock *pop(SizeClass *class) {
    KeptBlock *block = class->blocks;
    if (block) {
        class->blocks = block->next;
        class->count--;
        class->idle_count = MIN(class->idle_count, class->count);
        kept_bytes -= block->size_bytes;
    }
    return block;
}

static void *allocate(size_t size_bytes) {
    bool huge = size_bytes >= HUGE_PAGE_BYTES;
    void *block = NULL;
    if (posix_memalign(&block, huge ? HUGE_PAGE_BYTES : 64, size_bytes) != 0)
        g_error("out of memory: cannot allocate %zu bytes", size_bytes);
    if (huge)
        madvise(block, size_bytes, MADV_HUGEPAGE);
    return block;
}

/* NULL unless it has a limit. */
static const Budget *topmost(const Budget *budget) {
    while (budget && budget->parent)
        budget = budget->parent;
    return budget && budget->limit_bytes ? budget : NULL;
}

/* How much may be kept without taking the process past the topmost budget. */
static size_t room_to_keep(const Budget *budget) {
    budget = topmost(budget);
    if (!budget)
        return keep_limit_bytes;
    size_t used_bytes = budget->used_bytes;
    return MIN(keep_limit_bytes, budget->limit_bytes - MIN(used_bytes, budget->limit_bytes));
}

/* Under the lock. The largest blocks go first. */
static void keep_only(size_t size_bytes) {
    for (SizeClass *class = classes + CLASS_COUNT - 1; kept_bytes > size_bytes;) {
        if (class->blocks)
            free(pop(class));
        else
            class --;
    }
}

static size_t resident_anonymous_bytes(void) {
    g_autofree char *text = NULL;
    if (!g_file_get_contents("/proc/self/statm", &text, NULL, NULL))
        return 0;
    char *at = text + strcspn(text, " ");
    size_t resident = g_ascii_strtoull(at, &at, 10), of_files = g_ascii_strtoull(at, &at, 10);
    return (resident - of_files) * (size_t)sysconf(_SC_PAGESIZE);
}

/* No budget sees what malloc keeps of freed memory, so the kernel is asked before the process grows. */
void memory_make_room(const Budget *budget, size_t size_bytes) {
    const Budget *node = topmost(budget);
    g_mutex_lock(&lock);
    keep_only(room_to_keep(node));
    fresh_bytes += size_bytes;
    bool looks = node && fresh_bytes > node->limit_bytes / LOOKS_PER_BUDGET;
    fresh_bytes *= !looks;
    g_mutex_unlock(&lock);
    size_t wanted_bytes = looks ? resident_anonymous_bytes() + size_bytes : 0;
    if (!looks || wanted_bytes <= node->limit_bytes)
        return;
    g_mutex_lock(&lock);
    keep_only(kept_bytes - MIN(kept_bytes, wanted_bytes - node->limit_bytes));
    g_mutex_unlock(&lock);
    malloc_trim(0);
}

void *memory_take(Budget *budget, size_t *size_bytes) {
    SizeClass *class = class_of(size_bytes);
    for (Budget *each = budget; each; each = each->parent)
        each->used_bytes += *size_bytes;
    g_mutex_lock(&lock);
    void *block = pop(class);
    g_mutex_unlock(&lock);
    if (block)
        return block;
    memory_make_room(budget, *size_bytes);
    return allocate(*size_bytes);
}

void memory_give(Budget *budget, void *block, size_t size_bytes) {
    if (!block)
        return;
    for (Budget *each = budget; each; each = each->parent)
        each->used_bytes -= size_bytes;
#ifndef HENGE_SANITIZED /* reuse would hide a use after free */
    SizeClass *class = class_of(&size_bytes);
    g_mutex_lock(&lock);
    if (kept_bytes + size_bytes <= room_to_keep(budget)) {
        KeptBlock *kept = g_steal_pointer(&block);
        *kept = (KeptBlock){class->blocks, size_bytes};
        class->blocks = kept;
        class->count++;
        kept_bytes += size_bytes;
    }
    g_mutex_unlock(&lock);
#endif
    free(block);
}

void memory_keep_at_most(size_t size_bytes) {
    /* Left alone, malloc comes to keep freed blocks of up to 32 MB in every thread's heap. */
    int largest_in_heap = (int)CLAMP(size_bytes / 128, 64 << 10, 32 << 20);
    mallopt(M_MMAP_THRESHOLD, largest_in_heap);
    mallopt(M_TRIM_THRESHOLD, 2 * largest_in_heap);
    /* What is freed in one heap is of no use to another. */
    mallopt(M_ARENA_MAX, (int)CLAMP(size_bytes / KEPT_BYTES_PER_HEAP, 1, 8 * (size_t)g_get_num_processors()));
    g_mutex_lock(&lock);
    keep_limit_bytes = size_bytes;
    g_mutex_unlock(&lock);
}

void memory_trim(void) {
    for (SizeClass *class = classes; class < classes + CLASS_COUNT; class ++) {
        g_mutex_lock(&lock);
        for (size_t idle = class->idle_count; idle > 0; idle--)
            free(pop(class));
        class->idle_count = class->count;
        g_mutex_unlock(&lock);
    }
    malloc_trim(0);
}
