/* child.h: one worker process, and the thread that starts it, waits for it and clears up after it. */
#pragma once

#include "common/catalog/task.h"
#include "common/node/settings/settings.h"
#include "common/storage/store.h"
#include "overlord/tasks/shares.h"

typedef struct {
    const Settings *settings;
    Store *store;
    const char *url;                /* of the overlord */
    void (*changed)(void *context); /* called when a child's state has; must not block */
    void *context;
    const char *(*own_servers)(void *context, Arena *arena);
    Shares *shares;
} ChildHome;

typedef enum {
    CHILD_RUNNING,
    CHILD_EXITED,  /* its slot is free, and its log is being stored */
    CHILD_CLEARED, /* child_dismiss will not wait */
} ChildState;

typedef struct {
    const ChildHome *home;
    Attempt attempt;
    bool assists; /* it does subtasks for a worker on another overlord */
    size_t overlord_count;
    _Atomic ChildState state;
    char *crash; /* once it has exited: NULL, or why it did so without a word to the catalog */

    GThread *thread;
    GMutex lock; /* guards the two below */
    int pid;     /* 0 unless a signal can be sent to it */
    bool killed;
} Child;

/* A worker shares a large load with the other `overlord_count - 1`. */
Child *child_start_worker(const ChildHome *home, Attempt attempt, size_t overlord_count);
Child *child_start_assistant(const ChildHome *home, Attempt attempt);
void child_kill(Child *child);

/* Kills it if need be, and waits. */
void child_dismiss(Child *child);
