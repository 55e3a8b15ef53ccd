#include "overlord/tasks/helping.h"

#include "common/base/log.h"

enum { MOST_CRASHES = 3 };

/* The help that one attempt has had. */
typedef struct {
    uint64_t ticket;
    uint32_t attempt;
    Child *child; /* NULL once it has been cleared up */
    int crash_count;
    bool is_over; /* it left of its own accord, or crashes too often */
} Help;

struct Helping {
    const ChildHome *home;
    GArray *helps;
};

static void clear_help(void *help) { g_clear_pointer(&((Help *)help)->child, child_dismiss); }

Helping *helping_new(const ChildHome *home) {
    Helping *helping = g_new(Helping, 1);
    *helping = (Helping){home, g_array_new(false, false, sizeof(Help))};
    g_array_set_clear_func(helping->helps, clear_help);
    return helping;
}

void helping_destroy(Helping *helping) {
    g_array_unref(helping->helps);
    g_free(helping);
}

static bool wants_help(const TaskRecord *task) {
    return task->state == TASK_RUNNING && task->helped_attempt == task->attempt;
}

static bool is_for(const Help *help, const TaskRecord *task) {
    return help->ticket == task->ticket && help->attempt == task->attempt;
}

static bool is_wanted(const Help *help, TaskRecords open) {
    for (size_t i = 0; i < open.count; i++)
        if (is_for(help, &open.items[i]))
            return wants_help(&open.items[i]);
    return false;
}

static Help *help_for(Helping *helping, const TaskRecord *task) {
    GArray *helps = helping->helps;
    for (guint i = 0; i < helps->len; i++)
        if (is_for(&g_array_index(helps, Help, i), task))
            return &g_array_index(helps, Help, i);
    g_array_append_vals(helps, &(Help){task->ticket, task->attempt}, 1);
    return &g_array_index(helps, Help, helps->len - 1);
}

int64_t helping_update(Helping *helping, TaskRecords open, int64_t slot_count) {
    int64_t held_count = 0;
    for (guint i = helping->helps->len; i-- > 0;) {
        Help *help = &g_array_index(helping->helps, Help, i);
        if (help->child && help->child->state == CHILD_CLEARED) {
            help->is_over = !help->child->crash || ++help->crash_count == MOST_CRASHES;
            clear_help(help);
        }
        held_count += help->child != NULL;
        if (is_wanted(help, open))
            continue;
        if (help->child)
            child_kill(help->child);
        else
            g_array_remove_index_fast(helping->helps, i);
    }
    for (size_t i = 0; i < open.count && held_count < slot_count; i++) {
        const TaskRecord *task = &open.items[i];
        bool is_own = g_str_equal(task->runner, helping->home->url); /* from when this overlord led */
        Help *help = wants_help(task) && !is_own ? help_for(helping, task) : NULL;
        if (!help || help->child || help->is_over)
            continue;
        help->child = child_start_assistant(helping->home, (Attempt){task->id, task->ticket, task->attempt});
        held_count++;
        log_info("helping with a task", log_text("task", task->id));
    }
    return held_count;
}
