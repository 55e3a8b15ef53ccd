/* child.h: one worker process, and the thread that starts it, waits for it and clears up after it. */
#pragma once

#include "common/catalog/task.h"
#include "common/node/settings.h"
#include "common/storage/store.h"

typedef struct {
    const Settings *settings;
    Store *store;
    void (*changed)(void *context); /* called when a child's state has; must not block */
    void *context;
} ChildHome;

typedef enum {
    CHILD_RUNNING,
    CHILD_EXITED,  /* its slot is free, and its log is being stored */
    CHILD_CLEARED, /* child_destroy will not wait */
} ChildState;

typedef struct {
    const ChildHome *home;
    Attempt attempt;
    _Atomic ChildState state;
    char *crash; /* once it has exited: NULL, or why it did so without a word to the catalog */

    GThread *thread;
    GMutex lock; /* guards the two below */
    int pid;     /* 0 unless a signal can be sent to it */
    bool killed;
} Child;

Child *child_start(const ChildHome *home, Attempt attempt);
void child_kill(Child *child);

/* Kills it if need be, and waits. */
void child_destroy(Child *child);
