/* child.h: a process that `henge up` keeps running, and that the kernel kills if `henge up` dies. */
#pragma once

#include <sys/types.h>

#include "common/base/file.h"

/* It owns its strings. */
typedef struct {
    char *name;
    char **arguments, **environment;
    char *pid_path, *log_path;
    char *url_path;     /* where a node writes its URL; NULL for Redis */
    Descriptor held;    /* stays open in the child, or -1 */
    pid_t pid;          /* 0 while it is not running */
    int64_t started_ms; /* by monotonic_ms, like the next */
    int64_t restart_ms; /* when it is due to start again */
    int64_t pause_ms;   /* before that start; grows while it keeps dying young */
    off_t log_start;    /* where its latest run begins in its log */
} Child;

/* With DIR/run/NAME.pid and DIR/logs/NAME.log. */
Child *child_new(const char *dir, const char *name);

/* Kills it if it still runs. */
void child_destroy(Child *child);

/* The process must have no other thread. */
MUST_USE Status child_start(Child *child, Error *error);

/* If it has ended: kills whatever it started, sets the time of its restart, stores its wait status and
 * returns true. */
bool child_reap(Child *child, int *wait_status);

/* Also wakes it if it is paused. */
void child_ask_to_stop(const Child *child);

/* The last line that its latest run logged. Free it with g_free. */
char *child_last_words(const Child *child);

/* Moves a long log to NAME.log.1, so that the two together stay bounded. */
void child_rotate_log(const Child *child);
